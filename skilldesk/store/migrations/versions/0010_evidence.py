"""Trials, the versions that a skill acts on, and its second reading."""

from sqlalchemy import (
    JSON,
    Float,
    Integer,
    String,
)

from skilldesk.store.migration_steps import Time, add_column, create_table

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    add_column("candidate", "acts_on", String, "")
    add_column("candidate", "read_by", String, "")
    create_table(
        "trial",
        id=Integer,
        digest=String,
        name=String,
        against=String,
        model=String,
        conclusion=String,
        caveat=String,
        at=Time,
        pairs=JSON,
        cost=Float,
        indexed=["digest"],
    )
