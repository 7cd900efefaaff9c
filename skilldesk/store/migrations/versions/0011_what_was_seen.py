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
    _read_skills_with_logins_again()


def _read_skills_with_logins_again() -> None:
    """Files of logins are now left out, so the next crawl offers each such skill without them."""
    names = (".env", ".env.%", ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials")
    has_name = " OR ".join(f"'/' || path LIKE '%/{name}'" for name in names)
    live = "('waiting', 'snoozed', 'admitted')"
    digests = f"SELECT digest FROM revisionfile WHERE {has_name}"
    skills = f"SELECT skill_id FROM candidate WHERE state IN {live} AND digest IN ({digests})"
    op.execute(f"UPDATE source SET fingerprint = '' WHERE id IN (SELECT source_id FROM skill WHERE id IN ({skills}))")
    op.execute(f"UPDATE skill SET version = '' WHERE id IN ({skills})")
