"""What a skill needs and carries."""

from alembic import op
from sqlalchemy import (
    JSON,
    String,
)

from skilldesk.store.migration_steps import add_column

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    add_column("skill", "looked_at", JSON, "[]")
    add_column("candidate", "needs", JSON, "[]")
    add_column("candidate", "rewrites", JSON, "[]")
    add_column("candidate", "own_digest", String, "")
    add_column("candidate", "plugin", String, "")
    op.create_index("ix_candidate_own_digest", "candidate", ["own_digest"])
    # The next crawl reads these once more, to find their needs; so too a skill at a root that was skipped for its size.
    live = "SELECT skill_id FROM candidate WHERE state IN ('waiting', 'snoozed', 'admitted')"
    op.execute(f"UPDATE skill SET version = '' WHERE id IN ({live})")
    op.execute("UPDATE skip SET version = '' WHERE lower(path) = 'skill.md'")
    unread = "SELECT source_id FROM skill WHERE version = '' UNION SELECT source_id FROM skip WHERE version = ''"
    op.execute(f"UPDATE source SET fingerprint = '' WHERE id IN ({unread})")
