"""Rows and identifiers that repeat more often than the baseline gives reason to expect."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftgate import Dataset, map_columns

from ..statistics.rows import filled
from .counts import count_rose
from .fingerprints import fingerprints, repeats

# Chance repeats come in clusters, so their number varies more than a Poisson count does.
_DISPERSION = 2


def keys(what: str) -> list[str]:
    name = f"repeated_{what}"
    return [f"{name}_count", f"{name}_share", f"baseline_{name}_share", f"{name}_excess", f"{name}_p_value"]


def repeated(baseline: Dataset, sample: Dataset, names: Sequence[str], what: str) -> dict[str, float]:
    """`what` is "row" or "identifier". Rows that lack an identifier are nulls, and not repeats."""
    if not names or not len(baseline) or not len(sample):
        return dict(zip(keys(what), (0, 0.0, 0.0, 0.0, 1.0), strict=True))
    before, now = map_columns(
        partial(_count, names, what == "identifier"), (baseline, sample), "Finding repeats"
    )
    size = len(sample) / len(baseline)
    # The share of rows that meet their like by chance grows with the number of rows, at most in step.
    # Identifiers that never repeat in the baseline are taken to be unique by design.
    growth = 1 if what == "identifier" and not before else max(size, 1)
    shares = now / len(sample), before / len(baseline)
    excess = max(0.0, shares[0] - shares[1] * growth)
    p_value = count_rose(before / _DISPERSION, now / _DISPERSION, size * growth)
    return dict(zip(keys(what), (now, *shares, excess, p_value), strict=True))


def _count(names: Sequence[str], without_nulls: bool, dataset: Dataset) -> int:
    hashes = fingerprints(dataset, names)
    count = repeats(hashes)
    if count and without_nulls:
        valid = [filled(pc.cast(pc.is_valid(dataset.arrow(name)), pa.uint8()), 0, bool) for name in names]
        return repeats(hashes[np.logical_and.reduce(valid)])
    return count
