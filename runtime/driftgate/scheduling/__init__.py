"""Slots, leases and the service loop."""
