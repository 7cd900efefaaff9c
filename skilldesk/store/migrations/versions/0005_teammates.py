"""Check-ins and suggestions."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    ForeignKeyConstraint,
    Integer,
    String,
)

from skilldesk.store.migration_steps import Time, create_table

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    create_table(
        "laptop",
        id=String,
        machine=String,
        serial=BigInteger,
        label=String,
        seen=Time,
        sequence=Integer,
        retired=Boolean,
        collections=JSON,
        held=JSON,
        dropped=JSON,
    )
    create_table("machinepicks", machine=String, weeks=JSON, primary_key=["machine"])
    create_table(
        "suggestion",
        ForeignKeyConstraint(["source_id"], ["source.id"]),
        id=Integer,
        at=Time,
        source_id=Integer,
        who=String,
        address=String,
        reason=String,
        folder=String,
        problem=String,
        nullable=["source_id"],
        indexed=["at"],
    )
