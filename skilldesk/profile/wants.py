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
_MET_BY = select(Entry.name).where(Entry.skill_id == Want.met_by_skill).scalar_subquery()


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
        want.met_by_skill = None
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
        meeting = session.get(Entry, storable(entry))
        if not meeting:
            raise SkilldeskError(f"The register has no {one_line(entry, 80)}. `skilldesk list` shows what it has.")
        _find(session, text_or_id).met_by_skill = meeting.skill_id
        queue_changed(session)


def open_wants(session: Session) -> list[str]:
    return list(session.exec(select(Want.text).where(_MET_BY.is_(None)).order_by(col(Want.id))))


def want_rows(db: Database, router: Router) -> list[WantRow]:
    with db.read() as session:
        wants = session.exec(select(Want, _MET_BY).order_by(col(Want.id))).all()
    rows = []
    for want, met_by in wants:
        row = WantRow(want.id, want.text, want.at)
        if met_by:
            row.met_by = met_by
        else:
            result = router.route(want.text)
            row.may_be_met_by = result.picks[0] if result.outcome == Outcome.RUN else ""
        rows.append(row)
    return rows
