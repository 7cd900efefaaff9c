"""Edits that are typed but not yet decided. They are each person's own, and outlive a reload or a conflict."""

from skilldesk.registry.plan import Edits
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.markers import marker, set_marker

_MOST_KEPT = 20


def _name(viewer: Viewer) -> str:
    return f"drafts of {viewer.person.name}"


def draft(viewer: Viewer, key: str) -> Edits:
    with viewer.desk.db.read() as session:
        return marker(session, _name(viewer), dict[str, Edits]).get(key, Edits())


def keep_draft(viewer: Viewer, key: str, edits: Edits) -> None:
    if edits != draft(viewer, key):
        with viewer.desk.db.write() as session:
            others = [pair for pair in marker(session, _name(viewer), dict[str, Edits]).items() if pair[0] != key]
            set_marker(session, _name(viewer), dict([*others[1 - _MOST_KEPT :], (key, edits)]))
