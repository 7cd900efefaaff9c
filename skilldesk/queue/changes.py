"""Changing the queue, and telling the shortlist so without loading what picks it."""

from sqlalchemy import ColumnElement, update
from sqlmodel import Session, col

from skilldesk.queue.lifecycle import TRANSITIONS, Happening
from skilldesk.store.markers import set_marker
from skilldesk.store.tables import Candidate

SHORTLIST_MARKER = "shortlist"


def queue_changed(session: Session) -> None:
    set_marker(session, SHORTLIST_MARKER, {})


def move_all(session: Session, happening: Happening, *conditions: ColumnElement[bool]) -> None:
    """For what no person decides, on all the candidates that meet the conditions and can take it."""
    start, end = TRANSITIONS[happening]
    movable = update(Candidate).where(col(Candidate.state).in_(start), *conditions)
    session.exec(movable.values(state=end, snoozed_until=None))
    queue_changed(session)
