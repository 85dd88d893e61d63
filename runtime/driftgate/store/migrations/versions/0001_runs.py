"""Runs, snapshots, slots and accepted baselines."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    names = {"model": sa.String, "monitor": sa.String}
    op.create_table(
        "snapshots",
        *_required(id=sa.String, **names, first_used=sa.DateTime, content=sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(**names, at=sa.DateTime, trigger=sa.String, verdict=sa.String, idle=sa.Boolean),
        sa.Column("snapshot", sa.String, sa.ForeignKey("snapshots.id")),
        *_required(stored_at=sa.DateTime),
        sa.Index("runs_by_monitor", "model", "monitor", "at", "id"),
        sa.Index("runs_by_time", "at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "run_details",
        sa.Column("run", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        *_required(details=sa.JSON, result=sa.JSON),
    )
    op.create_table(
        "slots",
        *_required(**names, at=sa.DateTime, cron=sa.String, state=sa.String, first=sa.DateTime),
        *_required(early=sa.Boolean, available_at=sa.DateTime, retries=sa.Integer),
        sa.Column("count", sa.Integer),
        sa.Column("owner", sa.String),
        sa.Column("run", sa.Integer),
        sa.PrimaryKeyConstraint("model", "monitor", "at"),
        sa.Index("slots_by_state", "state", "at"),
        sa.Index("slots_by_time", "at"),
    )
    op.create_table(
        "acceptances",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(**names, at=sa.DateTime, details=sa.JSON),
        sa.Index("acceptances_by_monitor", "model", "monitor", "at"),
    )
