"""The team's patches, which each edited description becomes; its own sources; and wants that outlast a rename."""

from alembic import op
from sqlalchemy import JSON, Column, ForeignKeyConstraint, Integer, String, column, select, table

from skilldesk.store.migration_steps import add_column, create_table

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    add_column("source", "collection", String, "")
    add_column("candidate", "author", String, "")
    create_table(
        "patch",
        ForeignKeyConstraint(["candidate_id"], ["candidate.id"]),
        primary_key=["candidate_id", "digest"],
        candidate_id=Integer,
        digest=String,
        base=String,
        removed_files=JSON,
        removed_phrases=JSON,
        rules=String,
        findings=JSON,
    )
    _make_patches()
    op.add_column("want", Column("met_by_skill", Integer))
    op.execute("UPDATE want SET met_by_skill = (SELECT skill_id FROM entry WHERE entry.name = want.met_by)")
    op.execute("ALTER TABLE want DROP COLUMN met_by")


def _make_patches() -> None:
    """Earlier versions get one too, since a rollback or an undo can serve them again."""
    connection = op.get_bind()
    decisions = table("decision", column("entries", JSON), column("proposed", JSON))
    candidates = table("candidate", column("id"), column("digest"))
    lists = ("removed_files", "removed_phrases", "findings")
    plain = ("candidate_id", "digest", "base", "rules")
    patches = table("patch", *map(column, plain), *(column(name, JSON) for name in lists))
    edited = set()
    for changes, proposed in connection.execute(select(decisions)):
        for _, after in (changes | proposed.get("entries", {})).values():
            if after and after.get("edits", {}).get("description"):
                edited.add((after["candidate_id"], after["digest"]))
    for number, digest in sorted(edited):
        base = connection.scalar(select(candidates.c.digest).where(candidates.c.id == number))
        empty: dict[str, list[str]] = {name: [] for name in lists}
        connection.execute(patches.insert().values(candidate_id=number, digest=digest, base=base, rules="", **empty))
