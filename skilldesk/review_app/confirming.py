"""Every decision is confirmed in a dialog, and bound to what that dialog shows.

The page's buttons only open a dialog, and no key that opens one confirms one, so pressing twice decides nothing
that was not seen. static/keys.js finds these widgets by their keys, and routes what is typed.
"""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import streamlit as st

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry.entries import acknowledgement
from skilldesk.registry.needs import consequences
from skilldesk.review_app.address import here
from skilldesk.review_app.drawing import draw
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.store.tables import Decision

# Takes the reason.
Decide = Callable[[str], list[Decision]]
# A click that comes sooner after the dialog changed was aimed at what it showed before.
_SECONDS_TO_SEE = 0.7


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
    token: str = field(default_factory=lambda: secrets.token_hex(4))
    outcome: list[Decision] | Conflict | None = None
    shown: object = None
    typed: object = None
    changed_at: float = -_SECONDS_TO_SEE


def showing(facts: object, typed: object = None) -> None:
    """For a body that works out what it draws: the rerun that confirms may find something else.

    A change that comes with a change in `typed` is the person's own, and no surprise.
    """
    pending: Pending = st.session_state["pending"]
    if pending.shown not in (None, facts) and pending.typed == typed:
        pending.changed_at = time.monotonic()
    pending.shown, pending.typed = facts, typed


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
        st.dialog(f"{pending.verb}?", width="medium", on_dismiss=_dismiss)(_dialog)(viewer, pending)


def _dialog(viewer: Viewer, pending: Pending) -> None:
    try:
        started = time.monotonic()
        decide = pending.body()
        reason = _reason(pending)
        if reason is not None and started - pending.changed_at < _SECONDS_TO_SEE:
            draw("note", "This has just changed. Look at it again, then confirm.", "warning")
        elif reason is not None and pending.outcome is None:
            viewer.must_be_signed_in()
            pending.outcome = decide(reason)
    except Conflict as conflict:
        pending.outcome = conflict
    except SkilldeskError as error:
        draw("note", str(error).replace(" (--reason)", ""), "alarm")
    if pending.outcome is not None:
        st.rerun()


def _reason(pending: Pending) -> str | None:
    """None until it is confirmed. Keys are this dialog's own, so a late click on an earlier one does nothing."""
    token = pending.token
    with st.form(f"form-{token}", border=False), st.container(key=f"confirm-{token}"):
        kept = st.session_state.get("refused reason", {}).get(_subject(pending), "")
        typed = st.text_input(
            "Reason", kept, max_chars=1900, placeholder="Kept with the decision", autocomplete="off", key=f"why-{token}"
        )
        with st.container(horizontal=True, gap="xsmall"):
            chosen = [
                reason
                for number, reason in enumerate(pending.quick_reasons, 1)
                if st.form_submit_button(reason, key=f"reason-{number}-{token}", shortcut=str(number))
            ]
        label, key = f"Yes, {pending.verb.lower()}", f"yes-{'early-' * pending.takes_early_enter}{token}"
        if st.form_submit_button(label, key=key, type="primary", shortcut="Enter") or chosen:
            return ": ".join(filter(None, [*chosen, typed.strip()]))
    return None
