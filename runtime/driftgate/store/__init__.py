"""Runs, snapshots, slots and tickets in SQL, with their migrations."""
