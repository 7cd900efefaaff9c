"""What one waiting candidate is worth to this team: its fit, then its quality, then its origin."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from sqlmodel import Session, col, select

from skilldesk.queue.copies.grouping import is_fixture
from skilldesk.queue.copies.originals import owner_in
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.missed import would_serve
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.queue.scores import LOCAL, is_model
from skilldesk.queue.subjects import Subjects
from skilldesk.queue.trial_results import latest_conclusions
from skilldesk.shortlist.fit import Fit, Relevance, fit_of
from skilldesk.shortlist.lessons import lessons_of
from skilldesk.store.tables import Candidate, Entry, Source, Verdict
from skilldesk.store.vocabulary import Conclusion, State
from skilldesk.text.display import counted
from skilldesk.text.language import ENGLISH, NAMES

IS_READY = (col(Candidate.state) == State.WAITING, col(Candidate.rules) != "")
_QUALITY = 0.5
_MIDDLING = 50
_MAKER, _LEARNT_SOURCE, _ALARMED, _COPY_OF_DECIDED, _FIXTURE = 10, 30, -30, -60, -500
# For each request that it would have served, and at most.
_MISSED, _MOST_FOR_MISSED = 40, 160
_IN_TEAMS_LANGUAGE, _IN_ANOTHER_LANGUAGE = 10, -55
_TRIED = {Conclusion.HELPS: 20, Conclusion.HARMS: -40}


@dataclass
class Appraised:
    row: CandidateSummary
    fit: Fit
    # The points for all but its fit, and what "Why it is here" says of them.
    points: float
    notes: list[str] = field(default_factory=list)

    @property
    def worth(self) -> float:
        return self.fit.points + self.points

    def adjust(self, points: float, note: str) -> None:
        self.points += points
        self.notes.append(note)


class Appraiser:
    """Holds what is known of the team and its past decisions, to weigh any number of candidates against."""

    def __init__(self, session: Session) -> None:
        self.session, self.today = session, FreshnessFacts(session)
        self.stated = self.today.team
        self.lessons = lessons_of(session, self.stated)
        self.team = self.lessons.added_to(self.stated)
        self.fit = lru_cache(50_000)(lambda stored: fit_of(Subjects.from_stored(stored), self.team, self.lessons))
        self._owner = lru_cache(50_000)(self._read_owner)
        is_decided = col(Candidate.state).in_((State.ADMITTED, State.REJECTED, State.REVOKED, State.SNOOZED))
        columns = (Candidate.digest, Candidate.copy_group, Candidate.state, Candidate.skill_id)
        decided = session.exec(select(*columns).where(is_decided)).all()
        self._decided_digests = {digest for digest, *_ in decided}
        self._decided_groups = {group: (state, skill) for _, group, state, skill in decided if state != State.SNOOZED}
        self._admitted_skills = set(session.exec(select(Entry.skill_id)))
        self._missed = {row.id: row for row in would_serve(session)}
        self._tried = latest_conclusions(session)
        by_model = select(Verdict.id).where(Verdict.model != LOCAL, Verdict.failure == "")
        self.has_verdicts = session.exec(by_model.limit(1)).first() is not None

    def is_open(self, row: CandidateSummary) -> bool:
        """Not the very bytes of something decided, nor an update, which is listed anyway."""
        return row.digest not in self._decided_digests and row.skill_id not in self._admitted_skills

    def waiting(self) -> Iterator[Appraised]:
        """One at a time, so that memory does not grow with the queue."""
        return (self.appraise(row) for row in summaries(self.session, *IS_READY) if self.is_open(row))

    def appraise(self, row: CandidateSummary, fit: Fit | None = None) -> Appraised:
        """It runs on all that waits, so whatever it needs is loaded beforehand."""
        points = _QUALITY * self._merit(row) + _ALARMED * bool(row.alarms)
        found = Appraised(row, fit or self.fit(row.subjects), points)
        if (language := row.subjects[:2] or ENGLISH) != ENGLISH:
            points = _IN_TEAMS_LANGUAGE if language == self.team.language else _IN_ANOTHER_LANGUAGE
            found.adjust(points, f"It is in {NAMES[language]}.")
        is_own = found.fit.relevance == Relevance.OWN
        if is_own and (made := Subjects.from_stored(row.subjects).made_by(self._owner(row.source_id))):
            found.adjust(_MAKER, f"It comes from the maker of {made[0]}.")
        if (faults := self.lessons.rejected[row.source_id]) and (leaning := self.lessons.leaning(row.source_id)) < 0:
            found.adjust(_LEARNT_SOURCE * leaning, f"You found fault with {counted(faults, 'skill')} from its source.")
        if row.copy_group and (decided := self._decided_groups.get(row.copy_group)):
            state, skill = decided
            found.adjust(
                _COPY_OF_DECIDED, f"{'An earlier version' if skill == row.skill_id else 'A near copy'} was {state}."
            )
        if missed := self._missed.get(row.id):
            found.adjust(min(_MISSED * missed.requests, _MOST_FOR_MISSED), missed.in_words)
        if (conclusion := self._tried.get(row.digest)) in _TRIED:
            found.adjust(_TRIED[conclusion], f"A trial found that it {conclusion}.")
        if is_fixture(row.path):
            found.adjust(_FIXTURE, "Its path suggests a fixture or a template.")
        return found

    def _merit(self, row: CandidateSummary) -> float:
        """Beside a model's verdicts, an unread skill counts as a middling one, and its form only breaks ties."""
        merit = self.today.merit(row)
        if self.has_verdicts and not is_model(row.judged_by):
            return _MIDDLING + merit / 100
        return merit

    def _read_owner(self, source_id: int) -> str:
        return owner_in(self.session.exec(select(Source.location).where(Source.id == source_id)).one())
