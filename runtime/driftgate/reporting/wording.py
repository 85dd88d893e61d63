"""Runs, findings and values in words, the same in the terminal, on a page and in a ticket."""

from datetime import datetime
from typing import Any

from driftgate.decisions.stories import Story, stories_of
from driftgate.decisions.verdicts import Finding
from driftgate.execution.run import Run

OUTCOMES = {
    "pass": "passed",
    "warn": "gave a warning",
    "fail": "failed",
    "inconclusive": "could not tell whether all is well",
    "error": "could not run",
}


def name_of(run: Run) -> str:
    return f"{run.model}/{run.monitor}" if run.model else run.monitor


def headline(run: Run) -> str:
    """The worst problem in a few words."""
    if not (stories := stories_of(run.findings)):
        return ""
    more = f" (and {len(stories) - 1} more)" if len(stories) > 1 else ""
    return f"{subject(stories[0])}{stories[0].lead}".partition("\n")[0] + more


def subject(story: Story) -> str:
    """What a story is about, as the start of a line."""
    segment = f"in {story.first.segment}" if story.first.segment else None
    named = " ".join(part for part in (", ".join(story.columns), segment) if part)
    return f"{named}: " if named else ""


def evidence(finding: Finding) -> list[str]:
    """Each value that the rule read, beside the rule's cell."""
    return [
        f"{name} = {shown(value)}" + (f" (rule: {cell})" if (cell := finding.conditions.get(name)) else "")
        for name, value in finding.values.items()
    ]


def shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 or abs(value) >= 1e15 else f"{value:,.0f}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def figure(key: str, value: Any) -> str:
    """A value in a table, where a share is a percentage and a long count is grouped."""
    if type(value) is int and abs(value) >= 10_000:
        return f"{value:,}"
    return percent(value) if key.endswith("_share") and type(value) is float else shown(value)


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{100 * share:.1f}".removesuffix(".0") + "%"


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M{':%S' if moment.second else ''} %Z}"
