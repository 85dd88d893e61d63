"""Reading YAML into nodes that remember their file and line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from driftgate.errors import DriftgateError

MAX_BYTES = 20_000_000
MAX_DEPTH = 40
MAX_VALUES = 2_000_000

# YAML 1.1 would also convert `no`, `on`, `007`, `02:00` and `2026-11-01`, which users mean as text.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]{0,30})")
_DECIMAL = re.compile(r"[-+]?((0|[1-9]\d{0,30})(\.\d*)?|\.\d+)([eE][-+]?[0-2]?\d{1,2})?")


@dataclass
class Node:
    """A scalar, a list of nodes or a dict of nodes. `text` is a scalar as it was typed."""

    value: Any
    file: Path
    line: int
    text: str | None = None
    size: int = 1
    depth: int = 1

    @property
    def where(self) -> str:
        return f"{shown_path(self.file)}, line {self.line}"

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def child(self, key: str) -> "Node | None":
        """The node under a key, unless that is absent or null."""
        node: Node | None = self.value.get(key) if isinstance(self.value, dict) else None
        return None if node is None or node.value is None else node

    def get(self, key: str, default: Any = None) -> Any:
        node = self.child(key)
        return node.plain() if node else default

    def entries(self, key: str) -> "dict[str, Node]":
        """The entries of the mapping under a key."""
        node = self.child(key)
        return node.value if node else {}

    def each(self, key: str) -> "list[Node]":
        """What is under a key that takes one value or a list of them."""
        node = self.child(key)
        return [] if node is None else node.value if isinstance(node.value, list) else [node]

    def follow(self, steps: Iterable[str | int]) -> "Node":
        node = self
        for step in steps:
            node = node.value[step]
        return node


def shown_path(path: Path) -> str:
    """A path as short as the working directory allows."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def read_yaml(path: Path) -> Node:
    where = shown_path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DriftgateError(f"the file is over the limit of {MAX_BYTES:,} bytes", where)
        events = yaml.parse(path.read_bytes(), yaml.CSafeLoader)
        documents = [node for node in _documents(events, path) if node.value is not None]
    except OSError as error:
        raise DriftgateError(f"cannot read the file: {error.strerror}", where) from error
    except yaml.MarkedYAMLError as error:
        # The parser's own message would quote the line, which may hold a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        fix = (
            "Indent with spaces, and put quotes around a value that holds ${...} or ': ', "
            "or starts with >, * or @."
        )
        raise DriftgateError(
            f"not valid YAML: {error.problem}{begun}", f"{where}, line {line}", fix
        ) from None
    except yaml.YAMLError:
        raise DriftgateError("the file is not UTF-8 text", where, "Save it as UTF-8.") from None
    if not documents:
        raise DriftgateError("the file is empty", where)
    if len(documents) > 1:
        raise DriftgateError("a second YAML document starts here", documents[1].where, "Remove the '---'.")
    return documents[0]


def _documents(events: Iterator[yaml.Event], file: Path) -> Iterator[Node]:
    anchors: dict[str | None, Node] = {}

    def build(event: Any, depth: int) -> Node:
        node = Node(None, file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise DriftgateError(f"*{event.anchor} refers to no earlier &{event.anchor}", node.where)
            return anchors[event.anchor]
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            # Left alone, the rule `status: != ok` would read as `status: ok`.
            what = "YAML reads a value that starts with '!' as a tag, and would drop it"
            raise DriftgateError(what, node.where, "Put quotes around the value.")
        if isinstance(event, yaml.ScalarEvent):
            node.text = event.value
            node.value = _scalar(event.value) if event.implicit[0] else event.value
        else:
            children = []
            while depth <= MAX_DEPTH and not isinstance(inner := next(events), yaml.CollectionEndEvent):
                children.append(build(inner, depth + 1))
            node.size += sum(child.size for child in children)
            node.depth += max((child.depth for child in children), default=0)
            if depth + node.depth > MAX_DEPTH or node.size > MAX_VALUES:
                limits = f"{MAX_DEPTH} levels of nesting or {MAX_VALUES:,} values"
                raise DriftgateError(f"the file is over the limit of {limits}", node.where)
            node.value = _mapping(children) if isinstance(event, yaml.MappingStartEvent) else children
        anchors[event.anchor] = node
        return node

    for event in events:
        if isinstance(event, yaml.NodeEvent):
            yield build(event, 0)


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if _DECIMAL.fullmatch(text) else text


def _mapping(children: list[Node]) -> dict[str, Node]:
    own: dict[str, Node] = {}
    merged: dict[str, Node] = {}
    for key, node in zip(children[::2], children[1::2], strict=True):
        if key.text is None:
            raise DriftgateError(
                "a key must be text", key.where, "Put quotes around a value that holds {...}."
            )
        if key.text in own:
            what = f"the key '{key.text}' is repeated; it is first on line {own[key.text].line}"
            raise DriftgateError(what, key.where)
        if key.text != "<<":
            # A copy on the key's line: that is where a reader looks, and an alias may be retyped alone.
            own[key.text] = replace(node, line=key.line)
            continue
        for other in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(other.value, dict):
                raise DriftgateError("'<<' takes a mapping", key.where)
            merged = other.value | merged
    return merged | own


def parse_value(text: str, where: str) -> Any:
    """A value from the command line, typed as it would be in a project file."""
    if not text.lstrip().startswith(("[", "{", '"', "'")):
        return _scalar(text)
    try:
        return next(_documents(yaml.parse(text, yaml.CSafeLoader), Path(where))).plain()
    except yaml.YAMLError:
        raise DriftgateError(f"'{text}' is not valid YAML", where) from None
