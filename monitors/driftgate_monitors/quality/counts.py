"""Whether two counts of events differ by more than chance."""

from scipy import special


def count_rose(before: float, now: float, exposure: float = 1.0) -> float:
    """The exact test that `now` comes from a Poisson rate above `exposure` times that of `before`."""
    return float(special.betainc(now, before + 1, exposure / (1 + exposure))) if now else 1.0


def count_changed(before: float, now: float, exposure: float = 1.0) -> float:
    """The same in either direction: twice the smaller tail."""
    return min(1.0, 2 * min(count_rose(before, now, exposure), count_rose(now, before, 1 / exposure)))
