"""What has gone out of date around a skill. It is applied when a score is shown, and is never part of a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sqlmodel import Session, col, select

from skilldesk.profile.team import load_team
from skilldesk.queue.rows import CandidateSummary
from skilldesk.queue.scores import freshness_today, overall
from skilldesk.queue.target_versions import versions_in
from skilldesk.stack.releases import end_of_life
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Candidate, Entry, Source, now
from skilldesk.text.versions import release_in, version_fits

# The share of its freshness that a skill keeps.
_ARCHIVED = 0.5
_ENDED = 0.6
_BEHIND_THE_TEAM = 0.7
_STALE_AFTER_DAYS = 365
_MARKER = "told of stale entries"
Scored = Candidate | CandidateSummary


class Staleness(NamedTuple):
    reason: str
    # What it leaves of the freshness.
    factor: float


class FreshnessFacts:
    """Today's facts, loaded once to score any number of candidates."""

    def __init__(self, session: Session) -> None:
        self.team = load_team(session)
        self._today = now().date()
        self._archived = set(session.exec(select(Source.id).where(col(Source.archived))))
        self._of_versions = lru_cache(5000)(lambda acts_on: tuple(self._outdated_versions(acts_on)))

    def staleness(self, candidate: Scored) -> list[Staleness]:
        facts = self._of_versions(candidate.acts_on)
        if candidate.source_id in self._archived:
            return [Staleness("Its repository is archived.", _ARCHIVED), *facts]
        return list(facts)

    def freshness(self, candidate: Scored) -> int:
        """Only the worst fact counts, since one old Dockerfile gives several."""
        worst = min((fact.factor for fact in self.staleness(candidate)), default=1)
        return round(worst * freshness_today(candidate.freshness or 0, candidate.last_change))

    def merit(self, candidate: Scored) -> int:
        """Returns what orders the queue. Unlike the score, it keeps the local estimate when a model gave no verdict."""
        return overall(candidate.quality or 0, self.freshness(candidate))

    def score(self, candidate: Scored) -> int | None:
        return self.merit(candidate) if candidate.judged_by else None

    def _outdated_versions(self, acts_on: str) -> Iterator[Staleness]:
        for technology, versions in versions_in(acts_on).items():
            used = self.team.versions_of(technology)
            # A skill for the version that the team is on suits it, however old that is.
            if any(version.endswith("+") for version in versions) or any(version_fits(versions, own) for own in used):
                continue
            newest = versions[-1]
            end = end_of_life(technology, newest)
            if end and end <= self._today:
                yield Staleness(f"It acts on {technology} {newest}, whose support ended on {end}.", _ENDED)
            elif used and release_in(newest)[:1] < min(map(release_in, used))[:1]:
                yield Staleness(f"It acts on {technology} {newest}, and you use {', '.join(used)}.", _BEHIND_THE_TEAM)


@dataclass(frozen=True)
class StaleEntry:
    entry: str
    reasons: list[str]

    @property
    def notice(self) -> str:
        return f"{self.entry} has gone stale. {' '.join(self.reasons)}"


def stale_entries(session: Session) -> list[StaleEntry]:
    facts = FreshnessFacts(session)
    entries = select(Entry.name, Candidate).join(Candidate, col(Candidate.id) == Entry.candidate_id)
    stale = []
    for name, candidate in session.exec(entries):
        reasons = [fact.reason for fact in facts.staleness(candidate)]
        changed = candidate.last_change
        if changed and (now() - changed).days > _STALE_AFTER_DAYS:
            reasons.append(f"Its last change of substance was on {changed:%Y-%m-%d}.")
        if reasons:
            stale.append(StaleEntry(name, reasons))
    return sorted(stale, key=lambda row: row.entry)


@dataclass(frozen=True)
class _Reported:
    reasons: dict[str, list[str]] = field(default_factory=dict)


def newly_stale(db: Database) -> list[StaleEntry]:
    """Returns each stale entry once, and again when it has a new reason."""
    with db.read() as session:
        stale = stale_entries(session)
        reported = marker(session, _MARKER, _Reported).reasons
    current = {row.entry: row.reasons for row in stale}
    if current != reported:
        with db.write() as session:
            set_marker(session, _MARKER, _Reported(current))
    return [row for row in stale if not set(row.reasons).issubset(reported.get(row.entry, ()))]
