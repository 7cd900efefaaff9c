"""What a repository promises the team, from what is known before reading it. Stars count for nothing."""

import re
from collections import Counter
from functools import cache, lru_cache

from sqlalchemy import String, cast, func, literal
from sqlmodel import Session, col, select

from skilldesk.crawler.discovery.publishers import installed_from
from skilldesk.crawler.owners import owner_in
from skilldesk.profile.team import load_team
from skilldesk.profile.wants import open_wants
from skilldesk.queue.copies.originals import source_facts
from skilldesk.shortlist.adoption import current_adoption
from skilldesk.shortlist.fit import FitKind, fit_of, obstacle_for
from skilldesk.skills.subjects import Subjects, subjects_of
from skilldesk.store.content import batches
from skilldesk.store.tables import Candidate, Source, now
from skilldesk.store.vocabulary import REFUSED_STATES, SourceResult, State
from skilldesk.text.words import telling_stems

# What each signal is worth at most. Being pushed today is worth 1.
_INSTALLED = 4
_WANTED = 3
_FIT = 2
_OWNER = 2
_BY_KIND = {FitKind.STACK: 1, FitKind.WORK: 1, FitKind.GENERAL: 0.5, FitKind.NONE: 0}
# A technology of the team's that is only mentioned; an owner who publishes something good, or a mirror.
_HINT = 0.5
_LEAST_GOOD_QUALITY = 50
# Every one of these repositories says so of itself.
_ABOUT_AGENTS = re.compile(r"(?i)\b(?:claude|coding|ai)?[- ]?(?:code|agents?|agentic|skills?|claude|codex|plugins?)\b")


class Promises:
    def __init__(self, session: Session) -> None:
        self._team = load_team(session)
        self._installed = installed_from(current_adoption(session), self._team)
        self._phrases = [telling_stems(text) for text in (*open_wants(session), *self._team.phrases)]
        # The sources that have yielded an original skill for the team's own stack or work, by id.
        self.good = _good_sources(session, [part.name for part in self._team.needs])
        self._owners = _owners(session, [*self._installed, *self.good.values()])
        self._fit = cache(self._fit_of)

    def evidence_for(self, source: Source) -> float:
        """It is 0 for a newcomer of which nothing is known."""
        points = _FIT * self._fit(source.location.partition("/")[2], source.about)
        points += _OWNER * self._owners.get(owner_in(source.location), 0)
        if strength := self._installed.get(source.location.lower()):
            points += _INSTALLED * (1 + min(1, strength)) / 2
        return points + (_WANTED if source.wanted else 0)

    def of(self, source: Source) -> float:
        if not source.pushed_at:
            return self.evidence_for(source)
        days = (now() - source.pushed_at).total_seconds() / 86_400
        return self.evidence_for(source) + 1 / (1 + max(0, days))

    def _fit_of(self, name: str, about: str) -> float:
        """Returns at most 1, and less than 0 for one that the team could not use."""
        subjects, words = _read(name, about)
        if any(2 * len(phrase & words) > len(phrase) for phrase in self._phrases):
            return 1
        if obstacle_for(subjects, self._team):
            return -_HINT
        fit = fit_of(subjects, self._team)
        is_mentioned = any(subject.name in self._team.main_technologies for subject in subjects.all)
        return max(_BY_KIND[fit.kind] * fit.weight, _HINT if is_mentioned else 0)


@lru_cache(100_000)
def _read(name: str, about: str) -> tuple[Subjects, frozenset[str]]:
    subjects = subjects_of(_ABOUT_AGENTS.sub(" ", name), _ABOUT_AGENTS.sub(" ", about), "")
    return subjects, frozenset(telling_stems(f"{name} {about}"))


def _good_sources(session: Session, subjects: list[str]) -> dict[int, str]:
    # A group of copies is named for the first that was found.
    is_first = col(Candidate.copy_group) == literal("g") + cast(col(Candidate.id), String)
    is_good = is_first & (col(Candidate.quality) >= _LEAST_GOOD_QUALITY)
    query = select(Source.id, Source.location).join(Candidate).where(Candidate.state == State.WAITING, is_good)
    found: dict[int, str] = {}
    for some in batches(subjects):
        found |= session.exec(query.where(col(Candidate.filed_under).in_(some)).distinct()).all()
    return {number: found[number] for number, facts in source_facts(session, found).items() if not facts.is_large}


def _owners(session: Session, good_repositories: list[str]) -> dict[str, float]:
    """Returns how each owner's skills have fared, from -1 to 1. Decisions outrank all else."""
    mirrors = session.exec(select(Source.location).filter_by(result=SourceResult.MIRROR))
    owners = dict.fromkeys(map(owner_in, good_repositories), _HINT) | dict.fromkeys(map(owner_in, mirrors), -_HINT)
    decided = select(Source.location, Candidate.state, func.count()).join(Candidate)
    decided = decided.where(col(Candidate.state).in_((State.ADMITTED, *REFUSED_STATES)))
    admitted = Counter[str]()
    refused = Counter[str]()
    for location, state, count in session.exec(decided.group_by(col(Source.location), col(Candidate.state))):
        (admitted if state == State.ADMITTED else refused)[owner_in(location)] += count
    for owner in admitted + refused:
        # A curator rejects more than they admit even of the best publisher.
        owners[owner] = 1 if admitted[owner] else -refused[owner] / (refused[owner] + 3)
    return owners
