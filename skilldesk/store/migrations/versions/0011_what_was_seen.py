"""A decision's findings and who may read its reason, suggestions that wait for the curator, and deciders' spend."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("decision", sa.Column("findings", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("decision", sa.Column("shares_reason", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("suggestion", sa.Column("awaits_curator", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("suggestion", sa.Column("may_be_private", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("machinepicks", sa.Column("decider_usd", sa.JSON(), nullable=False, server_default="{}"))
