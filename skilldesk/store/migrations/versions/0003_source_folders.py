"""A source remembers its folders, and whether git may use its curator's login."""

from sqlalchemy import (
    JSON,
    Boolean,
    false,
)

from skilldesk.store.migration_steps import add_column

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    add_column("source", "folders", JSON, "[]")
    add_column("source", "uses_login", Boolean, false())
