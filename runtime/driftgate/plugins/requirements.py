"""Checking a monitor's requirements.txt against what is installed. Nothing is ever installed."""

import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path


def unmet(file: Path) -> tuple[list[str], list[str]]:
    """The requirements that are not installed, and those that are installed at another version."""
    from packaging.requirements import InvalidRequirement, Requirement

    missing, different = [], []
    for line in _lines(file, set()):
        try:
            wanted = Requirement(line)
        except InvalidRequirement:
            continue  # An option, a path or a bare URL, which names no distribution.
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            continue
        try:
            version = metadata.version(wanted.name)
        except metadata.PackageNotFoundError:
            missing.append(f"{wanted.name}{wanted.specifier}")
        else:
            if not wanted.specifier.contains(version, prereleases=True):
                different.append(f"{wanted.name}{wanted.specifier} ({version} is installed)")
    return missing, different


def _lines(file: Path, seen: set[Path]) -> Iterator[str]:
    if not file.is_file() or file.resolve() in seen:
        return
    seen.add(file.resolve())
    for line in file.read_text("utf-8-sig", errors="replace").replace("\\\n", " ").splitlines():
        if included := re.match(r"\s*(?:-r|--requirement)[\s=]*(\S+)", line):
            yield from _lines(file.parent / included[1], seen)
        else:
            yield re.split(r"(?:^|\s)(?:#|--hash)", line)[0].strip()
