"""The stylesheet and scripts of a page. Vega's bundle takes seconds to make, so it is kept on disk."""

import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from uuid import uuid4

from platformdirs import user_cache_path

MEDIA_TYPES = {"style.css": "text/css", "vega.js": "text/javascript", "page.js": "text/javascript"}


@cache
def static_file(name: str) -> str:
    """The text of one of `MEDIA_TYPES`."""
    return _vega() if name == "vega.js" else (files(__package__) / "static" / name).read_text("utf-8")


def _vega() -> str:
    path = user_cache_path("driftgate") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return path.read_text("utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):  # A home that cannot be written to costs only time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with (draft := path.with_suffix(f".{uuid4().hex}")).open("w", encoding="utf-8") as file:
            file.write(script)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return script
