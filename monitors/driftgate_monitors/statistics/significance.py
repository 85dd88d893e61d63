"""Whether a difference is real: the tests behind the p-values that the default table reads.

A p-value is compared with 0.01 divided by the number of columns, so these tests are chosen to be right,
or else cautious, far out in the tail and on few rows.
"""

from math import sqrt

import numpy as np
from scipy import special

from .numbers import Floats, Numbers
from .tally import Tally

_EXPECTED_ROWS = 5
_GRID = 1000


def g_test(bins: Tally) -> float:
    """The two-sample G-test with Williams' correction. Sparse bins are pooled with their neighbours."""
    counts = _pool_sparse(bins.occupied().effective())
    freedom = counts.shape[1] - 1
    if freedom < 1:
        return 1.0
    sides, groups, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    g = 2 * special.rel_entr(counts, np.outer(sides, groups) / total).sum()
    williams = 1 + ((total / sides).sum() - 1) * ((total / groups).sum() - 1) / (6 * total * freedom)
    return float(special.chdtrc(freedom, max(g, 0) / williams))


def anderson_darling(baseline: Numbers, sample: Numbers, design_effect: float = 1.0) -> float:
    """The two-sample Anderson-Darling test, whose p-value is close below 0.05 and cautious above.

    A² averages, over all cuts, the chi-squared of the 2×2 table of sides by below and above the cut. Here
    the likelihood ratio stands in for Pearson's form, whose tail is too heavy where few rows lie beyond a
    cut. A cut weighs half of the mass on either side, which keeps the tail the same under ties and on a grid.
    """
    sides = (baseline, sample)
    cuts = np.unique(np.concatenate([s.value_at_mass(np.linspace(0, s.size, _GRID + 1)) for s in sides]))
    below = np.array([side.mass_up_to(cuts) for side in sides])
    sizes = below[:, -1:]
    pooled = below.sum(axis=0) / sizes.sum()
    g = special.rel_entr(below, sizes * pooled) + special.rel_entr(sizes - below, sizes * (1 - pooled))
    steps = np.diff(pooled, prepend=0)
    a2 = (g.sum(axis=0)[:-1] * (steps[:-1] + steps[1:])).sum() / design_effect
    return min(1.0, 2 * sqrt(3) * float(special.ndtr(-sqrt(2 * max(a2, 0)))))


def rate_rose(rate: Tally) -> float:
    """Fisher's exact test that the first of two groups has a greater share of the sample.

    1 where that share is not greater at all.
    """
    (before, before_rest), (now, now_rest) = np.rint(rate.effective())
    if now * before_rest <= before * now_rest:
        return 1.0
    # The terms fall off like a normal curve whose variance is below the smallest cell.
    most = min(before, now_rest, 50 + 10 * sqrt(min(before, before_rest, now, now_rest)))
    moved = np.arange(most // 1 + 1)
    cells = np.array([before - moved, before_rest + moved, now + moved, now_rest - moved])
    margins = np.array([before + before_rest, now + now_rest, before + now, before_rest + now_rest])
    scale = special.gammaln(margins + 1).sum() - special.gammaln(margins[:2].sum() + 1)
    return min(1.0, float(np.exp(scale - special.gammaln(cells + 1).sum(axis=0)).sum()))


def rate_changed(rate: Tally) -> float:
    """The same in either direction: twice the smaller tail."""
    return min(1.0, 2 * min(rate_rose(rate), rate_rose(rate.swapped())))


def _pool_sparse(counts: Floats) -> Floats:
    expected = counts.sum(axis=0) * counts.sum(axis=1).min() / counts.sum()
    starts, gathered = [0], 0.0
    for index, rows in enumerate(expected.tolist()):
        gathered += rows
        if gathered >= _EXPECTED_ROWS:
            starts.append(index + 1)
            gathered = 0.0
    # What is left over at the end joins the last full bin.
    return np.add.reduceat(counts, starts[:-1] or [0], axis=1)
