"""The Undo buttons, and their dialog, which shows any skill that would be served again."""

from functools import partial

import streamlit as st

from skilldesk.registry import decide
from skilldesk.registry.dependencies import left_in_need
from skilldesk.registry.undoing import action_of, left_standing, newest_undoable, only_regroups
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, current_dialog, decision_button, record_shown
from skilldesk.review_app.dialogs.members import draw_version
from skilldesk.review_app.viewer import CHANGED_AT, Viewer, say
from skilldesk.review_app.widgets.diff_view import draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.skills.diff import difference
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision
from skilldesk.text.display import first_few

_MOST_NAMED = 30


def undo_button(viewer: Viewer, decision: Decision) -> None:
    decision_button(viewer, f"Undo decision {decision.sequence}", _dialog(viewer, decision))


def undo_last_button(viewer: Viewer, *, shows_candidate: bool) -> None:
    """With `shows_candidate`, the page afterwards moves to the candidate whose decision was undone."""
    last = newest_undoable(viewer.db, viewer.person.name)
    if last and last.at < st.session_state.get(CHANGED_AT, last.at):
        # Someone who means that change must not be handed an earlier decision, which may be a revocation.
        st.button("Undo", "explains-undo", on_click=_explain, shortcut="U", disabled=viewer.cannot_decide)
        return
    dialog = _dialog(viewer, last) if last else None
    if last and dialog and shows_candidate:
        dialog.next_candidate = last.candidate_id or 0
    decision_button(viewer, "Undo", dialog, "U")


def _explain() -> None:
    st.session_state.pop(CHANGED_AT, None)
    say("Your last change was no decision. Reverse it where you made it. Press Undo again to go further back.", "info")


def _dialog(viewer: Viewer, decision: Decision) -> Dialog:
    restores = not only_regroups(decision) and any(before for before, _ in decision.entries.values())
    return Dialog("Undo", partial(_body, viewer, decision), admits=restores)


def _body(viewer: Viewer, decision: Decision) -> Decide:
    undone = action_of(viewer.db, decision)
    sequences = [one.sequence for one in undone]
    numbers = f"{len(sequences)} decisions" if sequences[1:] else f"Decision {decision.sequence}"
    subject = f"{decision.action} {first_few([one.name for one in undone], _MOST_NAMED)}"
    draw("subject", subject, f"{numbers}, by {decision.who} on {viewer.time(decision.at)}.")
    record_shown(sequences)
    for sentence in left_standing(viewer.db, undone) + left_in_need(viewer.db, undone):
        draw("note", sentence, "warning")
    changes = [change for one in undone if not only_regroups(one) for change in one.entries.values()]
    served = {after.skill_id: after for _, after in changes if after}
    for version in [before for before, _ in changes if before]:
        current_dialog().admits = True
        current = served.get(version.skill_id)
        if not current or current.digest != version.digest:
            draw_version(viewer, version, f"will be served again as {version.name}")
        # Undoing an edit may bring back the very line that it took out.
        if current and current.candidate_id == version.candidate_id:
            draw_unpaged_diff(difference(files_of(viewer.db, current.digest), files_of(viewer.db, version.digest)))
    return partial(decide.undo, viewer.desk, viewer.person, sequences)
