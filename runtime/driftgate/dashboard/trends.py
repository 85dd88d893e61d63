"""A stretch of one monitor's runs: its columns over time, and one metric with its thresholds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from driftgate.dashboard.figures import Figures, columns_of, row_of, segments_of
from driftgate.decisions.verdicts import MILDEST_FIRST, Severity
from driftgate.execution.run import Run
from driftgate.project.snapshot import differences
from driftgate.reporting.thresholds import Limit, limits, tables_of
from driftgate.store.runs import find_snapshots
from driftgate.store.tables import snapshots
from driftgate.store.timeline import Mark, runs_at, state_of


@dataclass(frozen=True)
class Choice:
    """A metric of one column or, with no column, of the whole result. No segment means all rows."""

    metric: str | None = None
    column: str | None = None
    segment: str | None = None


@dataclass(frozen=True)
class Cell:
    """One column in one run. `size` is its `measure`: its PSI, or else its effect."""

    severity: Severity | None = None
    measure: str | None = None
    size: float | None = None


@dataclass(frozen=True)
class Point:
    """One run. `value` is the chosen metric's, and `thresholds` are those that its snapshot set on it."""

    run: int
    at: datetime
    verdict: str
    snapshot: str | None
    value: float | None
    thresholds: list[Limit]
    columns: dict[str, Cell]


@dataclass(frozen=True)
class Change:
    """The first run under another snapshot, and the parts of it that differ."""

    run: int
    at: datetime
    snapshot: str
    model_snapshot: str | None
    parts: list[str]


@dataclass(frozen=True)
class Trend:
    """`points` are oldest first. The lists of names hold all that could be chosen in these runs."""

    chosen: Choice
    points: list[Point] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    column_metrics: list[str] = field(default_factory=list)
    segments: list[str] = field(default_factory=list)


def trend(connection: sa.Connection, marks: Sequence[Mark], asked: Choice) -> tuple[Trend, list[Run]]:
    """The trend over some runs, and those runs without their results. Marks and runs are newest first."""
    chosen = _completed(connection, marks, asked)
    points, brief = [], []
    flat: set[str] = set()
    per_column: set[str] = set()
    segments: set[str] = set()
    rows: dict[str | None, Mapping[str, Any]] = {}
    for run in runs_at(connection, marks, results=True):
        results = segments_of(run.result)
        figures = columns_of(results.get(chosen.segment, {}))
        segments.update(filter(None, results))
        for column, values in figures.items():
            (flat if column is None else per_column).update(_numbers(values))
        if row := row_of(run.result, chosen.column):
            rows.setdefault(run.snapshot, row)
        value = figures.get(chosen.column, {}).get(chosen.metric or "")
        cells = _cells(run, figures, chosen.segment)
        points.append(Point(run.id or 0, run.at, state_of(run), run.snapshot, value, [], cells))
        brief.append(replace(run, result={}))

    used = snapshots.c.id.in_({run.snapshot for run in brief})
    known = {each.snapshot.id: each.snapshot for each in find_snapshots(connection, used)}
    bounds: dict[str | None, list[Limit]] = {
        id: limits(tables_of(snapshot), chosen.metric, chosen.column, rows.get(id))
        for id, snapshot in known.items()
        if chosen.metric
    }
    judged = [(run, known[run.snapshot]) for run in reversed(brief) if run.snapshot in known]
    changes = [
        Change(run.id or 0, run.at, new.id, run.model_snapshot, [d["part"] for d in differences(old, new)])
        for (_, old), (run, new) in pairwise(judged)
        if old is not new
    ]
    points = [replace(point, thresholds=bounds.get(point.snapshot, [])) for point in reversed(points)]
    return Trend(chosen, points, changes, sorted(flat), sorted(per_column), sorted(segments)), brief


def _completed(connection: sa.Connection, marks: Sequence[Mark], asked: Choice) -> Choice:
    """Fills in what was left out, from the newest of the runs that went worst."""
    with_result = (mark for mark in marks if not mark.idle and mark.verdict != "error")
    telling = sorted(
        with_result, key=lambda mark: ("fail", "warn", "pass", "inconclusive").index(mark.verdict)
    )
    for run in runs_at(connection, telling[:1], results=True):
        figures = columns_of(segments_of(run.result).get(asked.segment, {}))
        cells = _cells(run, figures, asked.segment)
        largest = sorted(cells, key=lambda name: -(cells[name].size or 0))
        likely = [(each.column, name) for each in run.findings for name in each.values]
        likely += [(column, "psi") for column in largest]
        likely += [(column, name) for column in (None, *largest) for name in figures.get(column, {})]
        likely = [(column, name) for column, name in likely if figures.get(column, {}).get(name) is not None]
        for column, name in likely:
            if asked.metric in (None, name) and asked.column in (None, column):
                return Choice(name, column, asked.segment)
        if asked.metric in figures[None] and not any(asked.metric in figures.get(c, {}) for c in cells):
            return replace(asked, column=None)  # The form sends a column with any metric.
    return asked


def _cells(run: Run, figures: dict[str | None, Figures], segment: str | None) -> dict[str, Cell]:
    cells = {}
    for column, values in figures.items():
        if column is not None:
            measure = next((key for key in ("psi", "effect") if values.get(key) is not None), None)
            cells[column] = Cell(None, measure, values.get(measure or ""))
    for finding in sorted(run.findings, key=lambda each: MILDEST_FIRST.index(each.severity)):
        # One that holds overall and in every segment is stored once, with no segment.
        if finding.column is not None and (segment is None or finding.segment in (None, segment)):
            cells[finding.column] = replace(cells.get(finding.column, Cell()), severity=finding.severity)
    return cells


def _numbers(values: Figures) -> Iterable[str]:
    return (name for name, value in values.items() if value is not None)
