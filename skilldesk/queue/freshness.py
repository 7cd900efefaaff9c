"""What has gone out of date around a skill. It is applied when a score is shown, and is never part of a verdict."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sqlmodel import Session, col, select

from skilldesk.profile.team import load_team
from skilldesk.queue.rows import CandidateSummary
from skilldesk.queue.scores import freshness_today, is_model, overall
from skilldesk.skills.subjects import Subject, Subjects
from skilldesk.stack.releases import end_of_life
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Candidate, Entry, Source, now
from skilldesk.text.versions import compare_with, release_in, version_fits

# The share of its freshness that a skill keeps.
_ARCHIVED = 0.5
_ENDED = 0.6
_OTHER_VERSION = 0.7
_STALE_AFTER_DAYS = 365
_MARKER = "told of stale entries"
Scored = Candidate | CandidateSummary


class Staleness(NamedTuple):
    reason: str
    # What it leaves of the freshness.
    factor: float
    # False where it is the team that is behind.
    is_ageing: bool = True


class FreshnessFacts:
    """Today's facts, loaded once to score any number of candidates."""

    def __init__(self, session: Session) -> None:
        self.team = load_team(session)
        self._today = now().date()
        self._archived = set(session.exec(select(Source.id).where(col(Source.archived))))
        self._of_versions = lru_cache(50_000)(self._read_versions)

    def staleness(self, candidate: Scored) -> list[Staleness]:
        facts = self._of_versions(candidate.subjects)
        if candidate.source_id in self._archived:
            return [Staleness("Its repository is archived.", _ARCHIVED), *facts]
        return list(facts)

    def freshness(self, candidate: Scored) -> int:
        """Only the worst fact counts, since an old stack gives several."""
        worst = min((fact.factor for fact in self.staleness(candidate)), default=1)
        return round(worst * freshness_today(candidate.freshness or 0, candidate.last_change))

    def merit(self, candidate: Scored) -> int:
        """Returns what orders the queue. Unlike the score, it keeps the local estimate when a model gave no verdict."""
        return overall(candidate.quality or 0, self.freshness(candidate))

    def score(self, candidate: Scored) -> int | None:
        return self.merit(candidate) if candidate.judged_by else None

    def model_score(self, candidate: Scored) -> int | None:
        return self.merit(candidate) if is_model(candidate.judged_by) else None

    def _read_versions(self, subjects: str) -> tuple[Staleness, ...]:
        products = [product for product in Subjects.from_stored(subjects).all if product.versions]
        return tuple(filter(None, map(self._about_version, products)))

    def _about_version(self, product: Subject) -> Staleness | None:
        used = self.team.versions_of(product.name)
        # A skill for the version that the team is on suits it, however old that is.
        if any(version_fits(product.versions, own) for own in used):
            return None
        is_for = f"It is for {product.name} {' and '.join(product.versions)}"
        newest = max((version.rpartition("-")[2] for version in product.versions), key=release_in)
        is_open_ended = any(version.endswith("+") for version in product.versions)
        end = None if is_open_ended else end_of_life(product.name, newest)
        if end and end <= self._today:
            return Staleness(f"{is_for}, whose support ended on {end}.", _ENDED)
        # Most of a skill holds from one minor version to the next.
        majors = [own.partition(".")[0] for own in used]
        places = {compare_with(version, major) for version in product.versions for major in majors}
        if not places or 0 in places:
            return None
        return Staleness(f"{is_for}, and you use {', '.join(used)}.", _OTHER_VERSION, is_ageing=places == {1})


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
        reasons = [fact.reason for fact in facts.staleness(candidate) if fact.is_ageing]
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
