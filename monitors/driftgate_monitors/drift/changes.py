"""How a numerical column's descriptive statistics moved: the sample's minus the baseline's."""

from math import nan

from ..statistics.moments import moments
from ..statistics.numbers import Numbers
from ..statistics.pairs import NumericalPair

_OVERFLOW = "its values are too large for floating point"
# Each statistic, and when it is not defined.
CHANGES = {
    "mean": _OVERFLOW,
    "median": _OVERFLOW,
    "min": _OVERFLOW,
    "max": _OVERFLOW,
    "mode": "no value repeats on one side",
    "std": "a side has only one value",
    "iqr": _OVERFLOW,
    "skew": "a side is constant",
    "kurtosis": "a side is constant",
}


def changes(pair: NumericalPair) -> dict[str, float]:
    before, now = map(_statistics, pair.sides)
    return {f"{name}_change": float(now[name] - before[name]) for name in CHANGES}


def _statistics(numbers: Numbers) -> dict[str, float]:
    low, median, high = numbers.quantiles([0.25, 0.5, 0.75])
    values, mass = numbers.distinct()
    return vars(moments(numbers, shape=True)) | {
        "median": median,
        "min": values[0],
        "max": values[-1],
        "mode": values[mass.argmax()] if len(values) < len(numbers) else nan,
        "iqr": high - low,
    }
