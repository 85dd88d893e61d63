"""How far apart two distributions are: Jensen-Shannon, Kullback-Leibler and Wasserstein."""

from math import isfinite, nan, sqrt

import numpy as np
from scipy import special

from .numbers import Floats, Numbers, pooled_range
from .pairs import CategoricalPair, NumericalPair, Pair
from .quadrature import condense

_DENSITY_POINTS = 100
_DIVERGENCE_BINS = 5
_UNDERFLOW = 38.7  # Bandwidths beyond which the kernel is zero in floating point.


def jensen_shannon(pair: Pair) -> float:
    """The distance, in natural logarithms, of category shares or of Gaussian density estimates.

    NaN where a side is constant, or its density is zero at every point.
    """
    shares = pair.counts.shares if isinstance(pair, CategoricalPair) else _densities(pair)
    divergence = special.rel_entr(2 * shares, shares.sum(axis=0)).sum() / 4
    return sqrt(max(divergence, 0)) if isfinite(divergence) else nan


def kullback_leibler(pair: Pair) -> tuple[float, bool]:
    """KL(baseline ‖ sample) or, where that is infinite, the reverse; and whether it is the reverse."""
    if isinstance(pair, CategoricalPair):
        shares = pair.counts.shares
    else:
        edges = np.linspace(*pooled_range(*pair.sides), _DIVERGENCE_BINS + 1)[1:-1]
        shares = pair.binned(edges)[:_DIVERGENCE_BINS].shares
    forward = float(special.rel_entr(*shares).sum())
    return (forward, False) if isfinite(forward) else (float(special.rel_entr(*shares[::-1]).sum()), True)


def wasserstein(baseline: Numbers, sample: Numbers) -> float:
    """The area between the two distribution functions."""
    (first, first_mass), (second, second_mass) = baseline.distinct(), sample.distinct()
    values = np.concatenate([first, second])
    order = values.argsort(kind="stable")  # Merges the two sorted runs in linear time.
    gaps = np.concatenate([first_mass / baseline.size, -second_mass / sample.size])[order].cumsum()
    return float((abs(gaps[:-1]) * np.diff(values[order])).sum())


def _densities(pair: NumericalPair) -> Floats:
    if pair.baseline.constant or pair.sample.constant:
        return np.full((2, 1), nan)
    points = np.linspace(*pooled_range(*pair.sides), _DENSITY_POINTS)
    densities = np.array(
        [
            _density(side, points, moments.std * _effective_size(side) ** -0.2)  # Scott's bandwidth.
            for side, moments in zip(pair.sides, pair.moments, strict=True)
        ]
    )
    return np.asarray(densities / densities.sum(axis=1, keepdims=True))


def _effective_size(numbers: Numbers) -> float:
    return numbers.size if numbers.weights is None else numbers.size**2 / np.square(numbers.weights).sum()


def _density(numbers: Numbers, points: Floats, bandwidth: float) -> Floats:
    if not bandwidth > 0 or not isfinite(bandwidth):
        return np.full(len(points), nan)
    origin = float(numbers.values[len(numbers) // 2])
    nodes, shares = condense(numbers, origin, bandwidth / 8)
    density = _kernel_sums(nodes, shares, points - origin, bandwidth, reach=10)
    if density.sum() > 1e-4:
        return density
    # An outlier on the other side has spread the points so thin that all lie far out in this side's
    # tails, where cells are too coarse. Few points are near enough to cost anything.
    values, mass = numbers.distinct()
    return _kernel_sums(values, mass / numbers.size, points, bandwidth, _UNDERFLOW)


def _kernel_sums(nodes: Floats, shares: Floats, points: Floats, bandwidth: float, reach: float) -> Floats:
    first = nodes.searchsorted(points - reach * bandwidth)
    counts = nodes.searchsorted(points + reach * bandwidth, "right") - first
    point = np.repeat(np.arange(len(points)), counts)
    node = np.arange(len(point)) + (first - (counts.cumsum() - counts))[point]
    terms = shares[node] * np.exp(-0.5 * ((nodes[node] - points[point]) / bandwidth) ** 2)
    return np.maximum(np.bincount(point, terms, len(points)), 0.0)
