"""The facts about a label or score that say what kind of model it belongs to.

They are of all rows, since a segment may hold two of many classes, or amounts that are all 0.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from driftgate import Dataset, DriftgateError, Field

from ..statistics.numbers import Indices
from ..statistics.rows import coded, numbers

MOST_CLASSES = 10_000
_Fact = TypeVar("_Fact")


@dataclass(frozen=True)
class Extent:
    low: float
    high: float
    mean: float
    only_ends: bool
    only_integers: bool


def _of_all_rows(find: Callable[[Dataset, Field], _Fact]) -> Callable[[Dataset, Field], _Fact]:
    """Once for all the segments of a dataset."""
    kept: WeakKeyDictionary[Dataset, dict[Field, _Fact]] = WeakKeyDictionary()

    def found(dataset: Dataset, field: Field) -> _Fact:
        facts = kept.setdefault(dataset.unsegmented, {})
        if field not in facts:
            facts[field] = find(dataset.unsegmented, field)
        return facts[field]

    return found


def classes(dataset: Dataset, field: Field) -> tuple[list[str], Indices]:
    """Their names, and each row's place among them."""
    names, codes = coded(dataset, field.name)
    if len(names) > MOST_CLASSES:
        what = f"'{field.name}' has {len(names):,} classes, and the limit is {MOST_CLASSES:,}"
        raise DriftgateError(what, fix='If it is a number, give it "dataClass": "numerical" in the schema.')
    return names.to_pylist(), codes


@_of_all_rows
def class_rows(dataset: Dataset, field: Field) -> dict[str, int]:
    names, codes = classes(dataset, field)
    rows = np.bincount(codes + 1, minlength=len(names) + 1)[1:].tolist()
    return {name: count for name, count in zip(names, rows, strict=True) if count}


def extent(datasets: Sequence[Dataset], field: Field) -> Extent | None:
    """Of the first dataset that has a number in the column."""
    return next(filter(None, (_extent(each, field) for each in datasets if field.name in each)), None)


@_of_all_rows
def _extent(dataset: Dataset, field: Field) -> Extent | None:
    values = numbers(dataset, field.name)
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    low, high = float(values.min()), float(values.max())
    only_ends, only_integers = ((values == low) | (values == high)).all(), (values == values.round()).all()
    return Extent(low, high, float((values / len(values)).sum()), bool(only_ends), bool(only_integers))


def scored_classes(datasets: Sequence[Dataset], scores: Sequence[Field]) -> list[object]:
    """The classes of three or more probabilities that add up to 1, such as p_cat, p_dog and p_bee."""
    fields = [field for field in scores if field.data_class == "numerical"]
    if len(fields) < 3 or abs(sum(e.mean for f in fields if (e := extent(datasets, f))) - 1) > 0.02:
        return []
    stem = re.sub(r"[^_. -]*$", "", commonprefix([f.name for f in fields]))  # noqa: RUF071
    return [
        field.name.removeprefix(stem) if field.positive_class_label is None else field.positive_class_label
        for field in fields
    ]
