"""`driftgate new-monitor`: a working monitor to start from."""

import re
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from driftgate.errors import DriftgateError

_TEMPLATES = Path(__file__).parent / "templates"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,59}")


def new_monitor(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The monitor's name, and its new folder.")],
    package: Annotated[bool, typer.Option("--package", help="Make one that pip can install.")] = False,
) -> None:
    """Write a working monitor, with its decision table and a test."""
    from driftgate.plugins.registry import Registry

    folder = Path(name)
    if not _NAME.fullmatch(folder.name):
        raise DriftgateError(
            f"{folder.name!r} cannot name a monitor",
            fix="Start with a letter, and use up to 60 letters, digits, underscores and hyphens.",
        )
    if folder.name in Registry().names():
        raise DriftgateError(f"a monitor named '{folder.name}' is installed", fix="Choose another name.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DriftgateError("it already exists", str(folder), "Choose another name.")
    for relative, text in _files(folder.name, package).items():
        file = folder / relative
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        except OSError as error:
            raise DriftgateError(f"it cannot be written: {error.strerror}", str(file)) from None
        print(f"Wrote {file}")
    path = folder if folder.is_absolute() else f"./{folder}"
    print(f"\nTest it:     pytest {folder}")
    if package:
        print(f"Install it:  pip install {path}")
    print(f"Try it:      driftgate compare BASELINE SAMPLE --monitor {folder.name if package else path}")


def _files(name: str, packaged: bool) -> dict[str, str]:
    module = re.sub(r"[-_]+", "_", name.lower()).strip("_")
    package = f"{module}_monitor"
    inside = f"{package}/" if packaged else ""
    templates = {
        f"{inside}monitor.py": "monitor.py",
        f"{inside}thresholds.dmn": "thresholds.dmn",
        f"test_{module}.py": "test.py",
    }
    if packaged:
        templates |= {f"{inside}__init__.py": "plugin.py", "pyproject.toml": "pyproject.toml"}
    values = {"name": name, "module": module, "package": package, "monitor_file": f"{inside}monitor.py"}
    return {
        relative: Template((_TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(values)
        for relative, template in templates.items()
    }
