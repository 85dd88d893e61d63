"""Paths as users write them."""

import os
from pathlib import Path


def located(base: Path, written: str | os.PathLike[str]) -> Path:
    """A path from `base`, or from home after `~`. Path.expanduser would raise on a name like ~old.dmn."""
    return base / os.path.expanduser(written)  # noqa: PTH111
