"""A copy in the home of who was removed and which tokens have ended, which restoring an older database cannot undo."""

from contextlib import suppress

from pydantic import BaseModel
from sqlmodel import Session, col

from skilldesk.disk import write_atomically
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.tables import now
from skilldesk.store.team_tables import PersonalToken, Removal, Teammate


class _CutOffs(BaseModel):
    # As plain rows, since a table's model does not check what it is read from.
    removals: list[dict[str, object]] = []
    ended_tokens: list[dict[str, object]] = []


def keep_cut_offs(desk: Desk) -> None:
    with desk.db.read() as session:
        ended = find_all(session, PersonalToken, col(PersonalToken.ended_at).is_not(None))
        kept = _CutOffs(
            removals=[removal.model_dump() for removal in find_all(session, Removal)],
            ended_tokens=[token.model_dump() for token in ended],
        )
    # The database has the change already, so a full disk must not report it as failed.
    with suppress(OSError):
        write_atomically(desk.home.cut_offs, kept.model_dump_json().encode(), 0o600)


def cut_off_again(desk: Desk) -> list[str]:
    """Repeat what a restored database does not know of, and return the addresses. It lets nobody back in."""
    kept = _CutOffs()
    with suppress(FileNotFoundError, ValueError):
        kept = _CutOffs.model_validate_json(desk.home.cut_offs.read_bytes())
    addresses = set()
    with desk.db.write() as session:
        for ended in map(PersonalToken.model_validate, kept.ended_tokens):
            token = session.get(PersonalToken, ended.sha256)
            if token and not token.ended_at:
                _end_sign_ins(session, ended.address)
                session.merge(ended)
                addresses.add(ended.address)
        for removal in map(Removal.model_validate, kept.removals):
            if not session.get(Removal, (removal.address, removal.since)):
                _end_sign_ins(session, removal.address)
                session.add(removal)
                addresses.add(removal.address)
    return sorted(addresses)


def _end_sign_ins(session: Session, address: str) -> None:
    session.merge(Teammate(address=address, cut_off_at=now()))
    session.flush()
