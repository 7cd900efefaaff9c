"""Candidates and decisions as they are listed."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement
from sqlalchemy import select as select_columns
from sqlmodel import Session, SQLModel, col

from skilldesk.queue.scores import is_model
from skilldesk.skills.entry import Kind
from skilldesk.skills.findings import Finding
from skilldesk.store.tables import Candidate, DecisionFields, Source
from skilldesk.store.vocabulary import Standing, State


class CandidateSummary(NamedTuple):
    """The few columns that order a long queue, where whole rows would be slow."""

    id: int
    skill_id: int
    source_id: int
    digest: str
    name: str
    description: str
    path: str
    last_change: datetime | None
    first_seen: datetime
    quality: int | None
    freshness: int | None
    judged_by: str
    alarms: int
    copy_group: str
    subjects: str
    promise: int
    state: State

    @property
    def group(self) -> str:
        return self.copy_group or f"g{self.id}"


_SUMMARIES = select_columns(*(getattr(Candidate, name) for name in CandidateSummary._fields)).join(Source)


def summaries(
    session: Session, *conditions: ColumnElement[bool], blocked: bool = False, most_promising: int = 0
) -> Iterator[CandidateSummary]:
    """Stream the candidates that meet the conditions. Those from blocked sources come only if `blocked` is set."""
    query = _SUMMARIES.where(*conditions).execution_options(yield_per=2000)
    if not blocked:
        query = query.where(col(Source.standing) != Standing.BLOCKED)
    if most_promising:
        query = query.order_by(col(Candidate.promise).desc(), col(Candidate.id).desc()).limit(most_promising)
    return map(CandidateSummary._make, session.connection().execute(query))


class DecidedCopy(SQLModel):
    id: int
    state: State


class CandidateRow(SQLModel):
    id: int
    kind: Kind
    name: str
    description: str
    source: str
    path: str
    digest: str
    commit: str
    author: str
    licence: str
    last_change: datetime | None
    first_seen: datetime
    state: State
    snoozed_until: datetime | None
    findings: list[Finding]
    alarms: int
    judged_by: str
    score: int | None
    quality: int | None
    freshness: int | None
    group: str
    # What lowers its freshness today, besides its age.
    stale: list[str] = []
    # Why it is on the shortlist, and for which group.
    why: str = ""
    collection: str = ""
    # In the whole queue, a copy that has been decided.
    copy_of: DecidedCopy | None = None
    # In a search, how many copies and translations it stands for.
    folded: int = 0

    @property
    def is_by_model(self) -> bool:
        return is_model(self.judged_by)


class DecisionRow(DecisionFields):
    """A decision without the before and after of what it changed."""
