"""Counts of requests that a waiting candidate would have served."""

from sqlalchemy import (
    ForeignKeyConstraint,
    Integer,
)

from skilldesk.store.migration_steps import Time, create_table

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    create_table(
        "missedrequest",
        ForeignKeyConstraint(["skill_id"], ["skill.id"], ondelete="CASCADE"),
        id=Integer,
        at=Time,
        skill_id=Integer,
        indexed=["at", "skill_id"],
    )
