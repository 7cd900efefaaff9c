"""The Updates page: what changed upstream, with the small changes in one diff to be admitted together."""

from collections.abc import Sequence

from skilldesk.judge.prepare import prepare
from skilldesk.queue.staleness import StaleEntry, stale_entries
from skilldesk.queue.updates import Update, combined_diff, gone_upstream, update_ids, waiting_updates
from skilldesk.registry import decide
from skilldesk.registry.decide import Seen
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.confirming import Pending, decision_button, simply
from skilldesk.review_app.drawing import Columns, draw, table
from skilldesk.review_app.reading import draw_diff
from skilldesk.review_app.viewer import Viewer
from skilldesk.skills.text import counted
from skilldesk.store.vocabulary import State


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
        table(small, {"Small update": _link, "Change": "summary"})
        draw_diff(combined_diff(small), "small")
        decision_button(viewer, "Admit these together", lambda: _admitting(viewer, small), shortcut="A", is_main=True)
    return None


def _link(update: Update) -> Link:
    return Link(update.entry, to("Review", candidate=update.id, view="changes"))


def _admitting(viewer: Viewer, updates: Sequence[Update]) -> Pending:
    seen = [Seen(update.id, update.digest, State.WAITING, update.alarms) for update in updates]
    names = ", ".join(update.entry for update in updates)
    return simply(
        "Admit", counted(len(seen), "update"), names, lambda why: decide.admit(viewer.desk, viewer.person, seen, why)
    )


def draw_reminder(viewer: Viewer) -> None:
    """Above the day's list."""
    with viewer.desk.db.read() as session:
        small, gone = sum(update.is_small for update in waiting_updates(session)), len(gone_upstream(session))
    texts = [f"Read {small:,} small updates together"] * (small > 1)
    texts += [f"{counted(gone, 'entry', 'entries')} deleted upstream"] * bool(gone)
    if texts:
        draw("links", [Link(text, to("Updates")) for text in texts])
