"""Edits that are typed but not yet decided. They are each person's own, and outlive a reload or a conflict."""

from skilldesk.registry.plan import Edits
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.markers import marker, set_marker

_MOST_KEPT = 20


def _marker_name(viewer: Viewer) -> str:
    return f"drafts of {viewer.person.name}"


def draft(viewer: Viewer, key: str) -> Edits:
    with viewer.db.read() as session:
        return marker(session, _marker_name(viewer), dict[str, Edits]).get(key, Edits())


def keep_draft(viewer: Viewer, key: str, edits: Edits) -> None:
    if edits == draft(viewer, key):
        return
    with viewer.db.write() as session:
        drafts = marker(session, _marker_name(viewer), dict[str, Edits])
        # Taken out first, so that the newest comes last.
        drafts.pop(key, None)
        drafts[key] = edits
        set_marker(session, _marker_name(viewer), dict(list(drafts.items())[-_MOST_KEPT:]))
