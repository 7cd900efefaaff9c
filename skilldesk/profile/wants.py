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

# A revocation opens a want again, and undoing it closes it.
_is_met = select(Entry.name).where(Entry.name == Want.met_by).exists()


@dataclass(frozen=True)
class WantRow:
    id: int
    text: str
    at: datetime
    met_by: str
    # What the router would run for an open one, for a person to agree to.
    may_be_met_by: str


def add_want(db: Database, text: str) -> None:
    """One that was closed opens again."""
    text = " ".join(storable(text).split())
    if not stems(text) or len(text) > 500:
        raise SkilldeskError('Say what is wanted in up to 500 characters, such as "post to Mastodon".')
    with db.write() as session:
        want = next((want for want in session.exec(select(Want)) if want.text.lower() == text.lower()), Want(text=text))
        want.met_by = ""
        session.add(want)
        queue_changed(session)


def _named(session: Session, text_or_id: str) -> Want:
    wants, said = session.exec(select(Want)).all(), " ".join(text_or_id.lower().split())
    if named := [want for want in wants if want.text.lower() == said] or [w for w in wants if str(w.id) == said]:
        return named[0]
    raise SkilldeskError("There is no such want. `skilldesk want` lists them.")


def remove_want(db: Database, text_or_id: str) -> None:
    with db.write() as session:
        session.delete(_named(session, text_or_id))
        queue_changed(session)


def close_want(db: Database, text_or_id: str, entry: str) -> None:
    with db.write() as session:
        if not session.get(Entry, storable(entry)):
            raise SkilldeskError(f"The register has no {one_line(entry, 80)}. `skilldesk list` shows what it has.")
        _named(session, text_or_id).met_by = entry
        queue_changed(session)


def open_wants(session: Session) -> list[str]:
    return list(session.exec(select(Want.text).where(~_is_met).order_by(col(Want.id))))


def want_rows(db: Database, router: Router) -> list[WantRow]:
    with db.read() as session:
        wants = session.exec(select(Want, _is_met).order_by(col(Want.id))).all()

    def runs(text: str) -> str:
        result = router.route(text)
        return result.picks[0] if result.outcome == Outcome.RUN else ""

    return [
        WantRow(want.id, want.text, want.at, *((want.met_by, "") if is_met else ("", runs(want.text))))
        for want, is_met in wants
    ]


def list_wants(db: Database) -> list[Want]:
    with db.read() as session:
        return list(session.exec(select(Want).order_by(col(Want.id))))


def check_wants(db: Database, router: Router) -> None:
    """Opens each want whose entry the router no longer has."""
    for want in list_wants(db):
        if want.met_by and not router.entry(want.met_by):
            add_want(db, want.text)
