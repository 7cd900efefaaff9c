"""Whether a candidate still needs a paid call that was planned for it."""

from sqlmodel import Session, col, select

from skilldesk.store.tables import Candidate, Source
from skilldesk.store.vocabulary import OPEN_STATES, Standing, State


class CalledOff(Exception):
    """The call is no longer needed, as when its candidate has been decided or its source blocked."""


def state_of(session: Session, number: int) -> State | None:
    """Returns None for a candidate that is purged, or whose source is blocked."""
    listed = select(Candidate.state).join(Source).where(Source.standing != Standing.BLOCKED, ~col(Candidate.pruned))
    state = session.exec(listed.where(Candidate.id == number)).first()
    return State(state) if state else None


def is_open(session: Session, number: int) -> bool:
    return state_of(session, number) in OPEN_STATES


def require_open(number: int, session: Session) -> None:
    if not is_open(session, number):
        raise CalledOff
