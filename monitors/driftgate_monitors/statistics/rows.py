"""Columns in row order, for statistics that join one column to another."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from driftgate import Dataset, Field

from .numbers import Floats, Indices


def numbers(dataset: Dataset, name: str) -> Floats:
    """A numerical column, with NaN for all that is no magnitude: null, unreadable, special or infinite."""
    return magnitudes(as_floats(dataset, name), dataset.field(name))


def as_floats(dataset: Dataset, name: str) -> Floats:
    """A numerical column as it is, with NaN for null and unreadable cells."""
    array = dataset.arrow(name)
    if pa.types.is_temporal(array.type):
        array = pc.cast(array, pa.int64())
    return filled(pc.cast(array, pa.float64(), safe=False), np.nan, np.float64)


def magnitudes(values: Floats, field: Field) -> Floats:
    """Turns special and infinite values into NaN, in place."""
    values[np.isinf(values)] = np.nan
    for special in special_numbers(field):
        values[values == special] = np.nan
    return values


def special_numbers(field: Field) -> list[float]:
    """The special values that are numbers, at both precisions in which they may have been stored."""
    found = []
    for special in field.special_values:
        with suppress(ValueError), np.errstate(over="ignore"):
            found += [float(special), float(np.float32(float(special)))]
    return found


def coded(dataset: Dataset, name: str) -> tuple[pa.Array, Indices]:
    """A column's categories, some of which may not occur, and each row's place among them; -1 for null."""
    encoded = dataset.categories(name)
    return encoded.dictionary, places(encoded.indices)


def places(indices: pa.Array) -> Indices:
    """Arrow's indices as NumPy's, with -1 for null."""
    return filled(indices, -1, np.intp)


def filled(array: pa.Array, null: float, dtype: type) -> NDArray[Any]:
    # PyArrow's own conversions import pandas, which is slow.
    if array.null_count == len(array):
        return np.full(len(array), null, dtype)
    if not array.null_count:
        return np.from_dlpack(array).astype(dtype)
    values: NDArray[Any] = np.full(len(array), null, dtype)
    values[np.from_dlpack(pc.cast(pc.is_valid(array), pa.uint8())).view(bool)] = np.from_dlpack(
        pc.drop_null(array)
    )
    return values
