"""Options and output that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_PROJECT = Path("driftgate.yaml")

ProjectFile = Annotated[Path, typer.Option("--project", metavar="FILE", help="The project file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
