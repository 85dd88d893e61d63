"""The two-sample Kolmogorov-Smirnov test, with the p-value of SciPy's `ks_2samp`.

Importing `scipy.stats` takes longer than the rest of a small run, so short formulas that give the same
number cover the usual cases, and SciPy the others.
"""

from math import exp, log, pi, sqrt

import numpy as np
from scipy import special

from .numbers import Numbers

_EXACT_ROWS = 10_000  # Up to here SciPy's default counts lattice paths.
_LOOP_ROWS = 2_500  # Beyond it, counting them in Python costs more than the import.
_FAR_TAIL = 6  # Of n·D². Beyond it, one minus the share of paths that stay inside has too few digits.
_LIMIT_ROWS = 3_000  # From here the expansion is within 1e-6 of the exact distribution.
_TAIL = 2.2  # Of n·D². Beyond it both one-sided distances are hardly ever exceeded together.
_TAIL_TERMS = 4000


def kolmogorov_smirnov(baseline: Numbers, sample: Numbers) -> float:
    gap = distance(baseline, sample)
    size = baseline.size * sample.size / (baseline.size + sample.size)
    fewer, more = sorted(map(len, (baseline, sample)))
    if more > _EXACT_ROWS or baseline.weights is not None or sample.weights is not None:
        return _survival(gap, max(round(size), 1))
    if fewer == more:
        return _exact_for_equal_sizes(round(gap * more), more)
    if fewer <= _LOOP_ROWS and size * gap**2 < _FAR_TAIL:
        return _exact(round(gap * fewer * more), fewer, more)
    from scipy.stats import ks_2samp

    return float(ks_2samp(baseline.values, sample.values).pvalue)


def distance(baseline: Numbers, sample: Numbers) -> float:
    """The greatest gap between the two distribution functions."""
    return _lead(sample, baseline, at_least=_lead(baseline, sample, at_least=0.0))


def _lead(ahead: Numbers, behind: Numbers, at_least: float) -> float:
    """How far one distribution function gets above the other: only stretches that could hold the
    maximum are looked into."""
    best, last = at_least, len(ahead) - 1
    starts, parts = np.zeros(1, np.intp), last // 4096 + 1
    for stride in (4096, 256, 16, 1):
        starts = (starts[:, None] + stride * np.arange(parts)).ravel()
        starts, parts = starts[starts <= last], 16
        ends = np.minimum(starts + stride - 1, last)
        reached = ahead.mass_of_first(ends + 1) / ahead.size
        best = (reached - behind.cdf(ahead.values[ends])).max(initial=best)
        if stride > 1:
            starts = starts[reached - behind.cdf(ahead.values[starts]) > best]
    return float(best)


def _exact_for_equal_sizes(lead: int, rows: int) -> float:
    """Gnedenko and Korolyuk's sum: the chance that either side gets `lead` rows ahead."""
    if lead <= 1:
        return 1.0
    k = np.arange(lead, rows + 1, lead)
    terms = np.exp(special.betaln(rows + 1, rows + 1) - special.betaln(rows + k + 1, rows - k + 1))
    return min(1.0, 2 * float(terms[::2].sum() - terms[1::2].sum()))


def _exact(lead: int, fewer: int, more: int) -> float:
    """Each way to interleave the sides is a path through the points (i, j), i and j rows into each.
    This is the share of paths on which |i·more − j·fewer| reaches `lead`."""
    paths = np.zeros(more + 1)
    paths[0], log_scale = 1, log(fewer + more + 1) + special.betaln(fewer + 1, more + 1)
    for diagonal in range(0, (fewer + 1) * more, more):
        inside = paths[max(0, (diagonal - lead) // fewer + 1) : (diagonal + lead - 1) // fewer + 1]
        if not len(inside):
            return 1.0
        np.add.accumulate(inside, out=inside)
        if inside[-1] > 1e100:
            inside /= 1e100
            log_scale += log(1e100)
    return max(0.0, 1 - exp(log(paths[-1]) + log_scale)) if paths[-1] else 1.0


def _survival(gap: float, size: int) -> float:
    """The chance that the one-sample distance of `size` rows exceeds `gap`."""
    if gap <= 0 or gap >= 1:
        return float(gap <= 0)
    if size > 140 and size * gap**2 >= _TAIL:
        return 2 * _one_sided_survival(gap, size)
    if size >= _LIMIT_ROWS:
        return _expansion(gap * sqrt(size), size)
    from scipy.stats import kstwo

    return float(kstwo.sf(gap, size))


def _expansion(z: float, size: int) -> float:
    """Kolmogorov's limit for √n·D, with the first two corrections of Pelz and Good (1976)."""
    halves, wholes = (pi * np.arange(0.5, 10)) ** 2, (pi * np.arange(1, 10)) ** 2
    v = z * z
    decay = np.exp(-halves / (2 * v))
    first = ((halves - v) * decay).sum() / (3 * v**2)
    polynomial = 6 * v**3 + 2 * v**2 + (2 * v - 5) * v * halves + (1 - 2 * v) * halves**2
    second = (polynomial * decay).sum() / (36 * z**7) - (wholes * np.exp(-wholes / (2 * v))).sum() / (
        18 * z**3
    )
    return min(1.0, float(special.kolmogorov(z) - sqrt(pi / 2) * (first / sqrt(size) + second / size)))


def _one_sided_survival(gap: float, size: int) -> float:
    """Birnbaum and Tingey's sum. `special.smirnov` adds all its terms, which takes most of a second on a
    million rows. They lie on a smooth hump, so evenly spaced ones give the same total."""
    step = max(1, size // _TAIL_TERMS)
    j = np.arange(0, size * (1 - gap), step)
    share = np.minimum(gap + j / size, 1)
    ways = -log(size + 1) - special.betaln(j + 1, size - j + 1)
    return (
        gap * step * float(np.exp(ways + (j - 1) * np.log(share) + special.xlog1py(size - j, -share)).sum())
    )
