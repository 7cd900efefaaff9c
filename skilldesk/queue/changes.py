"""Telling the shortlist that it is out of date, without loading what picks it."""

from sqlmodel import Session

from skilldesk.store.markers import set_marker

SHORTLIST_MARKER = "shortlist"


def queue_changed(session: Session) -> None:
    set_marker(session, SHORTLIST_MARKER, {})
