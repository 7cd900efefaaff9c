"""What each candidate is about."""

from sqlalchemy import (
    String,
)

from skilldesk.store.migration_steps import add_column

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    add_column("candidate", "subjects", String, "")
