"""A candidate's life, as pure code. Every change of state is worked out here.

A skill has at most one open revision, and bytes that were rejected or revoked stay so until a person reopens them.
"""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from skilldesk.errors import Conflict
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State


class StateEvent(Enum):
    ADMIT = auto()
    REJECT = auto()
    SNOOZE = auto()
    WAKE = auto()
    REOPEN = auto()
    REVOKE = auto()
    # Another revision is admitted in its place; or it is served again by an edit or a rollback.
    DISPLACE = auto()
    SERVE_AGAIN = auto()
    # Another revision is opened, or its source is purged; or upstream comes back to these bytes.
    OUTDATE = auto()
    RETURN = auto()


class Transition(NamedTuple):
    start: tuple[State, ...]
    end: State


TRANSITIONS = {
    StateEvent.ADMIT: Transition(OPEN_STATES, State.ADMITTED),
    StateEvent.REJECT: Transition(OPEN_STATES, State.REJECTED),
    StateEvent.SNOOZE: Transition(OPEN_STATES, State.SNOOZED),
    StateEvent.WAKE: Transition((State.SNOOZED,), State.WAITING),
    StateEvent.REOPEN: Transition((*REFUSED_STATES, State.SNOOZED, State.SUPERSEDED), State.WAITING),
    StateEvent.REVOKE: Transition((State.ADMITTED,), State.REVOKED),
    StateEvent.DISPLACE: Transition((State.ADMITTED,), State.SUPERSEDED),
    StateEvent.SERVE_AGAIN: Transition((State.SUPERSEDED, *OPEN_STATES), State.ADMITTED),
    StateEvent.OUTDATE: Transition(OPEN_STATES, State.SUPERSEDED),
    StateEvent.RETURN: Transition((State.SUPERSEDED,), State.WAITING),
}


def allows(state: State, event: StateEvent) -> bool:
    return state in TRANSITIONS[event].start


def after(state: State, event: StateEvent) -> State:
    if not allows(state, event):
        raise Conflict(f"Conflict: a candidate that is {state} cannot {event.name.lower()}. Nothing was changed.")
    return TRANSITIONS[event].end


def after_crawl(state: State, *, is_upstream: bool) -> State:
    """Return the state of one revision after its skill has changed upstream."""
    event = StateEvent.RETURN if is_upstream else StateEvent.OUTDATE
    return after(state, event) if allows(state, event) else state


def after_undo(before: State, *, newer: Collection[State]) -> State:
    """`newer` are the states of the skill's later revisions. An old one must not come back as their update."""
    is_overtaken = any(state in (*OPEN_STATES, State.ADMITTED) for state in newer)
    return State.SUPERSEDED if before in OPEN_STATES and is_overtaken else before
