"""Counts of the requests that a waiting candidate would have served."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from skilldesk.store.database import Database
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, MissedRequest, Source, now
from skilldesk.store.vocabulary import Standing, State
from skilldesk.text.display import counted

_KEPT = timedelta(days=90)


@dataclass(frozen=True)
class WouldServe:
    id: int
    name: str
    requests: int

    @property
    def in_words(self) -> str:
        return f"It would have served {counted(self.requests, 'request')} that got no entry."


def count_missed(db: Database, candidate_id: int) -> None:
    with db.write() as session:
        session.exec(delete(MissedRequest).where(col(MissedRequest.at) < now() - _KEPT))
        if candidate := session.get(Candidate, candidate_id):
            session.add(MissedRequest(skill_id=candidate.skill_id))
            queue_changed(session)


def would_serve(session: Session) -> list[WouldServe]:
    """List the waiting candidates that would have served requests, those with the most first."""
    # With the state in the WHERE clause, SQLite goes through every waiting candidate.
    requests = func.count().filter(col(Candidate.state) == State.WAITING)
    rows = session.exec(
        select(Candidate.id, Candidate.name, requests)
        .select_from(MissedRequest)
        .join(Candidate, col(Candidate.skill_id) == MissedRequest.skill_id)
        .join_from(Candidate, Source)
        .where(col(Candidate.skill_id).in_(select(MissedRequest.skill_id)))
        .where(Source.standing != Standing.BLOCKED, MissedRequest.at >= now() - _KEPT)
        .group_by(col(Candidate.id))
        .having(requests > 0)
        .order_by(requests.desc(), col(Candidate.id))
    )
    return [WouldServe(*row) for row in rows]
