"""Telling this machine's readers at once what has left the register, ahead of any rebuild."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from sqlmodel import Session, col, select

from skilldesk.router.index.published import Published
from skilldesk.store.database import Database
from skilldesk.store.tables import Decision, Entry


def mark_withdrawn(published: Published, decisions: Iterable[Decision]) -> None:
    for decision in decisions:
        published.withdraw(decision.withdraws, decision.sequence)


def catch_up(db: Database, published: Published) -> None:
    """Add the marks of decisions made on other machines, and drop those of decisions that never committed."""
    pointer = published.pointer()
    with db.read() as session:
        newer = col(Decision.sequence) > (pointer.sequence if pointer else 0)
        candidates = select(Decision).where(newer, col(Decision.changes_register))
        decisions = [decision for decision in session.exec(candidates) if decision.withdraws] if pointer else []
        has_strays = bool(_strays(session, published))
        gone = {was.digest for d in decisions for name in d.withdraws if (was := d.entries[name][0])}
        gone -= set(session.exec(select(Entry.digest))) if gone else set()
    mark_withdrawn(published, decisions)
    published.note_hearing(is_shared=db.is_postgres)
    for digest in gone:
        shutil.rmtree(published.files_of(digest), ignore_errors=True)
    if has_strays:
        # With the writers' lock held, no mark can belong to a decision that is still being made.
        with db.write() as session:
            for path in _strays(session, published):
                path.unlink(missing_ok=True)


def _strays(session: Session, published: Published) -> list[Path]:
    return [
        path
        for path, (sequence, name) in published.marks().items()
        if name not in getattr(session.get(Decision, sequence), "withdraws", [])
    ]
