"""Every decision is confirmed in a dialog, and bound to what that dialog shows.

The page's buttons only open a dialog, and no key that opens one confirms one, so pressing twice decides nothing
that was not seen. A dialog that puts bytes into the register has three more guards:

- Its button belongs to one edition of what it shows, so a click decides nothing added since (confirming.py).
- That button does nothing until every part of the dialog has been on the screen (static/in_view.js).
- Enter does not press it once anything has been typed (static/keys.js).

The scripts find these widgets by their keys.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import streamlit as st

from skilldesk.errors import Conflict
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.repeats import Repeats
from skilldesk.store.tables import Decision

# Makes the decision, given the reason.
Decide = Callable[[str], list[Decision]]


@dataclass
class Shown:
    """What one drawing of a dialog held."""

    facts: set[str] = field(default_factory=set)
    has_alarm: bool = False
    repeats: Repeats = field(default_factory=Repeats)


@dataclass(frozen=True)
class ButtonPress:
    """A press of one of the buttons that confirm."""

    edition: int
    stock_reason: str


@dataclass
class Dialog:
    verb: str
    # Draws what is about to be decided, and returns the decision bound to exactly that.
    body: Callable[[], Decide]
    # The candidate to show afterwards: an id, 0 for the head of the shortlist, or None to stay.
    next_candidate: int | None = None
    stock_reasons: Sequence[str] = ()
    # Whether the dialog shows nothing beyond the card, so that an Enter typed ahead of it may confirm it.
    takes_early_enter: bool = False
    # Whether it puts bytes into the register.
    admits: bool = False
    can_share_reason: bool = False
    # What is said afterwards, in place of the decisions' own words.
    done: str = ""
    # Part of its widgets' keys.
    token: str = field(default_factory=lambda: secrets.token_hex(4))
    shown: Shown = field(default_factory=Shown)
    # Goes up whenever the dialog shows something that its last drawing did not.
    edition: int = 0
    answer: ButtonPress | None = None
    outcome: list[Decision] | Conflict | None = None


def current_dialog() -> Dialog:
    dialog: Dialog = st.session_state["dialog"]
    return dialog


def record_shown(*facts: object) -> None:
    """A body calls this with whatever it works out, since the rerun that confirms may work out something else."""
    current_dialog().shown.facts.add(repr(facts))


def is_reason_shared() -> bool:
    return bool(st.session_state.get(f"share-{current_dialog().token}"))


def simple_dialog(verb: str, subject: str, detail: str, decide: Decide, next_candidate: int | None = None) -> Dialog:
    def body() -> Decide:
        draw("subject", subject, detail)
        return decide

    return Dialog(verb, body, next_candidate)


def decision_button(
    viewer: Viewer,
    label: str,
    dialog: Dialog | None,
    shortcut: str | None = None,
    *,
    key: str = "",
    is_main: bool = False,
    enabled: bool = True,
) -> None:
    """Draws a button that opens the dialog, unless one is open. `key` tells apart buttons with the same label."""
    st.button(
        label,
        on_click=st.session_state.setdefault,
        args=("dialog", dialog),
        key=f"asks-{key or label.lower().replace(' ', '-')}",
        shortcut=shortcut,
        type="primary" if is_main else "secondary",
        disabled=viewer.cannot_decide or not (dialog and enabled),
    )
