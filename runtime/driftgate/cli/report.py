"""`report`: a stored run as one HTML file."""

from pathlib import Path
from typing import Annotated

import typer

from driftgate.cli.options import DEFAULT_PROJECT, ProjectFile, opened
from driftgate.cli.terminal import say


def report(
    run: Annotated[int, typer.Argument(help="A run's number, from 'driftgate runs'.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Left out: run-RUN.html.")
    ] = None,
    project_file: ProjectFile = DEFAULT_PROJECT,
) -> None:
    """Write a run's report, one HTML file that works offline, and print its path."""
    from driftgate.reporting.report import write_report
    from driftgate.store.runs import get_run, get_snapshot

    with opened(project_file) as (_, store), store.read() as connection:
        found = get_run(connection, run)
        snapshot = get_snapshot(connection, found.snapshot)
    say(str(write_report(found, output or f"run-{run}.html", snapshot)))
