"""Collections."""

from sqlalchemy import (
    JSON,
    String,
)

from skilldesk.store.migration_steps import add_column, create_table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    create_table("collectionname", name=String, primary_key=["name"])
    add_column("entry", "collections", JSON, "[]")
    add_column("decision", "collections", JSON, "{}")
