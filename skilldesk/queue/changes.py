"""Changing the queue, and telling the shortlist so without loading what picks it."""

import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, update
from sqlmodel import Session, col

from skilldesk.queue.lifecycle import TRANSITIONS, Happening
from skilldesk.store.markers import set_marker
from skilldesk.store.tables import Candidate

CHANGE_MARKER = "queue changed"


@dataclass(frozen=True)
class QueueVersion:
    """Differs after every change, so that a list picked outside the lock knows what it was picked from."""

    token: str = ""


def queue_changed(session: Session) -> None:
    set_marker(session, CHANGE_MARKER, QueueVersion(secrets.token_hex(8)))


def move_all(session: Session, happening: Happening, *conditions: ColumnElement[bool]) -> None:
    """For what no person decides, on all the candidates that meet the conditions and can take it."""
    start, end = TRANSITIONS[happening]
    movable = update(Candidate).where(col(Candidate.state).in_(start), *conditions)
    session.exec(movable.values(state=end, snoozed_until=None))
    queue_changed(session)
