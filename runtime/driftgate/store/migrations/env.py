"""Alembic runs this with the open transaction that `Store` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="driftgate_version")
context.run_migrations()
