"""Needs that the register cannot meet yet. One closes only when a person says which entry meets it."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.router.entry import Outcome
from skilldesk.router.route import Router
from skilldesk.store.database import Database
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Entry, Want
from skilldesk.text.display import one_line, storable
from skilldesk.text.words import stems

_MOST_CHARACTERS = 500
# A revocation opens a want again, and undoing it closes it.
_IS_MET = select(Entry.name).where(Entry.name == Want.met_by).exists()


@dataclass
class WantRow:
    id: int
    text: str
    at: datetime
    met_by: str = ""
    # What the router would run for an open one, for a person to agree to.
    may_be_met_by: str = ""


def add_want(db: Database, text: str) -> None:
    """Adds a want, or opens it again if it was closed."""
    text = " ".join(storable(text).split())
    if not stems(text) or len(text) > _MOST_CHARACTERS:
        raise SkilldeskError(f'Say what is wanted in up to {_MOST_CHARACTERS} characters, such as "post to Mastodon".')
    with db.write() as session:
        want = _with_text(session, text) or Want(text=text)
        want.met_by = ""
        session.add(want)
        queue_changed(session)


def _with_text(session: Session, text: str) -> Want | None:
    # Compared here, since SQLite folds the case of ASCII letters only.
    return next((want for want in session.exec(select(Want)) if want.text.lower() == text.lower()), None)


def _find(session: Session, text_or_id: str) -> Want:
    typed = " ".join(text_or_id.split())
    with_id = (want for want in session.exec(select(Want)).all() if str(want.id) == typed)
    if want := _with_text(session, typed) or next(with_id, None):
        return want
    raise SkilldeskError("There is no such want. `skilldesk want` lists them.")


def remove_want(db: Database, text_or_id: str) -> None:
    with db.write() as session:
        session.delete(_find(session, text_or_id))
        queue_changed(session)


def close_want(db: Database, text_or_id: str, entry: str) -> None:
    with db.write() as session:
        if not session.get(Entry, storable(entry)):
            raise SkilldeskError(f"The register has no {one_line(entry, 80)}. `skilldesk list` shows what it has.")
        _find(session, text_or_id).met_by = entry
        queue_changed(session)


def open_wants(session: Session) -> list[str]:
    return list(session.exec(select(Want.text).where(~_IS_MET).order_by(col(Want.id))))


def want_rows(db: Database, router: Router) -> list[WantRow]:
    with db.read() as session:
        wants = session.exec(select(Want, _IS_MET).order_by(col(Want.id))).all()
    rows = []
    for want, is_met in wants:
        row = WantRow(want.id, want.text, want.at)
        if is_met:
            row.met_by = want.met_by
        else:
            result = router.route(want.text)
            row.may_be_met_by = result.picks[0] if result.outcome == Outcome.RUN else ""
        rows.append(row)
    return rows


def check_wants(db: Database, router: Router) -> None:
    """Opens each want whose entry the router no longer has."""
    with db.read() as session:
        wants = session.exec(select(Want)).all()
    for want in wants:
        if want.met_by and not router.entry(want.met_by):
            add_want(db, want.text)
