"""Runs, snapshots and slots."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
