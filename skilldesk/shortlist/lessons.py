"""What past decisions teach: a tally for each subject and each source, and nothing that cannot be said in a line."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import select
from sqlmodel import Session, col

from skilldesk.profile.team import Part, Team, implied_by
from skilldesk.queue.subjects import Prominence, Subjects
from skilldesk.stack.topics import OFFICE, SOFTWARE, TopicKind, fields_of, topics, with_implied
from skilldesk.store.tables import Candidate, Decision
from skilldesk.store.vocabulary import Action, State
from skilldesk.text.sentences import first_sentence

# Teams change, and this keeps the cost of a decision the same in the tenth year.
_LATEST, _MOST_EXAMPLES = 1000, 5


class Rejection(StrEnum):
    """The stock reasons."""

    NOT_NEEDED = "Not needed"
    LOW_QUALITY = "Low quality"
    OUT_OF_DATE = "Out of date"
    UNSAFE = "Unsafe"
    COPY = "A copy"
    LICENCE = "Licence"
    NOT_OUR_STACK = "Not our stack"


_FAULTS_OF_THE_SOURCE = (Rejection.LOW_QUALITY, Rejection.OUT_OF_DATE, Rejection.UNSAFE, Rejection.LICENCE)


class _Decided(NamedTuple):
    id: int
    subjects: str
    source_id: int
    description: str


@dataclass
class Lessons:
    """Keyed by a subject's name, or by a source's id."""

    admitted: Counter[str | int] = field(default_factory=Counter)
    rejected: Counter[str | int] = field(default_factory=Counter)
    # Technologies that a reviewer said are not the team's.
    disowned: set[str] = field(default_factory=set)
    # The candidates that were rejected for what they are about.
    unwanted: list[int] = field(default_factory=list)

    # For each field, how the latest skills that were admitted for it describe themselves.
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def leaning(self, key: str | int) -> float:
        """From -1 to 1. One decision moves it half way, and two of a kind two thirds."""
        admitted, rejected = self.admitted[key], self.rejected[key]
        return (admitted - rejected) / (admitted + rejected + 1)

    def learn(self, candidate: _Decided, team: Team, rejected_for: str | None) -> None:
        number, stored, source_id, description = candidate
        subjects = Subjects.from_stored(stored)
        technologies, work = subjects.main(technologies=True), subjects.main(technologies=False)
        fields = {name for subject in work for name in fields_of(subject)}
        tasks = [name for name in work if topics()[name].kind != TopicKind.FIELD]
        # An architecture skill that speaks of design says nothing of a design team.
        fields = {SOFTWARE} if any(SOFTWARE in fields_of(name) for name in (*work, *technologies)) else fields
        if rejected_for is None:
            # A technology that only the description names may be one example among others.
            named = [s.name for s in subjects.all if s.is_technology and s.prominence == Prominence.NAME]
            self.admitted.update({*tasks, *fields, source_id, *(name for n in named for name in implied_by(n))})
            for name in (name for name in fields if len(self.examples[name]) < _MOST_EXAMPLES):
                self.examples[name].append(first_sentence(description))
            return
        reason = next((stock for stock in Rejection if stock.lower() in rejected_for.lower()), None)
        if reason in _FAULTS_OF_THE_SOURCE:
            self.rejected[source_id] += 1
        elif reason != Rejection.COPY:
            self.unwanted.append(number)
            # A Salesforce testing skill is rejected for Salesforce, which says nothing against testing.
            foreign = [name for name in technologies if name not in team.parts]
            self.disowned.update(foreign if reason == Rejection.NOT_OUR_STACK else ())
            blamed = foreign or (technologies if reason == Rejection.NOT_OUR_STACK else [])
            self.rejected.update(blamed or {*tasks, *fields})

    def against(self, technologies: list[str], team: Team) -> str:
        """The one that was most rejected, if any. Rejecting Google Cloud skills tells against GKE too."""
        implied = [name for name in with_implied(technologies) - team.parts.keys() if name in topics()]
        names = sorted({*technologies, *(name for name in implied if topics()[name].is_technology)})
        return min((name for name in names if self.leaning(name) < 0), key=self.leaning, default="")

    def added_to(self, team: Team) -> Team:
        """The technologies and fields of what was admitted count as the team's, a little less than its profile does."""
        learnt = {
            name: Part(
                name,
                said_as=self.examples[name],
                admissions=count,
                sureness=self.leaning(name) * (0.6 if team.has_profile else 1),
            )
            for name, count in self.admitted.items()
            if isinstance(name, str) and self.leaning(name) > 0 and name != OFFICE and not team.rules_out(name)
            if name not in topics() or topics()[name].is_technology or topics()[name].kind == TopicKind.FIELD
        }
        return replace(team, parts=team.parts | {name: learnt[name] for name in sorted(learnt.keys() - team.parts)})


def lessons_of(session: Session, team: Team) -> Lessons:
    """Only decisions that still stand count, so undoing one takes its lesson back."""
    rows = session.connection().execute(
        select(
            col(Candidate.id),
            col(Candidate.subjects),
            col(Candidate.source_id),
            col(Candidate.description),
            col(Decision.reason),
            col(Decision.action),
        )
        .join(Decision, col(Decision.candidate_id) == Candidate.id)
        .where(
            ((col(Decision.action) == Action.ADMIT) & (col(Candidate.state) == State.ADMITTED))
            | ((col(Decision.action) == Action.REJECT) & (col(Candidate.state) == State.REJECTED))
        )
        .order_by(col(Decision.sequence).desc())
        .limit(_LATEST)
    )
    lessons, seen = Lessons(), set()
    for number, subjects, source_id, description, reason, action in rows:
        if number not in seen:
            seen.add(number)
            candidate = _Decided(number, subjects, source_id, description)
            lessons.learn(candidate, team, reason if action == Action.REJECT else None)
    return lessons
