"""`demo`: an example project, run through the scheduler."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from driftgate.cli.options import opened
from driftgate.cli.terminal import plain, say
from driftgate.errors import DriftgateError

_MARKER = ".driftgate/demo"


def demo(
    folder: Annotated[Path, typer.Argument(help="A new folder, or an earlier demo to replace.")] = Path(
        "driftgate-demo"
    ),
) -> None:
    """Write an example project, run a healthy night and a drifted one, and show the ticket."""
    from driftgate.cli.demo_project import write_project
    from driftgate.cli.run_view import print_run
    from driftgate.cli.tickets import tickets
    from driftgate.scheduling.service import tick

    _make_room(folder)
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    project_file = write_project(folder, today)
    say(f"Wrote a loan-default model's project to {project_file}.")
    nights = {
        today - timedelta(days=1): "A healthy night",
        today: "The next night, after a release began to log incomes in cents",
    }
    with opened(project_file) as (project, store):
        for night, story in nights.items():
            say("\n", plain(story, "bold underline"))
            for run in sorted(tick(store, project, night, Event()), key=lambda run: run.monitor):
                print_run(run)
    say("\n", plain("The ticket", "bold underline"))
    tickets("1", project_file=project_file)
    say(f"\nNext: cd {folder}, then try 'driftgate runs', 'driftgate tickets' or 'driftgate serve'.")


def _make_room(folder: Path) -> None:
    try:
        if (folder / _MARKER).exists():
            for made in (".driftgate", "logs"):
                shutil.rmtree(folder / made, ignore_errors=True)
        elif folder.exists() and any(folder.iterdir()):
            raise DriftgateError("the folder is not empty", str(folder), "Name a new one.")
        (folder / _MARKER).parent.mkdir(parents=True)
        (folder / _MARKER).touch()
    except OSError as error:
        raise DriftgateError(f"cannot write the demo: {error.strerror}", str(folder)) from error
