"""The hash chain of the decisions. A migration uses it and exports hold its links, so it must never change."""

import json
from collections.abc import Iterator
from datetime import UTC

from sqlalchemy import JSON, Boolean, Connection, DateTime, column, select, table

from skilldesk.skills.files import sha256

_PLAIN = """sequence who known_by action reason name candidate_id upstream_digest served_digest score judged_by undoes
seconds"""
_FLAGS = "changes_register shares_reason is_batched"
_RECORDS = "findings candidates entries sources collections withdraws proposed"
# As they are stored, and not as today's records would read them.
_DECISIONS = table(
    "decision",
    column("at", DateTime(timezone=True)),
    *(column(name) for name in _PLAIN.split()),
    *(column(name, Boolean) for name in _FLAGS.split()),
    *(column(name, JSON) for name in _RECORDS.split()),
)
_LINKS = table("decisionlink", column("sequence"), column("sha256"))


def _links(connection: Connection, first: int, link: str) -> Iterator[tuple[int, str]]:
    """Yield the link of each decision from `first` on. `link` is that of the one before."""
    rows = select(_DECISIONS).where(_DECISIONS.c.sequence >= first).order_by(_DECISIONS.c.sequence)
    for row in connection.execute(rows.execution_options(yield_per=200)).mappings():
        # SQLite gives a time without its zone.
        at = row["at"].astimezone(UTC) if row["at"].tzinfo else row["at"]
        fields = {**row, "at": f"{at:%Y-%m-%dT%H:%M:%S.%f}"}
        link = sha256(f"{link}\n{json.dumps(fields, sort_keys=True)}".encode())
        yield row["sequence"], link


def link_of(connection: Connection, sequence: int) -> str:
    return connection.scalar(select(_LINKS.c.sha256).where(_LINKS.c.sequence == sequence)) or ""


def extend(connection: Connection, first: int) -> None:
    """Link the decisions from `first` on, which have just been stored."""
    links = _links(connection, first, link_of(connection, first - 1))
    if rows := [{"sequence": sequence, "sha256": link} for sequence, link in links]:
        connection.execute(_LINKS.insert(), rows)


def first_break(connection: Connection) -> int | None:
    """Return the first decision that was changed, removed or put in since the links were made."""
    stored = {row.sequence: row.sha256 for row in connection.execute(select(_LINKS))}
    worked_out = dict(_links(connection, 0, ""))
    return min((sequence for sequence, _ in stored.items() ^ worked_out.items()), default=None)
