"""People and their tokens, how a decider is known, proposals, the decisions' hash chain, and who held what when."""

import re
from datetime import UTC

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Integer,
    PrimaryKeyConstraint,
    String,
    UniqueConstraint,
    column,
    false,
    table,
)

from skilldesk.store import chain
from skilldesk.store.migration_steps import Time, add_column, create_table

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    add_column("decision", "known_by", String, "unverified")
    add_column("decision", "proposed", JSON, "{}")
    op.add_column("decision", Column("seconds", Integer))
    op.create_index("ix_decision_action", "decision", ["action"])
    number = Column("sequence", Integer, nullable=False, autoincrement=False)
    create_table("decisionlink", number, primary_key=["sequence"], sha256=String)
    chain.extend(op.get_bind(), 0)

    create_table(
        "person",
        primary_key=["address"],
        nullable=["cut_off_at"],
        address=String,
        cut_off_at=Time,
        spared_login=String,
    )
    create_table(
        "removal",
        ForeignKeyConstraint(["address"], ["person.address"]),
        primary_key=["address", "since"],
        nullable=["until"],
        address=String,
        since=Time,
        removed_by=String,
        until=Time,
        let_back_by=String,
    )
    create_table(
        "personaltoken",
        ForeignKeyConstraint(["address"], ["person.address"]),
        primary_key=["sha256"],
        nullable=["ended_at"],
        indexed=["address"],
        sha256=String,
        address=String,
        made_at=Time,
        made_by=String,
        ended_at=Time,
        ended_by=String,
    )
    add_column("suggestion", "is_verified", Boolean, false())

    add_column("laptop", "owner", String, "")
    add_column("laptop", "token_sha256", String, "")
    add_column("laptop", "has_shared_token", Boolean, false())
    add_column("laptop", "agents", JSON, "[]")
    add_column("laptop", "client_version", String, "")
    add_column("laptop", "is_forgotten", Boolean, false())
    op.create_index("ix_laptop_machine", "laptop", ["machine"])
    create_table("holder", UniqueConstraint("machine", "owner"), id=Integer, machine=String, owner=String, label=String)
    create_table("heldversion", UniqueConstraint("name", "digest"), id=Integer, name=String, digest=String)
    op.create_table(
        "holding",
        Column("holder_id", Integer, nullable=False),
        Column("version_id", Integer, nullable=False),
        Column("since", BigInteger, nullable=False),
        Column("until", BigInteger),
        PrimaryKeyConstraint("holder_id", "version_id", "since"),
        sqlite_with_rowid=False,
    )
    _open_holdings()


def _open_holdings() -> None:
    """What a laptop held is known from its last check-in on."""
    connection = op.get_bind()
    folders = table("laptop", column("machine"), column("label"), column("seen", Time), column("held", JSON))
    holders = table("holder", column("id"), column("machine"), column("owner"), column("label"))
    versions = table("heldversion", column("id"), column("name"), column("digest"))
    holdings = table("holding", column("holder_id"), column("version_id"), column("since"))
    holder_ids: dict[str, int] = {}
    version_ids: dict[tuple[str, str], int] = {}
    since: dict[tuple[int, int], int] = {}
    for machine, label, seen, held in connection.execute(folders.select().order_by(folders.c.seen)).all():
        if machine not in holder_ids:
            holder = holders.insert().values(machine=machine, owner="", label=re.sub(r" \([a-z -]+\)$", "", label))
            holder_ids[machine] = connection.execute(holder.returning(holders.c.id)).scalar_one()
        for name, digest in held.items():
            if (name, digest) not in version_ids:
                version = versions.insert().values(name=name, digest=digest)
                version_ids[name, digest] = connection.execute(version.returning(versions.c.id)).scalar_one()
            moment = seen if seen.tzinfo else seen.replace(tzinfo=UTC)
            since.setdefault((holder_ids[machine], version_ids[name, digest]), int(moment.timestamp()))
    if rows := [{"holder_id": ids[0], "version_id": ids[1], "since": moment} for ids, moment in since.items()]:
        connection.execute(holdings.insert(), rows)
