"""Whole rows, worked out one column at a time: which are alike, and a shuffle that follows their content."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from driftgate import Dataset

from ..statistics.numbers import Floats, Indices, run_starts

Hashes = NDArray[np.uint64]


def filled(values: Any) -> NDArray[np.bool_]:
    """Which cells are not null."""
    return to_numpy(pc.cast(pc.is_valid(values), pa.uint8()), 0).view(np.bool_)


def to_numpy(values: Any, null: float) -> NDArray[Any]:
    """Arrow numbers, with `null` for nulls. PyArrow's own conversions import pandas, which is slow."""
    present = pc.drop_null(values) if values.null_count else values
    present = present.combine_chunks() if isinstance(present, pa.ChunkedArray) else present
    numbers = np.from_dlpack(present) if len(present) else np.empty(0, type(null))
    if not values.null_count:
        return numbers
    whole = np.full(len(values), null, np.result_type(numbers, null))
    whole[filled(values)] = numbers
    return whole


def magnitudes(dataset: Dataset, name: str) -> tuple[Floats, Indices]:
    """A numerical column in row order, NaN where it has no magnitude; and each row's kind of special
    value, counted from 1, or else 0. Infinite values are the last kind."""
    stored = dataset.cells(name).values
    values = to_numpy(pc.cast(stored, pa.int64()) if pa.types.is_timestamp(stored.type) else stored, np.nan)
    special = special_numbers(dataset, name)
    kinds = np.isinf(values) * (len(special) + 1)
    for kind, value in enumerate(special, 1):
        # A Python float is compared at the column's own precision.
        kinds[values == value] = kind
    return np.where(kinds, np.nan, values).astype(float, copy=False), kinds


def special_numbers(dataset: Dataset, name: str) -> list[float]:
    """The special values of a numerical column that are numbers. Any others read as null already."""
    field, numbers = dataset.field(name), []
    for value in field.special_values if field.data_class == "numerical" else ():
        try:
            numbers.append(float(value))
        except ValueError:
            continue
    return numbers


def fingerprints(dataset: Dataset, names: Sequence[str]) -> Hashes:
    """A number for each row, equal where rows are equal in these columns, whatever the order of the rows.

    It stops reading as soon as all rows differ, which usually takes a column or two.
    """
    hashes = np.zeros(len(dataset), np.uint64)
    for done, name in enumerate(sorted(names, key=lambda name: _turn(dataset, name))):
        if done.bit_count() == 1 and not repeats(hashes):
            break
        hashes = _mixed(hashes ^ _bits(dataset, name))
    return hashes


def repeats(hashes: Hashes) -> int:
    """How many rows equal an earlier one."""
    return len(hashes) - len(run_starts(np.sort(hashes)))


def shuffled(dataset: Dataset, names: Sequence[str], seed: int = 0) -> Indices:
    """Row numbers in a random order, which gives the same rows however the dataset was sorted."""
    order = fingerprints(dataset, names).argsort()
    return order[np.random.default_rng(seed).permutation(len(order))]


def _turn(dataset: Dataset, name: str) -> tuple[bool, ...]:
    """The columns most likely to tell rows apart come first."""
    field = dataset.field(name)
    return field.role != "identifier", field.kind != "number", field.data_class != "numerical"


def _bits(dataset: Dataset, name: str) -> Hashes:
    values = dataset.cells(name).values
    if pa.types.is_floating(values.type):
        numbers = to_numpy(values, np.nan).astype(float) + 0.0  # Adding zero makes -0.0 plain 0.0.
        numbers[np.isnan(numbers)] = np.nan
        return np.asarray(numbers.view(np.uint64))
    if pa.types.is_integer(values.type) or pa.types.is_timestamp(values.type):
        return to_numpy(pc.cast(values, pa.int64()), -(2**63)).view(np.uint64)
    # A category's code depends on the order of the rows, and its rank does not.
    categories = dataset.categories(name)
    return to_numpy(pc.rank(categories.dictionary).take(categories.indices), 0).astype(np.uint64)


def _mixed(hashes: Hashes) -> Hashes:
    """SplitMix64's step: a one-to-one map in which each bit depends on all."""
    hashes += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))
