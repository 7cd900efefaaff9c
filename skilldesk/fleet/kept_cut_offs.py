"""A copy in the home of who was removed and which tokens have ended, which restoring an older database cannot undo."""

from contextlib import suppress
from datetime import datetime

from filelock import FileLock
from pydantic import BaseModel
from sqlmodel import Session, col

from skilldesk.disk import write_atomically
from skilldesk.home import Home
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.team_tables import PersonalToken, Removal, Teammate


class _CutOffs(BaseModel):
    # By address, the latest.
    times: dict[str, datetime] = {}
    # These two hold plain rows, since a table's model does not check what it is read from.
    removals: dict[str, dict[str, object]] = {}
    ended_tokens: dict[str, dict[str, object]] = {}


def _read_kept(home: Home) -> _CutOffs:
    with suppress(FileNotFoundError, ValueError):
        return _CutOffs.model_validate_json(home.cut_offs.read_bytes())
    return _CutOffs()


def keep_cut_offs(desk: Desk) -> None:
    """It only adds, since the database may be a new one that is about to be replaced by a backup."""
    # The database has the change already, so a full disk must not report it as failed.
    with suppress(OSError), FileLock(desk.home.cut_offs_lock), desk.db.read() as session:
        kept = _read_kept(desk.home)
        for teammate in find_all(session, Teammate):
            if at := teammate.cut_off_at:
                kept.times[teammate.address] = max(at, kept.times.get(teammate.address, at))
        for removal in find_all(session, Removal):
            kept.removals[f"{removal.address} {removal.since.timestamp()}"] = removal.model_dump()
        for token in find_all(session, PersonalToken, col(PersonalToken.ended_at).is_not(None)):
            kept.ended_tokens[token.sha256] = token.model_dump()
        write_atomically(desk.home.cut_offs, kept.model_dump_json().encode(), 0o600)


def cut_off_again(desk: Desk) -> list[str]:
    """Repeat what a restored database does not know of, and return whose access that ended."""
    kept = _read_kept(desk.home)
    addresses = []
    with desk.db.write() as session:
        for address, at in sorted(kept.times.items()):
            teammate = session.get(Teammate, address)
            if not teammate or not teammate.cut_off_at or teammate.cut_off_at < at:
                session.merge(Teammate(address=address, cut_off_at=at))
                addresses.append(address)
        session.flush()
        # One that the backup lacks is added too, or its laptop would get no notice.
        for token in kept.ended_tokens.values():
            session.merge(PersonalToken.model_validate(token))
        for removal in kept.removals.values():
            _repeat(session, Removal.model_validate(removal))
    return addresses


def _repeat(session: Session, removal: Removal) -> None:
    """One that is over in either history is over."""
    stored = session.get(Removal, (removal.address, removal.since))
    if not stored or not stored.until:
        session.merge(removal)
