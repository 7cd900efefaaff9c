"""What past decisions teach: a tally for each subject and each source, and nothing that cannot be said in a line."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.profile.team import MAIN_SHARE, Part, Team, implied_by
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.skills.subjects import Prominence, Subjects
from skilldesk.stack.topics import OFFICE, SOFTWARE, TopicKind, fields_of, topics, with_implied
from skilldesk.store.content import batches
from skilldesk.store.tables import Candidate, Decision
from skilldesk.store.vocabulary import Action, State
from skilldesk.text.sentences import first_sentence

# Teams change, and this keeps the cost of a decision the same in the tenth year.
_LATEST = 1000
_MOST_EXAMPLES = 5
# So many rejections, and fewer admissions, rule out a technology; and a field.
_FOR_A_TECHNOLOGY = 2
_FOR_A_FIELD = 5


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


def stock_reason(reason: str) -> Rejection | None:
    """Only the one that was chosen counts, whatever words follow it."""
    return next((stock for stock in Rejection if reason.strip().lower().startswith(stock.lower())), None)


@dataclass
class Lessons:
    """Keyed by a subject's name, or by a source's id."""

    admitted: Counter[str | int] = field(default_factory=Counter)
    rejected: Counter[str | int] = field(default_factory=Counter)
    # Technologies that a reviewer said are not the team's.
    disowned: set[str] = field(default_factory=set)
    # Those that were rejected for what they are about, the latest first.
    unwanted: list[CandidateSummary] = field(default_factory=list)
    # Those that were rejected only as copies, which leaves their originals open.
    mere_copies: set[int] = field(default_factory=set)
    # For each field, how the latest skills that were admitted for it describe themselves.
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def leaning(self, key: str | int) -> float:
        """From -1 to 1. One decision moves it half way, and two of a kind two thirds."""
        return (self.admitted[key] - self.rejected[key]) / (self.admitted[key] + self.rejected[key] + 1)

    def admit(self, row: CandidateSummary) -> None:
        subjects = Subjects.from_stored(row.subjects)
        # A technology that only the description names may be one example among others.
        named = [subject.name for subject in subjects.products if subject.prominence == Prominence.NAME]
        work = _work_of(subjects)
        self.admitted.update({row.source_id, *work, *(implied for name in named for implied in implied_by(name))})
        for name in work:
            if len(self.examples[name]) < _MOST_EXAMPLES:
                self.examples[name].append(first_sentence(row.description))

    def reject(self, row: CandidateSummary, reason: Rejection | None, team: Team) -> None:
        subjects = Subjects.from_stored(row.subjects)
        technologies = subjects.main(technologies=True)
        # A Salesforce testing skill is rejected for Salesforce, which says nothing against testing.
        foreign = [name for name in technologies if name not in team.parts]
        if reason in _FAULTS_OF_THE_SOURCE:
            self.rejected[row.source_id] += 1
        elif reason == Rejection.COPY:
            self.mere_copies.add(row.id)
        elif reason == Rejection.NOT_OUR_STACK:
            self.unwanted.append(row)
            self.disowned.update(foreign)
            self.rejected.update(foreign or technologies or _work_of(subjects))
        else:
            self.unwanted.append(row)
            self.rejected.update(foreign or _work_of(subjects))

    def most_rejected(self, subjects: Subjects, team: Team) -> str:
        """Returns a subject of it, or ''. Rejecting Google Cloud skills tells against GKE too."""
        technologies = subjects.main(technologies=True)
        names = {*technologies, *subjects.main(technologies=False)}
        names |= with_implied(names).difference(team.parts, [SOFTWARE] if technologies else [])
        against = sorted(name for name in names if self.leaning(name) < 0)
        return min(against, key=lambda name: (not self.rules_out(name), self.leaning(name)), default="")

    def rules_out(self, name: str) -> bool:
        if name not in topics() or topics()[name].is_technology:
            return name in self.disowned or self.rejected[name] >= _FOR_A_TECHNOLOGY
        return _is_field(name) and self.rejected[name] >= _FOR_A_FIELD and not self.admitted[name]

    def added_to(self, team: Team, stated: Team) -> Team:
        """The technologies and fields of what was admitted count as a group's, though less than its profile does.

        `stated` is the whole team's profile. What that has already was admitted for the groups that have it.
        """
        parts = dict(team.parts)
        for name in sorted(key for key in self.admitted if isinstance(key, str)):
            is_telling = name not in topics() or topics()[name].is_technology or _is_field(name)
            is_new = name not in (*stated.parts, OFFICE)
            if is_telling and is_new and self.leaning(name) > 0 and not team.rules_out(name):
                share = MAIN_SHARE * self.leaning(name)
                parts[name] = Part(name, share=share, said_as=self.examples[name], admissions=self.admitted[name])
        return replace(team, parts=parts)


def _is_field(name: str) -> bool:
    return topics()[name].kind == TopicKind.FIELD


def _work_of(subjects: Subjects) -> set[str]:
    """Returns its tasks and fields. An architecture skill that speaks of design says nothing of a design team."""
    work = subjects.main(technologies=False)
    fields = {name for subject in work for name in fields_of(subject)}
    if any(SOFTWARE in fields_of(name) for name in (*work, *subjects.main(technologies=True))):
        fields = {SOFTWARE}
    return fields | {name for name in work if not _is_field(name)}


def lessons_of(session: Session, team: Team) -> Lessons:
    """Only decisions that still stand count, so undoing one takes its lesson back."""
    is_admission = (col(Decision.action) == Action.ADMIT) & (col(Candidate.state) == State.ADMITTED)
    is_rejection = (col(Decision.action) == Action.REJECT) & (col(Candidate.state) == State.REJECTED)
    standing = select(Candidate.id, Decision.reason).select_from(Decision).join(Candidate)
    reasons: dict[int, str] = {}
    latest = standing.where(is_admission | is_rejection).order_by(col(Decision.sequence).desc()).limit(_LATEST)
    for number, reason in session.exec(latest):
        reasons.setdefault(number, reason)
    found = (summaries(session, col(Candidate.id).in_(ids), blocked=True) for ids in batches(list(reasons)))
    rows = {row.id: row for some in found for row in some}
    lessons = Lessons()
    for number, reason in reasons.items():
        if rows[number].state == State.ADMITTED:
            lessons.admit(rows[number])
        else:
            lessons.reject(rows[number], stock_reason(reason), team)
    return lessons
