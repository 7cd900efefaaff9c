"""Changes of state that no person decides."""

from sqlalchemy import ColumnElement, update
from sqlmodel import Session, col, select

from skilldesk.queue.lifecycle import TRANSITIONS, StateEvent
from skilldesk.store.database import Database
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, now
from skilldesk.store.vocabulary import State


def move_all(session: Session, event: StateEvent, *conditions: ColumnElement[bool]) -> None:
    """For what no person decides, on all the candidates that meet the conditions and can take it."""
    start, end = TRANSITIONS[event]
    movable = update(Candidate).where(col(Candidate.state).in_(start), *conditions)
    session.exec(movable.values(state=end, snoozed_until=None))
    queue_changed(session)


def wake_snoozed(db: Database) -> None:
    is_due = (col(Candidate.state) == State.SNOOZED) & (col(Candidate.snoozed_until) <= now())
    with db.read() as session:
        if not session.exec(select(Candidate.id).where(is_due)).first():
            return
    with db.write() as session:
        move_all(session, StateEvent.WAKE, is_due)
