"""The Undo button, and its dialog, which shows any skill that would be served again."""

from collections.abc import Sequence
from functools import partial

from skilldesk.registry import decide
from skilldesk.registry.undoing import last_undoable, only_regroups
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, decision_button
from skilldesk.review_app.dialogs.members import draw_version
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.diff_view import draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.skills.diff import difference
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision


def undo_button(
    viewer: Viewer,
    undone: Sequence[Decision],
    label: str = "Undo",
    *,
    key: str = "",
    shortcut: str | None = None,
    shows_candidate: bool = False,
) -> None:
    """With `shows_candidate`, the page afterwards moves to the candidate whose decision was undone."""
    changes = [change for decision in undone if not only_regroups(decision) for change in decision.entries.values()]
    restored = [before for before, _ in changes if before]
    served = {after.skill_id: after for _, after in changes if after}

    def body() -> Decide:
        first, *others = undone
        subject = f"{first.action} {first.name}"
        if others:
            subject += f", and {len(others):,} more decided with it"
        draw("subject", subject, f"Decision {first.sequence}, by {first.who}. Undoing it is a new decision.")
        for version in restored:
            current = served.get(version.skill_id)
            if not current or current.digest != version.digest:
                draw_version(viewer, version, f"will be served again as {version.name}")
            # Undoing an edit may bring back the very line that it took out.
            if current and current.candidate_id == version.candidate_id:
                draw_unpaged_diff(difference(files_of(viewer.db, current.digest), files_of(viewer.db, version.digest)))
        return partial(decide.undo, viewer.desk, viewer.person, [decision.sequence for decision in undone])

    dialog = Dialog("Undo", body, admits=bool(restored))
    if shows_candidate and undone:
        dialog.next_candidate = undone[0].candidate_id or 0
    decision_button(viewer, label, dialog, shortcut, key=key, enabled=bool(undone))


def undo_last_button(viewer: Viewer, *, shows_candidate: bool) -> None:
    undo_button(viewer, last_undoable(viewer.db, viewer.person.name), shortcut="U", shows_candidate=shows_candidate)
