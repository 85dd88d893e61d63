"""The numbers in a result, each with the segment, column and metric that names it."""

from collections.abc import Iterator, Mapping
from typing import Any

Figures = dict[str, float | None]


def segments_of(result: Mapping[str, Any]) -> dict[str | None, Mapping[str, Any]]:
    """The result on all rows, under None, and on each segment."""
    parts = (each for each in _mappings(result.get("segments")) if isinstance(each.get("result"), dict))
    return {None: result} | {str(each.get("segment")): each["result"] for each in parts}


def figures_of(result: Mapping[str, Any]) -> dict[str | None, Figures]:
    """The flat metrics, under None, and each column's. Monitors that share a column share its entry."""
    found: dict[str | None, Figures] = {None: _figures(result)}
    for row in _mappings(result.get("columns")):
        found.setdefault(str(row.get("column")), {}).update(_figures(row))
    return found


def row_of(result: Mapping[str, Any], column: str | None) -> Mapping[str, Any] | None:
    return next((row for row in _mappings(result.get("columns")) if row.get("column") == column), None)


def _figures(row: Mapping[str, Any]) -> Figures:
    """Null is a metric that could not be computed. True and false count as 1 and 0."""
    return {
        name: int(value) if isinstance(value, bool) else value
        for name, value in row.items()
        if value is None or isinstance(value, int | float)
    }


def _mappings(value: Any) -> Iterator[Mapping[str, Any]]:
    return (each for each in (value if isinstance(value, list) else ()) if isinstance(each, dict))
