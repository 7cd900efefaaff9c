"""Collections."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table("collectionname", sa.Column("name", sa.String(), primary_key=True))
    op.add_column("entry", sa.Column("collections", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("decision", sa.Column("collections", sa.JSON(), nullable=False, server_default="{}"))
