"""Admissions that are undone together."""

from sqlalchemy import (
    Boolean,
    false,
)

from skilldesk.store.migration_steps import add_column

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    add_column("decision", "is_batched", Boolean, false())
