"""Trials, the versions that a skill acts on, and its second reading."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for name in ("acts_on", "read_by"):
        op.add_column("candidate", sa.Column(name, sa.String(), nullable=False, server_default=""))
    op.create_table(
        "trial",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("digest", sa.String(), nullable=False, index=True),
        *(
            sa.Column(name, sa.String(), nullable=False)
            for name in ("name", "against", "model", "conclusion", "caveat")
        ),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("pairs", sa.JSON(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=False),
    )
