"""The kit with which authors try their monitors."""

from driftgate.testing.conformance import check_monitor

__all__ = ["check_monitor"]
