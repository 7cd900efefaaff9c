"""Changing the queue, and telling the shortlist so without loading what picks it."""

import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, update
from sqlmodel import Session, col

from skilldesk.queue.lifecycle import TRANSITIONS, Happening
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Candidate

_MARKER = "queue changed"


@dataclass(frozen=True)
class _Version:
    token: str = ""


def queue_changed(session: Session) -> None:
    set_marker(session, _MARKER, _Version(secrets.token_hex(8)))


def queue_version(session: Session) -> str:
    """Differs after every change, so that what was worked out from the queue knows when it is out of date."""
    return marker(session, _MARKER, _Version).token


def move_all(session: Session, happening: Happening, *conditions: ColumnElement[bool]) -> None:
    """For what no person decides, on all the candidates that meet the conditions and can take it."""
    start, end = TRANSITIONS[happening]
    movable = update(Candidate).where(col(Candidate.state).in_(start), *conditions)
    session.exec(movable.values(state=end, snoozed_until=None))
    queue_changed(session)
