"""A copy of the desk's revocations in its home, which restoring an older database cannot take away."""

from contextlib import suppress

from sqlmodel import Session

from skilldesk.disk import write_atomically
from skilldesk.export.tracking import lock
from skilldesk.export.versions import past_versions_now, withdrawn_slugs
from skilldesk.home import Home
from skilldesk.protocol.revocations import Revocations
from skilldesk.registry.entries import register_version
from skilldesk.store.desk import Desk

# By home, the register's version when it was last looked at. A server asks every second.
_looked_at: dict[str, tuple[int, str]] = {}


def _read_kept(home: Home) -> Revocations:
    with suppress(FileNotFoundError, ValueError):
        return Revocations.model_validate_json(home.revocations.read_bytes())
    return Revocations()


def known_revocations(home: Home, session: Session) -> Revocations:
    """Return what either the home or the database knows."""
    revocations = _read_kept(home)
    _merge_database(revocations, session)
    return revocations


def keep_revocations(desk: Desk) -> None:
    with desk.db.read() as session:
        version = register_version(session)
        if _looked_at.get(str(desk.home.folder)) == version:
            return
        with lock(desk.home, "the revocations"):
            kept = _read_kept(desk.home)
            if kept.by_digest or withdrawn_slugs(session):
                _merge_database(kept, session)
                write_atomically(desk.home.revocations, kept.model_dump_json().encode(), 0o600)
    _looked_at[str(desk.home.folder)] = version


def _merge_database(revocations: Revocations, session: Session) -> None:
    past = past_versions_now(session)
    revocations.merge(past.withdrawn, past.stamps)
