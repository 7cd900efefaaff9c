"""Each part of the profile, with what the register has for it and what waits."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.profile.team import load_team
from skilldesk.queue.originals import members_of
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.queue.subjects import Subjects
from skilldesk.search.matching import Matcher
from skilldesk.shortlist.appraisal import IS_READY, Appraiser
from skilldesk.shortlist.fit import Relevance
from skilldesk.stack.topics import topics, with_implied
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, Source
from skilldesk.store.vocabulary import Standing, State


@dataclass(frozen=True)
class PartCoverage:
    name: str
    versions: list[str]
    # The projects that use it, or "what you said".
    where: str
    admitted: list[str]
    # Groups of copies count once.
    waiting: int

    @property
    def status(self) -> str:
        return "admitted" if self.admitted else "waiting" if self.waiting else "missing"


@lru_cache(50_000)
def covered_by(stored_subjects: str) -> frozenset[str]:
    """An SEO skill is one for marketing, but a Django skill is not one for Python."""
    subjects = Subjects.from_stored(stored_subjects)
    return frozenset([*subjects.main(technologies=True), *with_implied(subjects.main(technologies=False))])


def covering(rows: Iterable[CandidateSummary]) -> Counter[str]:
    return Counter(name for row in rows for name in covered_by(row.subjects))


def register_rows(session: Session) -> list[CandidateSummary]:
    """The admitted candidates, each under its entry's name."""
    names = dict(session.exec(select(Entry.candidate_id, Entry.name)).all())
    rows = summaries(session, col(Candidate.state) == State.ADMITTED, blocked=True)
    return [row._replace(name=names[row.id]) for row in rows if row.id in names]


def gaps(session: Session) -> list[str]:
    """What the register has nothing for. Only names from the packaged list, since they are sent out in searches."""
    needs = [part.name for part in load_team(session).needs if part.name in topics()]
    covered = covering(register_rows(session)) if needs else Counter()
    return [name for name in needs if not covered[name]]


def coverage(desk: Desk) -> list[PartCoverage]:
    with desk.db.read() as session:
        appraiser, register = Appraiser(session), register_rows(session)
        team, waiting = appraiser.stated, Counter[str]()
        if not team.needs:
            return []
        admitted = {
            part.name: [row.name for row in register if part.name in covered_by(row.subjects)] for part in team.needs
        }
        is_new = col(Candidate.copy_group).not_in(select(Candidate.copy_group).where(Candidate.state == State.ADMITTED))
        one_each = (
            select(func.min(Candidate.subjects))
            .join(Source)
            .where(*IS_READY, is_new, Source.standing != Standing.BLOCKED)
            .group_by(Candidate.copy_group)
        )
        for subjects, count in Counter(session.exec(one_each.execution_options(yield_per=5000))).items():
            if appraiser.fit(subjects).bearing == Relevance.OWN:
                waiting.update(dict.fromkeys(covered_by(subjects), count))
        for phrase in team.phrases:
            groups = members_of(session, Matcher.open(desk, session).meeting(phrase), team.language)
            admitted[phrase] = [row.name for row in register if row.group in groups]
            states = ({row.state for row in rows} for rows in groups.values())
            waiting[phrase] = sum(State.WAITING in own and State.ADMITTED not in own for own in states)
    return [
        PartCoverage(part.name, team.versions_of(part.name), part.where, admitted[part.name], waiting[part.name])
        for part in team.needs
    ]
