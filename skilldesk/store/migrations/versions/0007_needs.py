"""What a skill needs and carries."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("skill", sa.Column("looked_at", sa.JSON(), nullable=False, server_default="[]"))
    for name in ("needs", "rewrites"):
        op.add_column("candidate", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    for name in ("own_digest", "plugin"):
        op.add_column("candidate", sa.Column(name, sa.String(), nullable=False, server_default=""))
    op.create_index("ix_candidate_own_digest", "candidate", ["own_digest"])
    # The next crawl reads these once more, to find their needs; so too a skill at a root that was skipped for its size.
    live = "SELECT skill_id FROM candidate WHERE state IN ('waiting', 'snoozed', 'admitted')"
    op.execute(f"UPDATE skill SET version = '' WHERE id IN ({live})")
    op.execute("UPDATE skip SET version = '' WHERE lower(path) = 'skill.md'")
    unread = "SELECT source_id FROM skill WHERE version = '' UNION SELECT source_id FROM skip WHERE version = ''"
    op.execute(f"UPDATE source SET fingerprint = '' WHERE id IN ({unread})")
