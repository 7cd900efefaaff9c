"""Admissions that are undone together."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("decision", sa.Column("is_batched", sa.Boolean(), nullable=False, server_default=sa.false()))
