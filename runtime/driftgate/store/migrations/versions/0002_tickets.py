"""Tickets and their outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("state", sa.JSON, nullable=False),
        sa.Column("origin", sa.Text),
        sa.Column("muted_until", sa.DateTime),
    )
    op.create_table(
        "problems",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("environment", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("signal", sa.Text, nullable=False),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.Column("wanted", sa.JSON, nullable=False),
        sa.Column("told", sa.JSON),
        sa.Column("sending", sa.JSON),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("owed_since", sa.DateTime),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.DateTime),
        sa.Column("hold_until", sa.DateTime),
        sa.Column("error", sa.Text),
        sa.Column("rejected", sa.Boolean, nullable=False),
        sa.UniqueConstraint("environment", "kind", "subject", "signal", name="uq_problems_subject"),
    )
    op.create_table(
        "tickets",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("problem", sa.Integer, sa.ForeignKey("problems.id"), nullable=False, index=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("signal_type", sa.Text),
        sa.Column("outside_id", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("title", sa.Text),
        sa.Column("began", sa.DateTime),
        sa.Column("tried_at", sa.DateTime, index=True),
        sa.Column("opened_at", sa.DateTime),
        sa.Column("told_at", sa.DateTime),
        sa.Column("closed_at", sa.DateTime),
        sa.Column("twins_until", sa.DateTime),
        sa.Column("final", sa.Boolean, nullable=False),
        sa.Column("replacement", sa.Boolean, nullable=False),
    )
    op.create_table(
        "ticket_messages",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("ticket", sa.Integer, sa.ForeignKey("tickets.id"), nullable=False, index=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
