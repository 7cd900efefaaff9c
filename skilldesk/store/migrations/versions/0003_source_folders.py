"""A source remembers its folders, and whether git may use its curator's login."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("source", sa.Column("folders", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("source", sa.Column("uses_login", sa.Boolean(), nullable=False, server_default=sa.false()))
