"""Changes of state that no person decides."""

from sqlalchemy import ColumnElement, update
from sqlmodel import Session, col

from skilldesk.queue.lifecycle import TRANSITIONS, StateEvent
from skilldesk.store.database import Database
from skilldesk.store.queries import find_one
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, now
from skilldesk.store.vocabulary import State


def move_all(session: Session, event: StateEvent, *conditions: ColumnElement[bool]) -> None:
    """Apply the event to every candidate that meets the conditions and whose state allows it."""
    start, end = TRANSITIONS[event]
    movable = update(Candidate).where(col(Candidate.state).in_(start), *conditions)
    session.exec(movable.values(state=end, snoozed_until=None))
    queue_changed(session)


def wake_snoozed(db: Database) -> None:
    is_due = col(Candidate.snoozed_until) <= now()
    # Looked for first, so that a mere listing does not wait for the writers' lock.
    with db.read() as session:
        if not find_one(session, Candidate, is_due, state=State.SNOOZED):
            return
    with db.write() as session:
        move_all(session, StateEvent.WAKE, is_due)
