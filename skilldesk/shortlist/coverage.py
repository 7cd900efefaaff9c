"""Each part of the profile, with what the register has for it and what waits."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from sqlmodel import Session, col, select

from skilldesk.profile.stored import load_profile
from skilldesk.profile.team import MAIN_SHARE, Team, load_team
from skilldesk.queue.in_use import skills_in_use
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.search.matching import Matcher
from skilldesk.shortlist.contenders import IS_READY, Waiting
from skilldesk.shortlist.fit import obstacle_for
from skilldesk.shortlist.lessons import lessons_of
from skilldesk.skills.subjects import Subjects
from skilldesk.stack.topics import topics, with_implied
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry
from skilldesk.store.vocabulary import State


@dataclass(frozen=True)
class PartCoverage:
    name: str
    versions: list[str]
    # The projects that use it, or "what you said".
    where: str
    # Of the team's code.
    share: float
    admitted: list[str]
    # Groups of copies count once.
    waiting: int

    @property
    def status(self) -> str:
        if self.admitted:
            return "admitted"
        return "waiting" if self.waiting else "missing"

    @property
    def origin(self) -> str:
        if self.share >= MAIN_SHARE:
            return self.where
        return f"{self.where} ({max(self.share, 0.01):.0%} of the code)"


@dataclass(frozen=True)
class InstalledCoverage:
    # Of its candidate, if its source has been crawled.
    id: int | None
    name: str
    source: str
    projects: list[str]
    status: str


def installed_coverage(desk: Desk) -> list[InstalledCoverage]:
    with desk.db.read() as session:
        return [
            InstalledCoverage(
                one.candidate.id if one.candidate else None, one.name, one.source, one.projects, one.status
            )
            for one in skills_in_use(session, load_profile(session).projects)
        ]


@lru_cache(50_000)
def covered_by(stored_subjects: str) -> frozenset[str]:
    """Returns the parts that a skill serves. An SEO skill serves marketing, but a Django skill not Python."""
    subjects = Subjects.from_stored(stored_subjects)
    return frozenset([*subjects.main(technologies=True), *with_implied(subjects.main(technologies=False))])


def covering(rows: Iterable[CandidateSummary]) -> Counter[str]:
    return Counter(name for row in rows for name in covered_by(row.subjects))


def register_rows(session: Session) -> list[CandidateSummary]:
    """Returns the admitted candidates, each under its entry's name."""
    names = dict(session.exec(select(Entry.candidate_id, Entry.name)).all())
    rows = summaries(session, col(Candidate.state) == State.ADMITTED, blocked=True)
    return [row._replace(name=names[row.id]) for row in rows if row.id in names]


def gaps(session: Session) -> list[str]:
    """Returns what the register has nothing for, but only by packaged names, since they are sent out in searches."""
    needs = [part.name for part in load_team(session).needs if part.name in topics() and not part.is_minor]
    covered = covering(register_rows(session)) if needs else Counter()
    return [name for name in needs if not covered[name]]


def coverage(desk: Desk) -> list[PartCoverage]:
    with desk.db.read() as session:
        team = load_team(session)
        if not team.needs:
            return []
        register = register_rows(session)
        queue = Waiting(session, lessons_of(session, team).mere_copies)
        waiting = waiting_for(desk, session, team, queue, [part.name for part in team.needs])
        parts = []
        for part in sorted(team.needs, key=lambda part: -part.weight):
            name = part.name
            if name in topics():
                admitted = [row.name for row in register if name in covered_by(row.subjects)]
            else:
                groups = {row.group for row in Matcher.open(desk, session).meeting(name)}
                admitted = [row.name for row in register if row.group in groups]
            where = ", ".join(part.places)
            parts.append(PartCoverage(name, part.versions, where, round(part.share, 3), admitted, len(waiting[name])))
    return parts


def waiting_for(
    desk: Desk, session: Session, team: Team, queue: Waiting, names: Collection[str]
) -> dict[str, list[int]]:
    """Returns, for each part, one candidate of each open group of copies that suits it. The likeliest lead."""
    groups: dict[str, dict[str, tuple[int, int]]] = {name: {} for name in names}
    phrases = groups.keys() - topics().keys()
    met = {name: {row.group for row in Matcher.open(desk, session).meeting(name)} for name in phrases}

    @cache
    def parts_of(subjects: str) -> set[str]:
        parts = (groups.keys() - phrases) & covered_by(subjects)
        return set() if not parts or obstacle_for(Subjects.from_stored(subjects), team) else parts

    for row in filter(queue.is_open, summaries(session, *IS_READY)):
        place = (-row.promise, row.id)
        for name in (*parts_of(row.subjects), *(phrase for phrase in phrases if row.group in met[phrase])):
            groups[name][row.group] = min(place, groups[name].get(row.group, place))
    return {name: [number for _, number in sorted(places.values())] for name, places in groups.items()}
