"""The queue as rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_
from sqlmodel import col, select

from skilldesk.queue.changes import wake_snoozed
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.rows import CandidateRow, DecidedCopy
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Source
from skilldesk.store.vocabulary import SourceKind, Standing, State

_DECIDED = (State.ADMITTED, State.REJECTED, State.REVOKED)


@dataclass(frozen=True)
class Filter:
    text: str = ""
    states: Collection[State] = ()
    alarms_only: bool = False
    most_quality: int = 100

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        for word in self.text.replace("\0", " ").split()[:10]:
            columns = (Candidate.name, Candidate.description, Candidate.path, Source.location)
            yield or_(*(col(column).icontains(word, autoescape=True) for column in columns))
        if self.states:
            yield col(Candidate.state).in_(self.states)
        if self.alarms_only:
            yield col(Candidate.alarms) > 0
        if self.most_quality < 100:
            yield col(Candidate.quality) <= self.most_quality


def row_of(candidate: Candidate, source: str, today: FreshnessFacts, why: str = "") -> CandidateRow:
    is_judged = bool(candidate.judged_by)
    derived = {
        "source": source,
        "why": why,
        "score": today.score(candidate),
        "quality": candidate.quality if is_judged else None,
        "freshness": today.freshness(candidate) if is_judged else None,
        "stale": [fact.reason for fact in today.staleness(candidate)],
        "group": candidate.copy_group or f"g{candidate.id}",
    }
    return CandidateRow.model_validate(candidate, update=derived)


def rows_of(db: Database, chosen: Sequence[tuple[int, str]]) -> list[CandidateRow]:
    """For ids, each with why it was chosen."""
    with db.read() as session:
        today = FreshnessFacts(session)
        found = ((session.get_one(Candidate, number), why) for number, why in chosen)
        return [row_of(row, session.get_one(Source, row.source_id).location, today, why) for row, why in found]


def search(db: Database, wanted: Filter, page: int = 0, size: int | None = None) -> tuple[list[CandidateRow], int]:
    """One page of the matching candidates, and how many match. Pages are best first; the whole is in id order."""
    wake_snoozed(db)
    conditions = list(wanted.conditions())
    order = [func.coalesce(Candidate.quality, 0).desc()] if size else []
    query = select(Candidate, Source.location).join(Source).where(*conditions).order_by(*order, col(Candidate.id))
    with db.read() as session:
        total = session.exec(select(func.count()).select_from(Candidate).join(Source).where(*conditions)).one()
        today = FreshnessFacts(session)
        rows = [row_of(*row, today) for row in session.exec(query.limit(size).offset(page * (size or 0)))]
        decided = select(Candidate.copy_group, Candidate.id, Candidate.state).where(col(Candidate.state).in_(_DECIDED))
        by_group = {group: DecidedCopy(id=number, state=State(state)) for group, number, state in session.exec(decided)}
    for row in rows:
        row.copy_of = None if row.state in _DECIDED else by_group.get(row.group)
    return rows, total


def funnel(db: Database) -> dict[str, int]:
    with db.read() as session:
        candidates = select(func.count()).select_from(Candidate).join(Source).where(Source.kind != SourceKind.IMPORT)
        reviewed = select(Decision.sequence).where(Decision.candidate_id == Candidate.id).exists()
        groups = (
            select(func.count(col(Candidate.copy_group).distinct()))
            .join(Source)
            .where(Source.kind != SourceKind.IMPORT)
        )
        return {
            "Found": session.exec(candidates).one(),
            "Judged": session.exec(candidates.where(Candidate.judged_by != "")).one(),
            "Distinct": session.exec(groups).one(),
            "Reviewed": session.exec(candidates.where(reviewed)).one(),
            "Admitted": session.exec(candidates.where(Candidate.state == State.ADMITTED)).one(),
        }


def waiting_count(db: Database) -> int:
    with db.read() as session:
        waiting = select(func.count()).where(Candidate.state == State.WAITING)
        blocked = col(Candidate.source_id).in_(select(Source.id).where(Source.standing == Standing.BLOCKED))
        return session.exec(waiting).one() - session.exec(waiting.where(blocked)).one()
