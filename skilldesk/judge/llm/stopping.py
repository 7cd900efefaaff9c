"""Why a paid call is not started: the process is stopping, or its candidate no longer needs it."""

import signal
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType

from sqlmodel import Session, col, select

from skilldesk.backends.interface import ServiceUnusable
from skilldesk.store.tables import Candidate, Source
from skilldesk.store.vocabulary import OPEN_STATES, Standing, State

# Only the main thread hears Ctrl-C, and Python waits for the threads that judge before it exits.
STOPPING = threading.Event()


class Interrupted(ServiceUnusable):
    def __init__(self) -> None:
        super().__init__("It was interrupted.")


class CalledOff(Exception):
    """The candidate has been decided or purged, or its source blocked, since the work was planned."""


def require_running() -> None:
    if STOPPING.is_set():
        raise Interrupted


def stop_on_signals() -> None:
    """For a server, whose own handlers only begin a slow shutdown. Call it once those are in place."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(_stop, handler))


def _stop(handler: Callable[[int, FrameType | None], object], number: int, frame: FrameType | None) -> None:
    STOPPING.set()
    handler(number, frame)


def state_of(session: Session, number: int) -> State | None:
    """None for a candidate that is purged, or whose source is blocked."""
    listed = select(Candidate.state).join(Source).where(Source.standing != Standing.BLOCKED, ~col(Candidate.pruned))
    state = session.exec(listed.where(Candidate.id == number)).first()
    return State(state) if state else None


def is_open(session: Session, number: int) -> bool:
    return state_of(session, number) in OPEN_STATES


def require_open(number: int, session: Session) -> None:
    if not is_open(session, number):
        raise CalledOff
