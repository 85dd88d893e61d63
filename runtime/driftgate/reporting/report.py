"""The report of one run."""

from typing import Any

from driftgate.execution.run import Run
from driftgate.project.snapshot import Snapshot
from driftgate.reporting.pages import render


def render_run(run: Run, snapshot: Snapshot | None = None, frame: str = "base.html", **options: Any) -> str:
    """The run's page inside `frame`, a template that extends base.html. `options` go to `render`."""
    return render("run.html", run=run, frame=frame, **options)
