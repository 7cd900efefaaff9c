"""Retention, which starts off in a home that already holds something."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "letgo",
        sa.Column("candidate_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("skill_id", sa.Integer(), sa.ForeignKey("skill.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
    )
    if op.get_bind().exec_driver_sql("SELECT 1 FROM source UNION ALL SELECT 1 FROM run LIMIT 1").first():
        op.execute("INSERT INTO marker (name, value) VALUES ('made before retention', '{}')")
    # A verdict still cannot be changed, but it goes with the last candidate that it is about.
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TRIGGER verdict_no_delete")
    else:
        op.execute("DROP TRIGGER verdict_append_only ON verdict")
        op.execute(
            "CREATE TRIGGER verdict_no_update BEFORE UPDATE OR TRUNCATE ON verdict EXECUTE FUNCTION refuse_change()"
        )
