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


def stored_secret(session: Session) -> str:
    return marker(session, _MARKER, _Stored).secret


def signing_secret(db: Database, *, replace: bool = False) -> str:
    """Made when it is first needed."""
    with db.read() as session:
        if not replace and (secret := stored_secret(session)):
            return secret
    with db.write() as session:
        if replace or not (secret := stored_secret(session)):
            set_marker(session, _MARKER, _Stored(secret := new_secret()))
    return secret
