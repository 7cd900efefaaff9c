"""Links of the decisions' chain that are kept outside the database, where a rewrite of the history cannot reach."""

from contextlib import suppress

from pydantic import BaseModel
from sqlalchemy import func
from sqlmodel import Session, select

from skilldesk.disk import write_atomically
from skilldesk.home import Home
from skilldesk.store.chain import link_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import DecisionLink


class Anchor(BaseModel):
    sequence: int = 0
    link: str = ""

    def holds(self, session: Session) -> bool:
        return not self.link or link_of(session.connection(), self.sequence) == self.link


def kept_anchor(home: Home) -> Anchor:
    with suppress(FileNotFoundError, ValueError):
        return Anchor.model_validate_json(home.anchor.read_bytes())
    return Anchor()


def keep_anchor(desk: Desk) -> None:
    """It moves only along the same chain, so that the sign of a rewrite stays."""
    kept = kept_anchor(desk.home)
    with desk.db.read() as session:
        newest = session.exec(select(func.max(DecisionLink.sequence))).one() or 0
        if newest > kept.sequence and kept.holds(session):
            anchor = Anchor(sequence=newest, link=link_of(session.connection(), newest))
            with suppress(OSError):
                write_atomically(desk.home.anchor, anchor.model_dump_json().encode(), 0o600)
