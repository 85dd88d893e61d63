"""Which files make up a monitor, for its snapshot."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path

from driftgate.errors import DriftgateError

MAX_FILES = 2_000
MAX_TEXT = 1024 * 1024
# Other files may hold rows or secrets, so only their hash is kept.
_CODE = (".py", ".sql", ".dmn", "requirements.txt", "required_assets.json", "metadata.json")
_NEVER = ("__pycache__", ".pyc", ".log", ".egg-info", "~", "driftgate.yaml")
_WRITERS = ("to_", "save", "write", "dump")


def folder_sources(folder: Path) -> dict[str, str]:
    """Every file in a folder, but for hidden ones, caches, logs, environments and the monitor's output."""
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        folders[:] = [
            name
            for name in folders
            if _counts(name)
            and not (here / name / "pyvenv.cfg").exists()
            and not here.resolve().is_relative_to((here / name).resolve())
        ]
        files += [here / name for name in names if _counts(name) and (here / name).is_file()]
        _refuse_too_many(len(files), folder)
    trees = [_parse(file) for file in files if file.suffix == ".py"]
    outputs = {path for tree in trees for path in _at({folder}, _written(tree))}
    return _contents({file for file in files if file not in outputs or file.suffix == ".py"}, folder)


def file_sources(file: Path, also: tuple[str, ...] = ()) -> dict[str, str]:
    """A file, the neighbours that it imports or names, and so on for each of those."""
    folder = file.parent
    found = {file, *(folder / name for name in ("requirements.txt", *also) if (folder / name).is_file())}
    waiting, roots = [file], {folder}
    while waiting:
        current = waiting.pop()
        tree = _parse(current)
        named = _named(tree, {folder, current.parent})
        if _uses_import_path(tree) and (added := set(filter(os.path.isdir, named)) - roots):
            roots |= added
            waiting = [other for other in found if other.suffix == ".py"]
        imported = {other for root in roots for other in _imported(tree, current, root)}
        for other in {*imported, *filter(os.path.isfile, named)} - found:
            found.add(other)
            if other.suffix == ".py":
                waiting.append(other)
        _refuse_too_many(len(found), folder)
    return _contents(found, folder)


def _counts(name: str) -> bool:
    return not name.startswith(".") and not name.endswith(_NEVER)


def _refuse_too_many(count: int, folder: Path) -> None:
    if count > MAX_FILES:
        raise DriftgateError(
            f"a monitor may have up to {MAX_FILES:,} files", str(folder), "Keep data outside its folder."
        )


def _parse(file: Path) -> ast.AST:
    """The code without its `if __name__ == "__main__"` block, which often names trial data."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return ast.parse("")  # Loading the monitor reports it, if the file is used at all.
    for node in tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            node.body = []
    return tree


def _uses_import_path(tree: ast.AST) -> bool:
    paths = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node.attr == "path")
    return any(ast.unparse(node) == "sys.path" for node in paths)


def _imported(tree: ast.AST, file: Path, folder: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(folder, alias.name)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            root = file.parents[node.level - 1] if node.level else folder
            for alias in node.names:
                yield from _module_files(root, f"{node.module or ''}.{alias.name}".lstrip("."))
        elif isinstance(node, ast.Call) and _called(node) in ("import_module", "__import__"):
            if name := _first_text(node):
                yield from _module_files(folder, name)
            else:  # The name is computed, so it could be any neighbour.
                yield from (*folder.glob("*.py"), *file.parent.glob("*.py"))


def _module_files(root: Path, dotted: str) -> Iterator[Path]:
    for part in dotted.split("."):
        yield from (file for file in (root / f"{part}.py", root / part / "__init__.py") if file.is_file())
        root /= part


def _named(tree: ast.AST, folders: set[Path]) -> set[Path]:
    """The relative paths that the code may be spelling out, such as "limits.json"."""
    return _at(folders, map(_spelt, ast.walk(tree))) - _at(folders, _written(tree))


def _at(folders: set[Path], texts: Iterable[str]) -> set[Path]:
    paths = [path for text in set(texts) if text and not (path := Path(text)).is_absolute()]
    return {
        Path(os.path.normpath(folder / path))
        for path in paths
        if path.suffix != ".dmn" and all(part == ".." or _counts(part) for part in path.parts)
        for folder in folders
    }


def _spelt(node: ast.AST) -> str:
    """The path that an expression builds, taking each part that is computed for the code's own folder."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name("__file__"):
            return "__file__"
        case ast.BinOp(left, ast.Div(), right):
            return str(Path(_spelt(left), _spelt(right)))
        case ast.Attribute(owner, "parent") | ast.Call(ast.Attribute(attr="dirname"), [owner]):
            return f"{inner}/.." if (inner := _spelt(owner)) else ""
        case ast.Call(ast.Attribute(owner, "resolve" | "absolute" | "joinpath"), parts):
            return str(Path(_spelt(owner), *map(_spelt, parts)))
        case ast.Call(args=parts) if _called(node) in ("Path", "join", "abspath", "realpath"):
            return str(Path(*map(_spelt, parts)))
    return ""


def _written(tree: ast.AST) -> Iterator[str]:
    """Files that the code writes. They are its output, and would make each run a new snapshot."""
    for node in ast.walk(tree):
        if not isinstance(node, ast.Call):
            continue
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        modes = [item.value for item in arguments if isinstance(item, ast.Constant)]
        opens = _called(node) == "open" and any(
            mode in ("w", "a", "x", "wb", "ab", "w+", "a+") for mode in modes
        )
        if opens or _called(node).startswith(_WRITERS):
            # Path("out.txt").write_text(...) names the file before the call.
            owner = _spelt(node.func.value) if isinstance(node.func, ast.Attribute) else ""
            yield from [owner] if owner else map(_spelt, node.args[:1])


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _first_text(call: ast.Call) -> str | None:
    first = call.args[0] if call.args else None
    return first.value if isinstance(first, ast.Constant) and isinstance(first.value, str) else None


def _contents(files: set[Path], folder: Path) -> dict[str, str]:
    return {Path(os.path.relpath(file, folder)).as_posix(): _content(file) for file in sorted(files)}


def _content(file: Path) -> str:
    if file.name.endswith(_CODE) and file.stat().st_size <= MAX_TEXT:
        with suppress(SyntaxError, UnicodeError):
            return decode_source(file.read_bytes())
    with file.open("rb") as stream:
        return f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()}"
