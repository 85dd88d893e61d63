"""Reading `${NAME}` from the environment, and keeping what was read out of messages."""

import os
import re
from urllib.parse import quote, quote_plus

from driftgate.errors import DriftgateError

REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_URL_PASSWORD = re.compile(r"(?<=://)([^/:@\s]*):[^/\s]+@")
# Hiding a shorter value, such as a port or "1", would garble messages and protect nothing.
_SHORTEST_HIDDEN = 5

_hidden: dict[str, str] = {}


def expand(text: str, where: str | None = None) -> str:
    """Replaces each `${NAME}` with its value, which `redact` hides from then on."""

    def read(match: re.Match[str]) -> str:
        # A token that comes from a file often ends in a newline.
        value = os.environ.get(match[1], "").strip()
        if not value:
            raise DriftgateError(f"the environment variable {match[1]} is not set", where)
        hide(value, match[0])
        return value

    return REFERENCE.sub(read, text)


def hide(secret: str, shown: str = "***") -> None:
    """Makes `redact` replace a secret, also where it is URL-encoded."""
    if len(secret) >= _SHORTEST_HIDDEN:
        for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
            _hidden.setdefault(spelling, shown)


def redact(text: str) -> str:
    """Removes known secrets and URL passwords from text that is about to be shown or stored."""
    for secret in sorted(_hidden, key=len, reverse=True):
        text = text.replace(secret, _hidden[secret])
    return _URL_PASSWORD.sub(r"\1:***@", text)


def shown_key(key: str) -> str:
    """A faulty key's first word. After a slip such as `{token:abc}`, the rest of it is the secret."""
    return re.sub(r"(?s)([\s:=]).+", r"\1…", key)
