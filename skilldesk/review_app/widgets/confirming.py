"""Every decision is confirmed in a dialog, and bound to what that dialog shows.

The page's buttons only open a dialog, and no key that opens one confirms one, so pressing twice decides nothing
that was not seen. A dialog that puts bytes into the register has three more guards:

- Its button belongs to one edition of what it shows, so a click decides nothing that was added since (here).
- That button does nothing until every part of the dialog has been on the screen (static/in_view.js).
- Enter does not press it once anything has been typed (static/keys.js).

The scripts find these widgets by their keys.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import streamlit as st

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry.dependencies import consequences
from skilldesk.registry.entries import acknowledgement
from skilldesk.review_app.address import here
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.repeats import Repeats
from skilldesk.store.tables import Decision

# Takes the reason.
Decide = Callable[[str], list[Decision]]
# Different letters or digits in the reason for an alarm. Fewer are a stray or a held key.
_FEWEST_CHARACTERS = 3


@dataclass
class Shown:
    """What one drawing of a dialog held."""

    facts: set[str] = field(default_factory=set)
    has_alarm: bool = False
    repeats: Repeats = field(default_factory=Repeats)


@dataclass(frozen=True)
class Answer:
    edition: int
    quick_reason: str = ""


@dataclass
class Pending:
    verb: str
    # Draws what is about to be decided, and returns the decision bound to exactly that.
    body: Callable[[], Decide]
    quick_reasons: Sequence[str] = ()
    # The candidate to show afterwards: an id, 0 for the head of the shortlist, or None to stay.
    then: int | None = None
    # Whether the dialog shows nothing beyond the card, so that an Enter typed ahead of it may confirm it.
    takes_early_enter: bool = False
    # Whether it puts bytes into the register.
    admits: bool = False
    can_share_reason: bool = False
    token: str = field(default_factory=lambda: secrets.token_hex(4))
    shown: Shown = field(default_factory=Shown)
    # Goes up whenever the dialog shows something that its last drawing did not.
    edition: int = 0
    answer: Answer | None = None
    outcome: list[Decision] | Conflict | None = None


def showing(fact: object, *, has_alarm: bool = False) -> None:
    """For a body that works out what it draws: the rerun that confirms may find something else."""
    shown: Shown = st.session_state["pending"].shown
    shown.facts.add(repr(fact))
    shown.has_alarm |= has_alarm


def current_repeats() -> Repeats:
    shown: Shown = st.session_state["pending"].shown
    return shown.repeats


def is_reason_shared() -> bool:
    return bool(st.session_state.get(f"share-{st.session_state['pending'].token}"))


def ask(pending: Pending) -> None:
    st.session_state.setdefault("pending", pending)


def decision_button(
    viewer: Viewer,
    label: str,
    pending: Callable[[], Pending],
    *,
    key: str = "",
    shortcut: str | None = None,
    is_main: bool = False,
    possible: bool = True,
) -> None:
    """Opens the dialog for what is on the screen now. `key` tells apart buttons that have the same label."""
    st.button(
        label,
        on_click=lambda: ask(pending()),
        key=f"asks-{key or label.lower().replace(' ', '-')}",
        shortcut=shortcut,
        type="primary" if is_main else "secondary",
        disabled=viewer.cannot_decide or not possible,
    )


def simply(verb: str, subject: str, detail: str, decide: Decide, then: int | None = None) -> Pending:
    def body() -> Decide:
        draw("subject", subject, detail)
        return decide

    return Pending(verb, body, then=then)


def finish(viewer: Viewer) -> None:
    """Report a confirmed decision. The server that runs beside the app reindexes within a second."""
    pending: Pending | None = st.session_state.get("pending")
    if not pending or pending.outcome is None:
        return
    _dismiss()
    if isinstance(pending.outcome, Conflict):
        say(str(pending.outcome), "alarm")
        st.session_state["refused reason"] = {_subject(pending): st.session_state.get(f"why-{pending.token}", "")}
        return
    first, *others = pending.outcome
    said = acknowledgement(first) + (f" The same for {len(others):,} more." if others else "")
    say(" ".join([said, *consequences(viewer.desk.db, pending.outcome)]))
    st.session_state["decided"], st.session_state["just decided"] = first.sequence, pending.outcome
    st.session_state.pop("refused reason", None)
    if pending.then is not None:
        st.query_params.from_dict({"candidate": str(pending.then)} if pending.then else {})


def _subject(pending: Pending) -> str:
    return f"{pending.verb} {here()}"


def _dismiss() -> None:
    st.session_state.pop("pending", None)


def draw_dialog(viewer: Viewer) -> None:
    if pending := st.session_state.get("pending"):
        width: Literal["medium", "large"] = "large" if pending.admits else "medium"
        st.dialog(f"{pending.verb}?", width=width, on_dismiss=_dismiss)(_dialog)(viewer, pending)


def _dialog(viewer: Viewer, pending: Pending) -> None:
    answer = pending.answer
    pending.answer = None
    decide = None
    problem = ""
    try:
        decide = _draw_body(pending)
        if answer and pending.outcome is None:
            viewer.must_be_signed_in()
            pending.outcome = decide(_reason(pending, answer))
    except Conflict as conflict:
        pending.outcome = conflict
    except SkilldeskError as error:
        problem = str(error).replace(" (--reason)", "")
    if pending.outcome is not None:
        st.rerun()
    # Always there, like the body's container, so that the form keeps its place and its focus.
    with st.empty():
        if problem:
            draw("note", problem, "alarm")
    if decide:
        _draw_form(pending)


def _draw_body(pending: Pending) -> Decide:
    before = pending.shown
    pending.shown = Shown()
    try:
        with st.container():
            return pending.body()
    finally:
        if pending.shown.facts - before.facts:
            pending.edition += 1


def _reason(pending: Pending, answer: Answer) -> str:
    """Raises unless the answer can stand."""
    if answer.edition != pending.edition:
        raise SkilldeskError("This has just changed. Look at it again, then confirm.")
    typed = st.session_state.get(f"why-{pending.token}", "").strip()
    characters = set(filter(str.isalnum, typed.lower()))
    if pending.shown.has_alarm and len(characters) < _FEWEST_CHARACTERS:
        raise SkilldeskError("There is an alarm. Admitting it needs a reason, in a word or more.")
    return ": ".join(filter(None, [answer.quick_reason, typed]))


def _draw_form(pending: Pending) -> None:
    """Keys are this dialog's and this edition's own, so a late click on an earlier button does nothing."""
    token = pending.token

    def button(label: str, key: str, shortcut: str | None, quick_reason: str = "") -> None:
        st.form_submit_button(
            label,
            key=f"{key}-{token}-{pending.edition}",
            on_click=partial(setattr, pending, "answer", Answer(pending.edition, quick_reason)),
            type="secondary" if quick_reason else "primary",
            shortcut=shortcut,
        )

    with st.form(f"form-{token}", border=False, enter_to_submit=False), st.container(key=f"confirm-{token}"):
        kept = st.session_state.get("refused reason", {}).get(_subject(pending), "")
        hint = "Needed, since there is an alarm" if pending.shown.has_alarm else "Kept with the decision"
        st.text_input("Reason", kept, max_chars=1900, placeholder=hint, autocomplete="off", key=f"why-{token}")
        if pending.quick_reasons:
            with st.container(horizontal=True, gap="xsmall"):
                for number, reason in enumerate(pending.quick_reasons, 1):
                    button(reason, f"reason-{number}", str(number), reason)
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Yes, {pending.verb.lower()}"
            if pending.admits:
                # Streamlit's own shortcut would go round the scripts' guards.
                button(label, "yes-admits", None)
            else:
                button(label, "yes-early" if pending.takes_early_enter else "yes", "Enter")
            if pending.can_share_reason:
                st.checkbox("Show this reason to teammates", key=f"share-{token}")
