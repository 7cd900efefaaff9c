"""A token that differs after every change to the queue, so that the shortlist knows when it is out of date."""

import secrets

from sqlmodel import Session

from skilldesk.store.markers import marker, set_marker

_MARKER = "queue changed"


def queue_changed(session: Session) -> None:
    set_marker(session, _MARKER, {"token": secrets.token_hex(8)})


def queue_version(session: Session) -> str:
    return marker(session, _MARKER, dict[str, str]).get("token", "")
