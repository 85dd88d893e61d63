"""Offers the built-in monitors through the same hook as any other package."""

from driftgate import hookimpl

_MONITORS = (
    "concept_drift",
    "data_drift",
)


@hookimpl
def driftgate_monitors() -> dict[str, str]:
    return {name: f"driftgate_monitors.{name}" for name in _MONITORS}
