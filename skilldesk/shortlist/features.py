"""A candidate's features for one group, each with the sentence that explains it. Pure code."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache

from skilldesk.profile.team import Team
from skilldesk.queue.copies.grouping import is_fixture
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.missed import WouldServe
from skilldesk.queue.rows import CandidateSummary
from skilldesk.queue.scores import age_in_words, is_model
from skilldesk.shortlist.adoption import ANY, Adopted, Adoption
from skilldesk.shortlist.fit import Fit, FitKind, fit_of, in_a_sentence, obstacle_for, others_among
from skilldesk.shortlist.lessons import Lessons
from skilldesk.shortlist.weights import Feature, Weights
from skilldesk.skills.subjects import Prominence, Subjects
from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import SOFTWARE, TopicKind, topics, with_implied
from skilldesk.store.tables import now
from skilldesk.store.vocabulary import Conclusion
from skilldesk.text.display import counted
from skilldesk.text.words import WORD, spaced_name

_MIDDLING_SCORE = 50
_MIDDLING_FORM = 75
# So many requests that got no entry count as much as a want.
_REQUESTS_FOR_A_WANT = 4
_NEW_FOR = timedelta(days=30)
# A name with so many words besides its subjects and these is for something narrow.
_NARROWEST = 3
_BROAD_WORDS = frozenset("and best core development expert guide pattern patterns practices pro specialist".split())
_DOUBTS = {Prominence.NAME: 1, Prominence.OPENING: 0.4, Prominence.PASSING: 0.2}
_WRITTEN_IN = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK)
_BY_KIND = {FitKind.STACK: Feature.STACK, FitKind.WORK: Feature.WORK, FitKind.GENERAL: Feature.GENERAL}


@dataclass
class Contender:
    row: CandidateSummary
    # What it would be listed for: a part of the profile, a want or another subject.
    need: str = ""
    # Whether it is new or lately changed, and no public project is known to have it.
    is_new: bool = False
    # How many rejections rule it out.
    rejections: int = 0
    values: dict[Feature, float] = field(default_factory=dict)
    reasons: dict[Feature, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def is_sunk(self) -> bool:
        return Feature.UNSUITED in self.values

    def add(self, feature: Feature, value: float, reason: str = "") -> None:
        self.values[feature] = max(-1, min(1, self.values.get(feature, 0) + value))
        if reason:
            self.reasons[feature] = f"{self.reasons.get(feature, '')} {reason}".lstrip()

    def score(self, weights: Weights) -> float:
        return sum(weights[feature] * value for feature, value in self.values.items())

    def why(self, weights: Weights) -> str:
        """The largest terms come first. One that has sunk says only why."""
        features = sorted(self.reasons, key=lambda feature: -abs(weights[feature] * self.values[feature]))
        if self.is_sunk:
            features = [feature for feature in features if feature in (Feature.UNSUITED, Feature.ASKED)]
        return " ".join([*(self.reasons[feature] for feature in features), *self.notes])


@dataclass
class Evidence:
    """What is known beside a candidate's row. It is the same for every group."""

    adoption: Adoption
    lessons: Lessons
    freshness: FreshnessFacts
    # How many entries the register has for each subject.
    covered: Counter[str]
    # By a candidate's id; by a digest.
    missed: dict[int, WouldServe]
    trials: dict[str, Conclusion]
    # The skills that had an earlier revision refused.
    refused_before: set[int]
    # For each source: its names on GitHub; and whether it is a large collection.
    repositories: dict[int, set[str]] = field(default_factory=dict)
    large_sources: set[int] = field(default_factory=set)


def describe(row: CandidateSummary, team: Team, evidence: Evidence, want: str = "") -> Contender:
    """`team` holds what admissions have shown. `want` is one that the candidate may meet."""
    subjects = Subjects.from_stored(row.subjects)
    contender = Contender(row)
    add_fit(contender, fit_of(subjects, team), evidence)
    if Feature.STACK in contender.values:
        _add_technology(contender, subjects, evidence)
    if others := others_among(subjects, team):
        contender.add(Feature.DOUBT, _DOUBTS[others[0].prominence])
        if others[0].prominence > Prominence.PASSING and contender.reasons and team.has_profile:
            contender.notes.append(f"It is also about {in_a_sentence(others[0].name)}.")
    elif not subjects.all and not team.has_profile:
        # Otherwise a skill with no subject would rank above every skill that names a technology.
        contender.add(Feature.DOUBT, 1)
    contender.add(Feature.NARROW, _unexplained_words(row.name) / _NARROWEST)
    if subjects.is_set_up:
        contender.add(Feature.SET_UP, 1, "It is for one-off set-up.")
    _add_adoption(contender, team, evidence)
    _add_merit(contender, evidence)
    _add_requests(contender, evidence, want)
    _add_decisions(contender, subjects, team, evidence, may_sink=not _is_named_in(want, subjects))
    return contender


def add_fit(contender: Contender, fit: Fit, evidence: Evidence) -> None:
    contender.need = fit.need
    if fit.kind == FitKind.NONE:
        return
    why = fit.why
    # What the register has for a phrase is not counted, so nothing is claimed.
    if fit.need in topics():
        why += f"; the register has {evidence.covered[fit.need] or 'nothing'} for it"
    contender.add(_BY_KIND[fit.kind], fit.weight, f"{why}.")


@lru_cache(20_000)
def _unexplained_words(name: str) -> int:
    title = spaced_name(name).title()
    for found in reversed(mentions(title, terse=True)):
        title = title[: found.start] + title[found.end :]
    return len(set(WORD.findall(title.lower())) - _BROAD_WORDS)


def _add_technology(contender: Contender, subjects: Subjects, evidence: Evidence) -> None:
    """Each of these counts only as far as the group uses the technology."""
    weight = contender.values[Feature.STACK]
    contender.add(Feature.RARE, weight * evidence.adoption.rarity(contender.need))
    if subjects.technologies[0].prominence == Prominence.NAME:
        contender.add(Feature.NAMED, weight)
    if subjects.made:
        contender.add(Feature.MAKER, weight, f"Its publisher makes or backs {subjects.made[0]}.")


def _add_adoption(contender: Contender, team: Team, evidence: Evidence) -> None:
    row = contender.row
    skills = [f"{repository}:{row.name.lower()}" for repository in evidence.repositories.get(row.source_id, ())]
    counted_as = [skill for skill in skills if skill in evidence.adoption.skills]
    latest = max(row.first_seen, row.last_change or row.first_seen)
    contender.is_new = not counted_as and now() - latest < _NEW_FOR
    # Projects are alike by what they are written in, and not by where they are hosted.
    alike = [name for name in team.main_technologies if topics()[name].kind in _WRITTEN_IN or name == contender.need]
    weights = {name: team.parts[name].weight for name in alike}
    # A practice suits any stack, so every project counts for it. A team that writes no software is like none of them.
    is_practice = contender.need in topics() and topics()[contender.need].kind == TopicKind.PRACTICE
    if (is_practice or not team.main_technologies) and (SOFTWARE in team.parts or not team.parts):
        weights[ANY] = 1
    found = (evidence.adoption.among(skill, weights) for skill in counted_as)
    if adopted := max(filter(None, found), default=None):
        use = contender.values.get(Feature.STACK, 1)
        contender.add(Feature.ADOPTION, use * adopted.strength, _in_words(adopted))


def _in_words(adopted: Adopted) -> str:
    if adopted.technology == ANY:
        return f"It is in {adopted.owners:,} public projects."
    return f"It is in {adopted.owners:,} projects like yours, which use {adopted.technology}."


def _add_merit(contender: Contender, evidence: Evidence) -> None:
    """A model's score and the local one are different features, since they are not on one scale."""
    row = contender.row
    merit = evidence.freshness.merit(row)
    if is_model(row.judged_by):
        verdict = (merit - _MIDDLING_SCORE) / _MIDDLING_SCORE
        if verdict > 0:
            # The rubric rewards particular knowledge, which is of use only as far as the group needs just that.
            verdict *= max(contender.values.get(feature, 0) for feature in _BY_KIND.values())
            verdict *= 1 - contender.values[Feature.NARROW]
        contender.add(Feature.VERDICT, verdict)
    else:
        contender.add(Feature.FORM, (merit - _MIDDLING_FORM) / (100 - _MIDDLING_FORM))
    if row.source_id in evidence.large_sources:
        contender.add(Feature.BULK, 1)
    if row.alarms:
        contender.add(Feature.CAUTION, 1)
    if evidence.trials.get(row.digest) == Conclusion.HARMS:
        contender.add(Feature.CAUTION, 1, "A trial found that it harms.")
    elif evidence.trials.get(row.digest) == Conclusion.HELPS:
        contender.add(Feature.CAUTION, -0.5, "A trial found that it helps.")


def _add_requests(contender: Contender, evidence: Evidence, want: str) -> None:
    if want:
        contender.need = want
        contender.add(Feature.ASKED, 1, f"It may meet the want “{want}”.")
    if missed := evidence.missed.get(contender.row.id):
        contender.add(Feature.ASKED, missed.requests / _REQUESTS_FOR_A_WANT, missed.in_words)


def _is_named_in(want: str, subjects: Subjects) -> bool:
    """A want outranks the profile, but only for the technologies that it names."""
    named = with_implied(found.topic.name for found in mentions(want, terse=True))
    return bool(want) and named.issuperset(name for name in subjects.main(technologies=True) if name in topics())


def _add_decisions(contender: Contender, subjects: Subjects, team: Team, evidence: Evidence, *, may_sink: bool) -> None:
    row = contender.row
    lessons = evidence.lessons
    obstacle = obstacle_for(subjects, team)
    if is_fixture(row.path):
        obstacle = "Its path suggests a fixture or a template"
    if worst := lessons.most_rejected(subjects, team):
        why = f"You rejected {counted(lessons.rejected[worst], 'skill')} for {in_a_sentence(worst)}"
        contender.add(Feature.DECISIONS, lessons.leaning(worst), f"{why}.")
        if may_sink and lessons.rules_out(worst):
            contender.rejections = lessons.rejected[worst]
            obstacle = why
    if lessons.leaning(row.source_id) < 0:
        why = f"You found fault with {counted(lessons.rejected[row.source_id], 'skill')} from its source."
        contender.add(Feature.DECISIONS, lessons.leaning(row.source_id), why)
    if row.skill_id in evidence.refused_before:
        contender.add(Feature.DECISIONS, -1, "An earlier version was refused.")
    if obstacle and may_sink:
        contender.add(Feature.UNSUITED, 1, f"{obstacle}.")


def verdict_in_words(row: CandidateSummary, freshness: FreshnessFacts, *, has_verdicts: bool) -> str:
    age = age_in_words(row.last_change)
    if is_model(row.judged_by):
        return f"Scored {freshness.merit(row)} by {row.judged_by}, {age}."
    if not row.judged_by:
        return f"The model gave no verdict; {age}."
    return f"No model has read it yet; {age}." if has_verdicts else f"{age.capitalize()}."
