"""Which of a group of copies is likely to be the original."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from skilldesk.queue.copies.grouping import is_fixture
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.skills.subjects import Subjects, repository_in
from skilldesk.store.content import batches
from skilldesk.store.tables import Candidate, Skill, Source, SourceName
from skilldesk.store.vocabulary import Standing
from skilldesk.text.language import ENGLISH

# Collections of more skills than this are mostly re-hosted.
_LARGE = 200


class SourceFacts(NamedTuple):
    is_watched: bool
    is_large: bool


def source_facts(session: Session, ids: Collection[int]) -> dict[int, SourceFacts]:
    # This stops at the limit, where a count would read all of a large source.
    one_too_many = select(Skill.id).where(Skill.source_id == Source.id).offset(_LARGE).limit(1).scalar_subquery()
    query = select(Source.id, Source.standing, one_too_many)
    return {
        number: SourceFacts(standing == Standing.WATCHED, bool(is_large))
        for some in batches(list(ids))
        for number, standing, is_large in session.exec(query.where(col(Source.id).in_(some)))
    }


def repository_names(session: Session, ids: Collection[int]) -> dict[int, set[str]]:
    """Returns each OWNER/NAME that a lock file could know each source by. One that took another's name has none."""
    names = defaultdict[int, set[str]](set)
    query = select(Source.id, Source.location, SourceName.name).outerjoin(SourceName).where(~col(Source.took_name))
    for some in batches(list(ids)):
        for number, location, earlier in session.exec(query.where(col(Source.id).in_(some))):
            names[number] |= {repository_in(location), repository_in(earlier or location)}
    return names


def originality(
    candidate: Candidate | CandidateSummary, sources: Mapping[int, SourceFacts], language: str = ENGLISH
) -> tuple[int | date, ...]:
    """Returns a key that sorts first the copy to read: one in the team's language, or else the likely original."""
    source = sources[candidate.source_id]
    subjects = Subjects.from_stored(candidate.subjects)
    return (
        is_fixture(candidate.path),
        subjects.language != language,
        subjects.language != ENGLISH,
        not subjects.made,
        not source.is_watched,
        source.is_large,
        # Dot folders hold what an installer put there.
        "/." in f"/{candidate.path}",
        (candidate.last_change or datetime.max.replace(tzinfo=UTC)).date(),
        candidate.path.count("/"),
        candidate.id,
    )


def members_of(
    session: Session, rows: Collection[CandidateSummary], language: str, *conditions: ColumnElement[bool]
) -> dict[str, list[CandidateSummary]]:
    """Returns the members of each row's group that meet the conditions, starting with the one to read."""
    members = defaultdict(list)
    grouped = [col(Candidate.copy_group).in_(some) for some in batches(list({r.copy_group for r in rows} - {""}))]
    alone = [col(Candidate.id).in_(some) for some in batches([row.id for row in rows if not row.copy_group])]
    for among in (*grouped, *alone):
        for row in summaries(session, among, *conditions):
            members[row.group].append(row)
    copied = [group for group in members.values() if len(group) > 1]
    sources = source_facts(session, {row.source_id for group in copied for row in group})
    for group in copied:
        group.sort(key=lambda row: originality(row, sources, language))
    return dict(members)
