"""What has gone out of date around a skill. It is applied when a score is shown, and is never part of a verdict."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sqlmodel import Session, col, select

from skilldesk.profile.team import load_team
from skilldesk.queue.rows import CandidateSummary
from skilldesk.queue.scores import freshness_today, overall
from skilldesk.queue.target_versions import versions_in
from skilldesk.stack.mentions import version_fits, version_numbers
from skilldesk.stack.releases import end_of_life
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Candidate, Entry, Source, now

_ARCHIVED, _ENDED, _BEHIND_THE_TEAM, _STALE_AFTER_DAYS = 0.5, 0.6, 0.7, 365
_MARKER = "told of stale entries"
Scored = Candidate | CandidateSummary


class Staleness(NamedTuple):
    reason: str
    # What it leaves of the freshness.
    factor: float


class FreshnessFacts:
    """Today's facts, loaded once to score any number of candidates."""

    def __init__(self, session: Session) -> None:
        self.team, self._today = load_team(session), now().date()
        self._archived = set(session.exec(select(Source.id).where(col(Source.archived))))
        self._of_versions = lru_cache(5000)(self._read_versions)

    def staleness(self, candidate: Scored) -> list[Staleness]:
        is_archived = candidate.source_id in self._archived
        archived = [Staleness("Its repository is archived.", _ARCHIVED)] if is_archived else []
        return [*archived, *self._of_versions(candidate.acts_on)]

    def freshness(self, candidate: Scored) -> int:
        """Only the worst fact counts, since one old Dockerfile gives several."""
        worst = min((fact.factor for fact in self.staleness(candidate)), default=1)
        return round(worst * freshness_today(candidate.freshness or 0, candidate.last_change))

    def merit(self, candidate: Scored) -> int:
        """What orders the queue. Unlike the score, it keeps the local estimate when a model gave no verdict."""
        return overall(candidate.quality or 0, self.freshness(candidate))

    def score(self, candidate: Scored) -> int | None:
        return self.merit(candidate) if candidate.judged_by else None

    def _read_versions(self, stored: str) -> list[Staleness]:
        return [fact for name, versions in versions_in(stored).items() if (fact := self._of(name, versions))]

    def _of(self, technology: str, versions: tuple[str, ...]) -> Staleness | None:
        """A skill for the version that the team is on suits it, however old that is."""
        used, newest = self.team.versions_of(technology), versions[-1]
        if any(version.endswith("+") for version in versions) or any(version_fits(versions, own) for own in used):
            return None
        if (end := end_of_life(technology, newest)) and end <= self._today:
            return Staleness(f"It acts on {technology} {newest}, whose support ended on {end}.", _ENDED)
        if used and all(version_numbers(newest)[0] < version_numbers(own)[0] for own in used if version_numbers(own)):
            return Staleness(f"It acts on {technology} {newest}, and you use {', '.join(used)}.", _BEHIND_THE_TEAM)
        return None


def circumstances_of(db: Database) -> FreshnessFacts:
    with db.read() as session:
        return FreshnessFacts(session)


@dataclass(frozen=True)
class StaleEntry:
    entry: str
    reasons: list[str]

    @property
    def notice(self) -> str:
        return f"{self.entry} has gone stale. {' '.join(self.reasons)}"


def stale_entries(session: Session) -> list[StaleEntry]:
    today = FreshnessFacts(session)
    rows = session.exec(select(Entry.name, Candidate).join(Candidate, col(Candidate.id) == Entry.candidate_id))
    found = (StaleEntry(name, _reasons(today, candidate)) for name, candidate in rows)
    return sorted((entry for entry in found if entry.reasons), key=lambda entry: entry.entry)


def _reasons(today: FreshnessFacts, candidate: Candidate) -> list[str]:
    reasons, changed = [fact.reason for fact in today.staleness(candidate)], candidate.last_change
    if changed and (now() - changed).days > _STALE_AFTER_DAYS:
        reasons.append(f"Its last change of substance was on {changed:%Y-%m-%d}.")
    return reasons


@dataclass(frozen=True)
class _Told:
    reasons: dict[str, list[str]] = field(default_factory=dict)


def newly_stale(db: Database) -> list[StaleEntry]:
    """Each is given once, and again when it has a new reason."""
    with db.read() as session:
        stale, told = stale_entries(session), marker(session, _MARKER, _Told)
    if (current := _Told({row.entry: row.reasons for row in stale})) != told:
        with db.write() as session:
            set_marker(session, _MARKER, current)
    return [row for row in stale if not set(row.reasons) <= set(told.reasons.get(row.entry, ()))]
