"""The first tables."""

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    String,
    UniqueConstraint,
)

from skilldesk.store.migration_steps import Time, create_table, is_sqlite

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_table("blob", sha256=String, compressed=LargeBinary, primary_key=["sha256"])
    create_table("blockedowner", name=String, primary_key=["name"])
    create_table(
        "indexreport",
        id=Integer,
        sequence=Integer,
        at=Time,
        figures=JSON,
        passing=JSON,
        broke=JSON,
    )
    create_table("lease", name=String, holder=String, expires=Time, primary_key=["name"])
    create_table("marker", name=String, value=JSON, primary_key=["name"])
    create_table(
        "pick",
        id=String,
        position=Integer,
        at=Time,
        outcome=String,
        name=String,
        confidence=Float,
        request=String,
        primary_key=["id", "position"],
        indexed=["name"],
    )
    create_table("routingcase", id=Integer, task=String, expect=JSON)
    create_table(
        "run",
        id=Integer,
        started=Time,
        finished=Time,
        status=String,
        daily=Boolean,
        progress=String,
        report=JSON,
        nullable=["finished"],
    )
    create_table(
        "source",
        UniqueConstraint("key"),
        id=Integer,
        key=String,
        kind=String,
        location=String,
        standing=String,
        node_id=String,
        head=String,
        new_head=String,
        fingerprint=String,
        wanted=Boolean,
        archived=Boolean,
        took_name=Boolean,
        result=String,
        detail=String,
        first_seen=Time,
        checked_at=Time,
        nullable=["checked_at"],
        indexed=["location"],
    )
    create_table(
        "spend",
        id=Integer,
        day=String,
        digest=String,
        usd=Float,
        holder=String,
        expires=Time,
        indexed=["day", "digest"],
    )
    create_table(
        "verdict",
        id=Integer,
        digest=String,
        rubric=String,
        model=String,
        at=Time,
        failure=String,
        quality=Integer,
        freshness=Integer,
        details=JSON,
        input_tokens=Integer,
        output_tokens=Integer,
        cost=Float,
        nullable=["quality", "freshness"],
    )
    op.create_index("ix_verdict_content", "verdict", ["digest", "model", "rubric"])
    create_table(
        "want",
        UniqueConstraint("text"),
        id=Integer,
        text=String,
        at=Time,
        met_by=String,
    )
    create_table(
        "revisionfile",
        ForeignKeyConstraint(["sha256"], ["blob.sha256"]),
        digest=String,
        path=String,
        sha256=String,
        executable=Boolean,
        size=Integer,
        primary_key=["digest", "path"],
        indexed=["sha256"],
    )
    create_table(
        "skill",
        ForeignKeyConstraint(["source_id"], ["source.id"]),
        UniqueConstraint("source_id", "path"),
        id=Integer,
        source_id=Integer,
        path=String,
        kind=String,
        name=String,
        digest=String,
        version=String,
        gone=Boolean,
    )
    create_table(
        "skip",
        ForeignKeyConstraint(["source_id"], ["source.id"]),
        source_id=Integer,
        path=String,
        reason=String,
        version=String,
        primary_key=["source_id", "path"],
    )
    create_table(
        "sourcename",
        ForeignKeyConstraint(["source_id"], ["source.id"]),
        name=String,
        source_id=Integer,
        primary_key=["name"],
    )
    create_table(
        "candidate",
        ForeignKeyConstraint(["skill_id"], ["skill.id"]),
        ForeignKeyConstraint(["source_id"], ["source.id"]),
        UniqueConstraint("skill_id", "digest"),
        id=Integer,
        skill_id=Integer,
        source_id=Integer,
        digest=String,
        kind=String,
        name=String,
        description=String,
        path=String,
        commit=String,
        last_change=Time,
        first_seen=Time,
        licence=String,
        licence_sha256=String,
        omitted=JSON,
        state=String,
        snoozed_until=Time,
        pruned=Boolean,
        rules=String,
        findings=JSON,
        alarms=Integer,
        quality=Integer,
        freshness=Integer,
        judged_by=String,
        copy_group=String,
        sketch=LargeBinary,
        nullable=["last_change", "snoozed_until", "quality", "freshness"],
        indexed=["copy_group", "digest", "rules", "source_id", "state"],
        sqlite_autoincrement=True,
    )
    create_table(
        "copykey",
        ForeignKeyConstraint(["candidate_id"], ["candidate.id"], ondelete="CASCADE"),
        key=BigInteger,
        candidate_id=Integer,
        primary_key=["key", "candidate_id"],
        indexed=["candidate_id"],
    )
    create_table(
        "decision",
        Column("sequence", Integer, autoincrement=False),
        ForeignKeyConstraint(["candidate_id"], ["candidate.id"]),
        at=Time,
        who=String,
        action=String,
        reason=String,
        name=String,
        candidate_id=Integer,
        upstream_digest=String,
        served_digest=String,
        score=Integer,
        judged_by=String,
        undoes=Integer,
        changes_register=Boolean,
        candidates=JSON,
        entries=JSON,
        sources=JSON,
        withdraws=JSON,
        primary_key=["sequence"],
        nullable=["candidate_id", "score", "undoes"],
        indexed=["candidate_id", "changes_register", "undoes"],
    )
    create_table(
        "entry",
        ForeignKeyConstraint(["candidate_id"], ["candidate.id"]),
        ForeignKeyConstraint(["skill_id"], ["skill.id"]),
        UniqueConstraint("slug"),
        name=String,
        slug=String,
        kind=String,
        description=String,
        digest=String,
        candidate_id=Integer,
        skill_id=Integer,
        admitted_by=Integer,
        intents=JSON,
        cost_class=String,
        examples=JSON,
        user_only=Boolean,
        edits=JSON,
        primary_key=["name"],
        indexed=["candidate_id", "skill_id"],
    )
    create_table(
        "slot",
        ForeignKeyConstraint(["candidate_id"], ["candidate.id"], ondelete="CASCADE"),
        day=String,
        position=Integer,
        candidate_id=Integer,
        why=String,
        primary_key=["day", "position"],
        indexed=["candidate_id"],
    )
    _make_append_only("decision", "verdict")


def _make_append_only(*tables: str) -> None:
    if is_sqlite():
        for table in tables:
            for change in ("update", "delete"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
                )
        return
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'this table is append-only'; END $$"
    )
    for table in tables:
        op.execute(
            f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "EXECUTE FUNCTION refuse_change()"
        )
