"""The chart of one metric over time."""

from itertools import groupby
from typing import Any

from driftgate.dashboard.trends import Point, Trend
from driftgate.project.snapshot import SHORT
from driftgate.reporting.theme import Spec, colour
from driftgate.reporting.wording import shown, when

_SHAPES = {"pass": "circle", "warn": "triangle-up", "inconclusive": "diamond", "fail": "square"}
# Past this ratio of the largest value to a threshold, a linear axis would flatten all but the peak.
_WIDE = 20


def metric_chart(trend: Trend, root: str) -> Spec:
    """`root` leads from the page to the dashboard's first page."""
    points = [
        {
            "at": _ms(each),
            "value": each.value,
            "verdict": _verdict(each, trend),
            "link": f"{root}runs/{each.run}",
        }
        | {"run": each.run, "time": when(each.at), "shown": shown(each.value)}
        for each in trend.points
    ]
    limits = _limits(trend.points)
    changes = [
        {
            "at": each.at.timestamp() * 1000,
            "snapshot": each.snapshot[:SHORT],
            "changed": "; ".join(each.parts[:5]),
        }
        for each in trend.changes
    ]
    seen = [verdict for verdict in _SHAPES if any(each["verdict"] == verdict for each in points)]
    tones = {"domain": list(_SHAPES), "range": [colour("sample"), *map(colour, list(_SHAPES)[1:])]}
    tone = {"field": "verdict", "type": "nominal", "scale": tones, "legend": {"values": seen}}
    x = {"field": "at", "type": "temporal", "title": None, "scale": {"type": "utc", "padding": 12}}
    x["axis"] = {"grid": False, "labelOverlap": True, "labelSeparation": 16, "format": _TICKS}
    y = {"field": "value", "type": "quantitative", "title": None, "axis": {"tickCount": 6, "format": "~g"}}
    y["scale"] = {"type": "sqrt"} if is_wide(trend) else {"zero": False, "padding": 14}
    at_value = {"x": x, "y": y}
    tooltip = [
        {"field": "shown", "title": "value"},
        *({"field": name} for name in ("time", "verdict", "run")),
    ]
    layers = [
        _layer(
            "changes",
            {"type": "rule", "strokeDash": [2, 3], "strokeWidth": 2},
            {"x": x, "tooltip": [{"field": "snapshot"}, {"field": "changed"}]},
        ),
        _layer(
            "limits",
            {"type": "rule", "strokeDash": [6, 4]},
            at_value | {"x2": {"field": "end"}, "color": tone},
        ),
        _layer(
            "limits",
            {"type": "text", "align": "left", "dy": -7, "fontSize": 11},
            at_value | {"text": {"field": "label"}, "color": tone},
        ),
        _layer("points", {"type": "line", "strokeWidth": 1.5}, at_value),
        _layer(
            "points",
            {"type": "point", "filled": True, "opacity": 1, "size": 55},
            at_value
            | {"color": tone, "href": {"field": "link"}, "tooltip": tooltip}
            | {"shape": tone | {"scale": {"domain": list(_SHAPES), "range": list(_SHAPES.values())}}},
        ),
    ]
    return {
        "height": 240,
        "datasets": {"points": points, "limits": limits, "changes": changes},
        "layer": layers,
    }


def is_wide(trend: Trend) -> bool:
    values = [each.value for each in trend.points if each.value is not None]
    least = min((limit.value for each in trend.points for limit in each.thresholds), default=0)
    return bool(values) and least > 0 and min(values) >= 0 and max(values) > _WIDE * least


_TICKS = {"hours": "%H:%M", "minutes": "%H:%M", "date": "%-d %b", "week": "%-d %b", "month": "%-d %b"}
_TICKS |= {"quarter": "%-d %b", "year": "%-d %b %Y"}


def _layer(rows: str, mark: Spec, encoding: Spec) -> Spec:
    return {"data": {"name": rows}, "mark": mark, "encoding": encoding}


def _ms(point: Point) -> float:
    return point.at.timestamp() * 1000


def _verdict(point: Point, trend: Trend) -> str:
    """A column's point is not marked for another column's trouble."""
    cell = point.columns.get(trend.chosen.column or "")
    return (cell.severity or "pass") if cell else point.verdict


def _limits(points: list[Point]) -> list[dict[str, Any]]:
    """Each threshold, from the first run that it judged up to the first that it did not."""
    judged = (point for point in points if point.snapshot)
    stretches = [(limits, next(same)) for limits, same in groupby(judged, key=lambda each: each.thresholds)]
    ends = [*(first for _, first in stretches[1:]), points[-1]]
    return [
        {"at": _ms(first), "end": _ms(end), "value": limit.value, "verdict": limit.severity}
        | {"label": f"{limit.severity} at {shown(limit.value)}"}
        for (limits, first), end in zip(stretches, ends, strict=False)
        for limit in limits
    ]
