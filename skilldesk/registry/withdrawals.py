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
    """Adds the marks of decisions made on other machines, and drops those of decisions that never committed."""
    pointer = published.pointer()
    with db.read() as session:
        decisions = _withdrawals_since(session, pointer.sequence) if pointer else []
        has_strays = bool(_strays(session, published))
        unserved_digests = _digests_left_unserved(session, decisions)
    mark_withdrawn(published, decisions)
    published.note_contact(is_shared=db.is_postgres)
    for digest in unserved_digests:
        shutil.rmtree(published.files_of(digest), ignore_errors=True)
    if has_strays:
        # With the writers' lock held, no mark can belong to a decision that is still being made.
        with db.write() as session:
            for path in _strays(session, published):
                path.unlink(missing_ok=True)


def _withdrawals_since(session: Session, sequence: int) -> list[Decision]:
    newer = select(Decision).where(col(Decision.sequence) > sequence, col(Decision.changes_register))
    return [decision for decision in session.exec(newer) if decision.withdraws]


def _digests_left_unserved(session: Session, decisions: list[Decision]) -> set[str]:
    withdrawn = [decision.entries[name][0] for decision in decisions for name in decision.withdraws]
    if not withdrawn:
        return set()
    return {entry.digest for entry in withdrawn if entry} - set(session.exec(select(Entry.digest)))


def _strays(session: Session, published: Published) -> list[Path]:
    """Returns the marks that no committed decision accounts for."""
    strays = []
    for mark in published.marks():
        decision = session.get(Decision, mark.sequence)
        if not decision or mark.name not in decision.withdraws:
            strays.append(mark.file)
    return strays
