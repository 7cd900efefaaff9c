"""Listing, filtering and counting the candidates."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_
from sqlmodel import Session, col, select

from skilldesk.queue.changes import wake_snoozed
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.rows import CandidateRow, DecidedCopy
from skilldesk.queue.scores import LOCAL
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Source
from skilldesk.store.vocabulary import Standing, State
from skilldesk.text.display import storable

_DECIDED = (State.ADMITTED, State.REJECTED, State.REVOKED, State.SNOOZED)
_MOST_WORDS = 10
_COUNT = select(func.count()).select_from(Candidate).join(Source)
_BLOCKED = select(col(Source.id)).where(Source.standing == Standing.BLOCKED).correlate(None)
_IS_CURRENT = col(Candidate.state) != State.SUPERSEDED


@dataclass(frozen=True)
class Filter:
    text: str = ""
    states: Collection[State] = ()
    alarms_only: bool = False
    most_quality: int = 100
    # With no states, a source's candidates are all but the superseded ones.
    sources: Collection[int] = ()

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        for word in self.text.replace("\0", " ").split()[:_MOST_WORDS]:
            columns = (Candidate.name, Candidate.description, Candidate.path, Source.location)
            yield or_(*(col(column).icontains(word, autoescape=True) for column in columns))
        if self.states:
            yield col(Candidate.state).in_(self.states)
        if set(self.states) == {State.WAITING}:
            yield col(Candidate.source_id).not_in(_BLOCKED)
        if self.sources:
            yield col(Candidate.source_id).in_(self.sources)
        if self.sources and not self.states:
            yield _IS_CURRENT
        if self.alarms_only:
            yield col(Candidate.alarms) > 0
        if self.most_quality < 100:
            yield col(Candidate.quality) <= self.most_quality


def row_of(candidate: Candidate, source: str, facts: FreshnessFacts, why: str = "") -> CandidateRow:
    derived = {
        "source": source,
        "why": why,
        "score": facts.score(candidate),
        "quality": candidate.quality if candidate.judged_by else None,
        "freshness": facts.freshness(candidate) if candidate.judged_by else None,
        "stale": [fact.reason for fact in facts.staleness(candidate)],
        "group": candidate.copy_group or f"g{candidate.id}",
    }
    return CandidateRow.model_validate(candidate, update=derived)


def rows_of(db: Database, chosen: Sequence[tuple[int, str]]) -> list[CandidateRow]:
    """`chosen` has each candidate's id, and why it was chosen."""
    rows = []
    with db.read() as session:
        facts = FreshnessFacts(session)
        for number, why in chosen:
            candidate = session.get_one(Candidate, number)
            rows.append(row_of(candidate, session.get_one(Source, candidate.source_id).location, facts, why))
    return rows


def search(db: Database, wanted: Filter, page: int = 0, size: int | None = None) -> tuple[list[CandidateRow], int]:
    """Return one page of the matching candidates, and how many match. With no size, all come, by id.

    A page has those that a model has judged first, and each kind from the best.
    """
    wake_snoozed(db)
    query = select(Candidate, Source.location).join(Source).where(*wanted.conditions())
    with db.read() as session:
        total = session.exec(_COUNT.where(*wanted.conditions())).one()
        if size:
            is_unread = col(Candidate.judged_by).in_(("", LOCAL))
            query = query.order_by(is_unread, func.coalesce(Candidate.quality, 0).desc())
            query = query.limit(size).offset(page * size)
        facts = FreshnessFacts(session)
        rows = [row_of(*row, facts) for row in session.exec(query.order_by(col(Candidate.id)))]
        mark_decided_copies(session, rows)
    return rows, total


def mark_decided_copies(session: Session, rows: Iterable[CandidateRow]) -> None:
    decided = select(Candidate.copy_group, Candidate.id, Candidate.state).where(col(Candidate.state).in_(_DECIDED))
    by_group = {group: DecidedCopy(id=number, state=State(state)) for group, number, state in session.exec(decided)}
    for row in rows:
        if row.state not in _DECIDED:
            row.copy_of = by_group.get(row.group)


def counts_by_source(db: Database) -> dict[int, int]:
    """Count what a filter for each source would list."""
    counts = select(Candidate.source_id, func.count()).where(_IS_CURRENT).group_by(col(Candidate.source_id))
    with db.read() as session:
        return dict(session.exec(counts).all())


def sources_named(db: Database, text: str) -> list[int]:
    """Find the sources that a search for OWNER/NAME means, on any host."""
    name = storable(text).strip().strip("/").lower().removesuffix(".git")
    location = func.lower(Source.location)
    endings = (location.endswith(f"/{name}{ending}", autoescape=True) for ending in ("", ".git"))
    named = select(Source.id).where(or_(location == name, location.startswith(f"{name}#", autoescape=True), *endings))
    with db.read() as session:
        return list(session.exec(named)) if "/" in name else []


def waiting_count(db: Database) -> int:
    """Count what waits, except from blocked sources. Two counts by index are quicker than one with a join."""
    with db.read() as session:
        waiting = select(func.count()).where(Candidate.state == State.WAITING)
        blocked = col(Candidate.source_id).in_(_BLOCKED)
        return session.exec(waiting).one() - session.exec(waiting.where(blocked)).one()
