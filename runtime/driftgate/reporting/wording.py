"""Runs, findings and values in words, the same in the terminal, on a page and in a ticket."""

from datetime import datetime
from typing import Any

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
    """The worst finding in a few words."""
    if not run.findings:
        return ""
    more = f" (and {len(run.findings) - 1} more)" if len(run.findings) > 1 else ""
    return f"{subject(run.findings[0])}{run.findings[0].reason}".partition("\n")[0] + more


def subject(finding: Finding) -> str:
    """What a finding is about, as the start of a line."""
    segment = f"in {finding.segment}" if finding.segment else None
    named = " ".join(part for part in (finding.column, segment) if part)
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
