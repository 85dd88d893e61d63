"""Tickets: their life cycle, the outbox, and one file for each ticket system."""
