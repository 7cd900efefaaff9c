"""The Updates page: what changed upstream, with the small changes in one diff to be admitted together."""

from collections.abc import Sequence

from skilldesk.judge.prepare import prepare
from skilldesk.queue.freshness import StaleEntry, stale_entries
from skilldesk.queue.updates import Update, combined_diff, gone_upstream, update_ids, waiting_updates
from skilldesk.registry import decide
from skilldesk.registry.decide import Seen
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.confirming import Decide, Pending, decision_button, is_reason_shared
from skilldesk.review_app.widgets.drawing import Columns, draw, table
from skilldesk.review_app.widgets.file_view import draw_diff, draw_whole_diff
from skilldesk.review_app.widgets.members import draw_member
from skilldesk.store.vocabulary import State
from skilldesk.text.display import counted


def page(viewer: Viewer) -> None:
    prepare(viewer.desk, only=update_ids(viewer.desk.db))
    with viewer.desk.db.read() as session:
        updates, gone, stale = waiting_updates(session), gone_upstream(session), stale_entries(session)
    if gone:
        draw("heading", "Deleted upstream")
        table(gone, {"Entry": lambda row: Link(row.entry, to("Register", entry=row.entry)), "What happened": "notice"})
    if stale:
        draw("heading", "Gone stale")
        columns: Columns[StaleEntry] = {
            "Stale entry": lambda row: Link(row.entry, to("Register", entry=row.entry)),
            "Why": lambda row: " ".join(row.reasons),
        }
        table(stale, columns)
    if not updates:
        return draw("empty", "No updates wait", "When an admitted skill changes upstream, the change is shown here.")
    small = [update for update in updates if update.is_small]
    if others := [update for update in updates if not update.is_small]:
        draw("heading", "To read one at a time")
        table(others, {"Update": _link, "Change": "summary"})
    if small:
        draw("heading", f"{counted(len(small), 'small change')}, with no new finding")
        decision_button(viewer, "Admit these together", lambda: _admitting(viewer, small), shortcut="A", is_main=True)
        table(small, {"Small update": _link, "Change": "summary"})
        draw_diff(combined_diff(small), "small")
    return None


def _link(update: Update) -> Link:
    return Link(update.entry, to("Review", candidate=update.id, view="changes"))


def _admitting(viewer: Viewer, updates: Sequence[Update]) -> Pending:
    seen = [Seen(update.id, update.digest, State.WAITING, update.alarms) for update in updates]

    def body() -> Decide:
        draw("subject", counted(len(seen), "update"), "Each is shown with every changed line.")
        for update in updates:
            draw_member(viewer, update.id, update.summary)
            draw_whole_diff(update.diff)
        return lambda why: decide.admit(viewer.desk, viewer.person, seen, why, shares_reason=is_reason_shared())

    return Pending("Admit", body, admits=True, can_share_reason=True)


def draw_reminder(viewer: Viewer) -> None:
    """Above the day's list."""
    with viewer.desk.db.read() as session:
        small, gone = sum(update.is_small for update in waiting_updates(session)), len(gone_upstream(session))
    texts = [f"Read {small:,} small updates together"] * (small > 1)
    texts += [f"{counted(gone, 'entry', 'entries')} deleted upstream"] * bool(gone)
    if texts:
        draw("links", [Link(text, to("Updates")) for text in texts])
