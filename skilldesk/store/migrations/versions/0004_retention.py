"""Retention, which starts off in a home that already holds something."""

from alembic import op
from sqlalchemy import (
    Column,
    ForeignKeyConstraint,
    Integer,
)

from skilldesk.store.migration_steps import Time, create_table, is_sqlite

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    create_table(
        "letgo",
        Column("candidate_id", Integer, autoincrement=False),
        ForeignKeyConstraint(["skill_id"], ["skill.id"], ondelete="CASCADE"),
        skill_id=Integer,
        at=Time,
        primary_key=["candidate_id"],
        indexed=["skill_id"],
    )
    if op.get_bind().exec_driver_sql("SELECT 1 FROM source UNION ALL SELECT 1 FROM run LIMIT 1").first():
        op.execute("INSERT INTO marker (name, value) VALUES ('made before retention', '{}')")
    # A verdict still cannot be changed, but it goes with the last candidate that it is about.
    if is_sqlite():
        op.execute("DROP TRIGGER verdict_no_delete")
    else:
        op.execute("DROP TRIGGER verdict_append_only ON verdict")
        op.execute(
            "CREATE TRIGGER verdict_no_update BEFORE UPDATE OR TRUNCATE ON verdict EXECUTE FUNCTION refuse_change()"
        )
