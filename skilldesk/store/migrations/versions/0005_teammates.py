"""Check-ins and suggestions."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "laptop",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("machine", sa.String(), nullable=False),
        sa.Column("serial", sa.BigInteger(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("seen", sa.DateTime(timezone=True), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("collections", "held", "dropped")),
    )
    op.create_table(
        "machinepicks",
        sa.Column("machine", sa.String(), primary_key=True),
        sa.Column("weeks", sa.JSON(), nullable=False),
    )
    op.create_table(
        "suggestion",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False, index=True),
        sa.Column("source_id", sa.Integer(), sa.ForeignKey("source.id")),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("who", "address", "reason", "folder", "problem")),
    )
