"""The Decisions page: who decided what, what that changed, and undoing it."""

from collections.abc import Sequence

from skilldesk.queue.details import finding_line
from skilldesk.registry.entries import get_decision
from skilldesk.registry.log import LogRow, log_rows, with_changes
from skilldesk.registry.undoing import obstacle
from skilldesk.review_app.address import Link, candidate_link, to
from skilldesk.review_app.dialogs.undo import undo_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import search_box
from skilldesk.review_app.widgets.diff_view import draw_diff
from skilldesk.review_app.widgets.drawing import Columns, chosen_panel, chosen_row, draw
from skilldesk.skills.diff import difference
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision

_MOST_LISTED = 1000


def page(viewer: Viewer) -> None:
    text = search_box("A name, a person, an action or a reason", "about")
    rows = log_rows(viewer.db, text, _MOST_LISTED, reads_private=viewer.is_reviewer)
    if rows:
        _draw_rows(viewer, rows[::-1])
    elif text:
        draw("soft", "No decision matches.")
    else:
        draw("empty", "Nothing has been decided yet", "Each decision is kept here.", [Link("Review", to("Review"))])
    if len(rows) == _MOST_LISTED:
        draw("soft", "Search to find the earlier ones.")


def draw_decisions(viewer: Viewer, decisions: Sequence[Decision]) -> None:
    with viewer.db.read() as session:
        rows = with_changes(session, decisions)
    _draw_rows(viewer, rows)


def _draw_rows(viewer: Viewer, rows: Sequence[LogRow]) -> None:
    columns: Columns[LogRow] = {
        "No.": "sequence",
        "When": lambda row: viewer.time(row.at),
        "Who": "who",
        "What": "action",
        "Name": lambda row: candidate_link(row.name, row.candidate_id),
        "Change": "change",
        "Why": viewer.reason_of,
    }
    if row := chosen_row(rows, columns, "sequence"):
        with chosen_panel():
            _draw_decision(viewer, row.sequence)
    else:
        draw("soft", "Choose a decision to see what it changed, or to undo it.")


def _draw_decision(viewer: Viewer, sequence: int) -> None:
    with viewer.db.read() as session:
        decision = get_decision(session, sequence)
        problem = obstacle(session, decision)
    draw("heading", f"Decision {sequence}, by {decision.who} ({decision.known_by})")
    if problem:
        draw("soft", f"It cannot be undone: {problem}.")
    else:
        undo_button(viewer, decision)
    draw("bullets", "Findings at the time", list(map(finding_line, decision.findings)))
    earlier = {before.skill_id: before.digest for before, _ in decision.entries.values() if before}
    for _, after in decision.entries.values():
        if after and earlier.get(after.skill_id, after.digest) != after.digest:
            files = (files_of(viewer.db, digest) for digest in (earlier[after.skill_id], after.digest))
            draw_diff(difference(*files), f"decision-{sequence}")
