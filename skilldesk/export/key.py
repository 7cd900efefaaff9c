"""The key that signs exports. It is in the database, so that every server has it and a backup holds it."""

from dataclasses import dataclass

from sqlmodel import Session

from skilldesk.protocol.signature import new_secret
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker

_MARKER = "signing key"


@dataclass(frozen=True)
class _Stored:
    secret: str = ""


def _stored_secret(session: Session) -> str:
    return marker(session, _MARKER, _Stored).secret


def signing_secret(db: Database, *, replace: bool = False) -> str:
    """Return the key's secret half, which is made when it is first needed."""
    with db.read() as session:
        secret = _stored_secret(session)
    if secret and not replace:
        return secret
    with db.write() as session:
        # Another process may have made it since.
        if replace or not _stored_secret(session):
            set_marker(session, _MARKER, _Stored(new_secret()))
        return _stored_secret(session)
