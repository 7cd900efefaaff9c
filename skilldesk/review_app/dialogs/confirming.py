"""Draws the open dialog, checks the person's answer, and reports the decision."""

from functools import partial
from typing import Literal

import streamlit as st

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry.approvals import rule_in_force
from skilldesk.registry.dependencies import consequences
from skilldesk.registry.entries import acknowledgement
from skilldesk.review_app.address import here, on_this_list
from skilldesk.review_app.dialogs.dialog import ButtonPress, Decide, Dialog, Shown
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.todays_list import next_still_listed

# Different letters or digits in the reason for an alarm. Fewer are a stray or a held key.
_FEWEST_CHARACTERS = 3
# Leaves room for a stock reason within what a decision stores.
_LONGEST_REASON = 1900
_RULES_IN_WORDS = {
    "risky": "An alarm, a script, a hook or a broad grant needs two people's approval.",
    "always": "New bytes are served only once two people have approved them.",
}


def draw_dialog(viewer: Viewer) -> None:
    if dialog := st.session_state.get("dialog"):
        width: Literal["medium", "large"] = "large" if dialog.admits else "medium"
        in_window = st.dialog(f"{dialog.verb}?", width=width, on_dismiss=_dismiss)
        in_window(_draw_and_decide)(viewer, dialog)


def finish(viewer: Viewer) -> None:
    """Closes a dialog that has an outcome, and says how it went."""
    dialog: Dialog | None = st.session_state.get("dialog")
    if not dialog or dialog.outcome is None:
        return
    _dismiss()
    if isinstance(dialog.outcome, Conflict):
        say(str(dialog.outcome), "alarm")
        st.session_state["refused reason"] = {_subject(dialog): _typed_reason(dialog)}
        return
    first, *others = dialog.outcome
    sentences = [acknowledgement(first)]
    if others:
        sentences.append(f"The same for {len(others):,} more.")
    if dialog.done:
        sentences = [dialog.done]
    say(" ".join([*sentences, *consequences(viewer.db, dialog.outcome)]))
    st.session_state["last decision"] = first.sequence
    st.session_state.pop("refused reason", None)
    if dialog.next_candidate is not None:
        number = dialog.next_candidate if first.undoes else next_still_listed(viewer, dialog.next_candidate)
        st.query_params.from_dict(on_this_list() | ({"candidate": str(number)} if number else {}))


def _subject(dialog: Dialog) -> str:
    """A reason that a conflict refused is offered again for the same verb on the same page."""
    return f"{dialog.verb} {here()}"


def _typed_reason(dialog: Dialog) -> str:
    return str(st.session_state.get(f"why-{dialog.token}", ""))


def _dismiss() -> None:
    st.session_state.pop("dialog", None)


def _draw_and_decide(viewer: Viewer, dialog: Dialog) -> None:
    answer = dialog.answer
    dialog.answer = None
    decide = None
    problem = ""
    try:
        decide = _draw_body(dialog)
        if answer and dialog.outcome is None:
            viewer.must_be_signed_in()
            dialog.outcome = decide(_checked_reason(dialog, answer))
    except Conflict as conflict:
        dialog.outcome = conflict
    except SkilldeskError as error:
        problem = str(error)
    if dialog.outcome is not None:
        st.rerun()
    # Always there, like the body's container, so that the form keeps its place and its focus.
    with st.empty():
        if problem:
            draw("note", problem, "alarm")
    if decide and dialog.admits:
        _draw_approval_rule(viewer)
    if decide:
        _draw_form(dialog)


def _draw_approval_rule(viewer: Viewer) -> None:
    with viewer.db.read() as session:
        rule = rule_in_force(session, viewer.desk.settings.approval)
    if rule in _RULES_IN_WORDS:
        draw("soft", _RULES_IN_WORDS[rule])


def _draw_body(dialog: Dialog) -> Decide:
    before = dialog.shown
    dialog.shown = Shown()
    try:
        with st.container():
            return dialog.body()
    finally:
        if dialog.shown.facts - before.facts:
            dialog.edition += 1


def _checked_reason(dialog: Dialog, answer: ButtonPress) -> str:
    """Raises if the answer was to an earlier edition, or gives no reason for an alarm."""
    if answer.edition != dialog.edition:
        raise SkilldeskError("This has just changed. Look at it again, then confirm.")
    typed = _typed_reason(dialog).strip()
    characters = set(filter(str.isalnum, typed.lower()))
    if dialog.shown.has_alarm and len(characters) < _FEWEST_CHARACTERS:
        raise SkilldeskError("There is an alarm. Admitting it needs a reason, in a word or more.")
    return ": ".join(filter(None, [answer.stock_reason, typed]))


def _draw_form(dialog: Dialog) -> None:
    """The widgets' keys are this dialog's and this edition's own, so a late click on an earlier button does nothing."""
    token = dialog.token

    def button(label: str, key: str, shortcut: str | None, stock_reason: str = "") -> None:
        st.form_submit_button(
            label,
            key=f"{key}-{token}-{dialog.edition}",
            on_click=partial(setattr, dialog, "answer", ButtonPress(dialog.edition, stock_reason)),
            type="secondary" if stock_reason else "primary",
            shortcut=shortcut,
        )

    with st.form(f"form-{token}", border=False, enter_to_submit=False), st.container(key=f"confirm-{token}"):
        refused = st.session_state.get("refused reason", {}).get(_subject(dialog), "")
        hint = "Needed, since there is an alarm" if dialog.shown.has_alarm else "Kept with the decision"
        if dialog.stock_reasons:
            hint = "Type a reason or its number, then Enter"
        st.text_input("Reason", refused, _LONGEST_REASON, f"why-{token}", placeholder=hint, autocomplete="off")
        if dialog.stock_reasons:
            with st.container(horizontal=True, gap="xsmall"):
                for number, reason in enumerate(dialog.stock_reasons, 1):
                    button(reason, f"reason-{number}", str(number), reason)
        with side_by_side():
            label = f"Yes, {dialog.verb.lower()}"
            if dialog.admits:
                # Streamlit's own shortcut would go round the scripts' guards.
                button(label, "yes-admits", None)
            else:
                button(label, "yes-early" if dialog.takes_early_enter else "yes", "Enter")
            if dialog.can_share_reason:
                st.checkbox("Show this reason to teammates", key=f"share-{token}")
