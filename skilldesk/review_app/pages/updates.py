"""The Updates page: what changed upstream, with the small changes in one diff to be admitted together."""

from skilldesk.judge.prepare import prepare
from skilldesk.queue.freshness import stale_entries
from skilldesk.queue.updates.waiting import (
    SnoozedUpdate,
    Update,
    combined_diff,
    gone_upstream,
    snoozed_updates,
    update_ids,
    waiting_updates,
)
from skilldesk.review_app.address import Link, candidate_link, entry_link
from skilldesk.review_app.dialogs.batches import admit_updates_dialog
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.diff_view import draw_diff
from skilldesk.review_app.widgets.drawing import Columns, draw, table
from skilldesk.text.display import counted


def page(viewer: Viewer) -> None:
    prepare(viewer.desk, only=update_ids(viewer.db))
    with viewer.db.read() as session:
        updates = waiting_updates(session)
        gone = gone_upstream(session)
        stale = stale_entries(session)
        snoozed = snoozed_updates(session)
    if not updates:
        draw("empty", "No updates wait", "When an admitted skill changes upstream, the change is shown here.")
    if others := [update for update in updates if not update.is_small]:
        draw("heading", "To read one at a time")
        table(others, {"Update": _link, "Change": "summary"})
    if snoozed:
        draw("heading", "Snoozed")
        columns: Columns[SnoozedUpdate] = {
            "Snoozed update": lambda row: candidate_link(row.entry, row.id),
            "Until": lambda row: viewer.time(row.until) if row.until else "",
        }
        table(snoozed, columns)
    if gone:
        draw("heading", "Deleted upstream")
        table(gone, {"Entry": lambda row: entry_link(row.entry), "What happened": "notice"})
    if stale:
        draw("heading", "Gone stale")
        table(stale, {"Stale entry": lambda row: entry_link(row.entry), "Why": lambda row: " ".join(row.reasons)})
    if small := [update for update in updates if update.is_small]:
        draw("heading", f"{counted(len(small), 'small change')}, with no new finding")
        decision_button(viewer, "Admit these together", admit_updates_dialog(viewer, small), "A", is_main=True)
        table(small, {"Small update": _link, "Change": "summary"})
        draw_diff(combined_diff(small), "small")


def _link(update: Update) -> Link:
    return candidate_link(update.entry, update.id, "changes")
