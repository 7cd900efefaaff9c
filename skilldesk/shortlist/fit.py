"""How well a candidate's subjects suit a team, in points, with the sentence that says why. Pure code."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

from skilldesk.profile.team import Part, Team
from skilldesk.queue.subjects import Prominence, Subject, Subjects
from skilldesk.shortlist.lessons import Lessons
from skilldesk.stack.topics import OFFICE, SOFTWARE, TopicKind, fields_of, topics, with_implied
from skilldesk.text.display import counted
from skilldesk.text.versions import version_fits

OWN, GENERAL, SUNK = 100, 50, -60
# For a part of the team's work that something else implies, and for work that lies beside the team's.
_IMPLIED, _BESIDE, _PERHAPS_USED = 76, 62, 20
# One client library is enough to imply these, so they are seldom the heart of a team's work.
_IMPLIED_BY_MUCH = ("Cloud infrastructure", "Observability", "Payments", "Databases", "Back-end development")
_SHARE = {Prominence.NAME: 1, Prominence.OPENING: 0.76, Prominence.PASSING: 0.3}
# A team needs more help with its framework than with each small library or service.
_WEIGHT = {TopicKind.FRAMEWORK: 1.08, TopicKind.LIBRARY: 0.9, TopicKind.PLATFORM: 0.94, TopicKind.PRODUCT: 0.85}
_RIVALLED = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK, TopicKind.DATASTORE, TopicKind.PLATFORM)
# Nearly every project has these beside its real stack.
_EVERYONES, _EVERYONES_WEIGHT = ("Docker", "GitHub Actions", "JavaScript"), 0.86
_ALSO_ANOTHERS = {Prominence.NAME: -30, Prominence.OPENING: -15, Prominence.PASSING: -2}
_OTHER_WORK, _NO_SUBJECT, _PASSING_MENTION, _UNKNOWN_VERSION = -30, -20, 8, 15
# With no profile: a technology, once admissions have shown a team that writes no software.
_UNHEARD_OF = -35
_LEARNT_TECHNOLOGY, _LEARNT_WORK, _LEARNT_FIELD, _FIELD_RULED_OUT = 90, 15, 50, 5
# With no profile, one skill for each of these asks whether it is the team's.
_COMMON_FIELDS = "Marketing,Sales,Product management,Data analysis,Finance,Legal,Science,Customer support".split(",")
_COMMON_STACKS = ("Python", "React", "PostgreSQL", "Docker", ".NET", "Java")


class Relevance(StrEnum):
    WANTED = auto()
    OWN = auto()
    GENERAL = auto()
    GUESS = auto()
    UNRELATED = auto()
    FOREIGN = auto()


@dataclass(frozen=True)
class Fit:
    points: float
    relevance: Relevance
    # What it would be listed for: a part of the profile, a want or another subject.
    need: str = ""
    # Without its full stop.
    why: str = ""
    # Whether `why` goes on to say what the register has for that need.
    tells_coverage: bool = False
    # How many rejections `why` speaks of.
    rejections: int = 0


def fit_of(subjects: Subjects, team: Team, lessons: Lessons) -> Fit:
    """`team` holds what admissions have shown; rejections are weighed here."""
    fit = _by_profile(subjects, team)
    if not lessons.rejected or fit.points < SUNK:
        return fit
    if worst := lessons.against(subjects.main(technologies=True), team):
        why, points = f"You rejected {counted(lessons.rejected[worst], 'skill')} for {worst}", fit.points
        if worst in lessons.disowned or lessons.rejected[worst] > 1 or fit.relevance == Relevance.GUESS:
            fit, points = replace(fit, relevance=Relevance.FOREIGN), min(points, 0)
        points += _LEARNT_TECHNOLOGY * lessons.leaning(worst)
        return Fit(points, fit.relevance, fit.need, why, rejections=lessons.rejected[worst])
    work = subjects.main(technologies=False)
    fields = sorted({name for subject in (*work, fit.need) for name in fields_of(subject)} - team.parts.keys())
    shift = _LEARNT_WORK * min(0, *map(lessons.leaning, work), 0)
    if (field := min(fields, key=lessons.leaning, default="")) and fit.relevance != Relevance.OWN:
        shift += _LEARNT_FIELD * min(0, lessons.leaning(field))
        if lessons.rejected[field] >= _FIELD_RULED_OUT and not lessons.admitted[field]:
            why = f"You rejected {counted(lessons.rejected[field], 'skill')} for {in_a_sentence(field)}"
            return Fit(min(fit.points, 0) + shift, Relevance.FOREIGN, fit.need, why, rejections=lessons.rejected[field])
    return replace(fit, points=fit.points + shift)


def _by_profile(subjects: Subjects, team: Team) -> Fit:
    technologies, work = subjects.leading(technologies=True), subjects.leading(technologies=False)
    is_named_for_own = any(s.prominence == Prominence.NAME and _is_used(s, team) for s in technologies)
    for subject in (*technologies, *(() if is_named_for_own and SOFTWARE not in team.excluded else work)):
        if subject.prominence > Prominence.PASSING and team.rules_out(subject.name):
            return Fit(2 * SUNK, Relevance.FOREIGN, subject.name, f"You ruled out {subject.name}")
    by_work = _by_work(subjects, team)
    if not technologies:
        return by_work
    own = [subject for subject in technologies if _is_used(subject, team)]
    others, prominence = [subject for subject in technologies if subject not in own], technologies[0].prominence
    # "React and Next.js in TypeScript" is no use to a team that shares only the language.
    frameworks = list(filter(_is_framework, others))
    if prominence == Prominence.OPENING and team.has_profile and frameworks and not any(map(_is_framework, own)):
        return _of_unused(frameworks, team)
    # Naming three rivals in one breath marks a skill that suits any of them.
    if prominence == Prominence.PASSING or (prominence == Prominence.OPENING and len(others) > 2 and work):
        return replace(by_work, points=by_work.points + _PASSING_MENTION * (1 if own else -min(3, len(others))))
    if others and (prominence == Prominence.NAME or not own):
        return _of_unused(others, team)
    best = max((_of_technology(subject, team) for subject in own), key=lambda fit: _specificity(fit, own))
    if best.relevance == Relevance.FOREIGN:
        return best
    # A "Python library for genomics" is about genomics, and "Python on Zoom" about Zoom.
    named = [subject for subject in subjects.all if subject.is_technology]
    own_kinds = {
        topics()[s.name].kind for s in named if s.name in team.parts and s.name in topics() and s.name != best.need
    }
    doubt = sum(_doubt_from(subject, own_kinds) for subject in named if not _is_used(subject, team))
    doubt += 45 if work and by_work.points < 0 and work[0].prominence > Prominence.PASSING else 0
    return max(replace(best, points=best.points - min(doubt, 60)), by_work, key=_points)


def _is_framework(subject: Subject) -> bool:
    return subject.name in topics() and topics()[subject.name].kind == TopicKind.FRAMEWORK


def _doubt_from(unused: Subject, own_kinds: set[TopicKind]) -> int:
    """Terraform for AWS is no use on Azure, unless it names Azure too."""
    if not (topic := topics().get(unused.name)):
        return 14
    if unused.prominence == Prominence.PASSING:
        return 4
    return 45 if topic.kind in _RIVALLED and topic.kind not in own_kinds else 10


def _by_work(subjects: Subjects, team: Team) -> Fit:
    work, leading = [s for s in subjects.all if not s.is_technology], subjects.leading(technologies=False)
    fits = ((subject, _of_work(subject, team)) for subject in work)
    stated = [
        fit for subject, fit in fits if subject in leading or (fit.relevance == Relevance.OWN and _is_stated(subject))
    ]
    fit = max(stated, key=_points, default=Fit(_NO_SUBJECT, Relevance.UNRELATED))
    # Slides for a scientific talk are not for any team that makes slides.
    known = {OFFICE, *team.parts, *(() if team.parts else fields_of(fit.need))}
    others = [subject.prominence for subject in work if known.isdisjoint(with_implied([subject.name]))]
    return replace(fit, points=fit.points + _ALSO_ANOTHERS[max(others)]) if others else fit


def _is_stated(subject: Subject) -> bool:
    """Whether it is plainly about a field other than software, whatever else its name suggests."""
    return subject.prominence > Prominence.PASSING and SOFTWARE not in fields_of(subject.name)


def _points(fit: Fit) -> float:
    return fit.points


def _specificity(fit: Fit, own: list[Subject]) -> tuple[bool, bool, float]:
    """A wrong version decides; otherwise a skill on Django in Python is for Django."""
    is_implied = any(fit.need in with_implied([other.name]) for other in own if other.name != fit.need)
    return fit.relevance == Relevance.FOREIGN, not is_implied, fit.points


def _is_used(subject: Subject, team: Team) -> bool:
    return subject.name in team.parts or subject.name in team.packages or _phrase_with(subject.name, team) != ""


def _phrase_with(product: str, team: Team) -> str:
    return next((phrase for phrase in team.phrases if product in phrase.lower().split()), "")


def _of_unused(subjects: list[Subject], team: Team) -> Fit:
    name = subjects[0].name
    if not team.has_profile:
        if SOFTWARE in team.parts and name in _COMMON_STACKS and len(subjects) == 1:
            return _guess(name, GENERAL * 1.2 * _SHARE[subjects[0].prominence])
        return Fit(_UNHEARD_OF if SOFTWARE not in team.parts and team.parts else -10, Relevance.UNRELATED, name)
    # Manifests do not show every service of a cloud, nor what a team's products are.
    if all(_may_be_used(subject.name, team) for subject in subjects):
        return Fit(_PERHAPS_USED, Relevance.UNRELATED, name)
    return Fit(SUNK, Relevance.FOREIGN, name, f"Your profile has no {name if name in topics() else name.title()}")


def _guess(name: str, points: float) -> Fit:
    return Fit(points, Relevance.GUESS, name, f"With no profile, one is offered for {in_a_sentence(name)}")


def _may_be_used(name: str, team: Team) -> bool:
    topic = topics().get(name)
    if not topic or topic.kind not in (TopicKind.SERVICE, TopicKind.LIBRARY, TopicKind.PRODUCT):
        return False
    return bool(topic.parents) and all(parent in team.parts for parent in topic.parents)


def _of_technology(subject: Subject, team: Team) -> Fit:
    share = _SHARE[subject.prominence]
    if not (part := team.parts.get(subject.name)):
        if phrase := _phrase_with(subject.name, team):
            return of_part(team.parts[phrase], share)
        return Fit(_IMPLIED, Relevance.OWN, subject.name, f"You use {subject.name} in {team.packages[subject.name]}")
    if part.admissions:
        return of_part(part, share)
    known = {project: version for project, version in part.versions.items() if version} or part.versions
    fitting = {project: version for project, version in known.items() if version_fits(subject.versions, version)}
    if known and not fitting:
        why = f"It is for {part.name} {' and '.join(subject.versions)}, and you use {part.label}"
        return Fit(SUNK / 2, Relevance.FOREIGN, part.name, why)
    project, version = next(iter(fitting.items()), ("", ""))
    place = f" in {project}" if project else f", through {part.through}" if part.through else ""
    why = f"You use {f'{part.name} {version}'.strip()}{place}"
    # Nearly every repository is on GitHub, which says little about the team's work.
    if part.name == "GitHub" and not part.is_said:
        return Fit(GENERAL * share, Relevance.GENERAL, part.name, why, tells_coverage=True)
    weight = 0.9 if part.through else _WEIGHT.get(topics()[part.name].kind, 1)
    weight = _EVERYONES_WEIGHT if part.name in _EVERYONES and not part.is_said else weight
    doubt = _UNKNOWN_VERSION if subject.versions and not version else 0
    return Fit(OWN * weight * share - doubt, Relevance.OWN, part.name, why, tells_coverage=True)


def of_part(part: Part, share: float = 1) -> Fit:
    """For a kind of work, a phrase, or what admissions have shown."""
    name = in_a_sentence(part.name)
    if part.admissions:
        why = f"You admitted {counted(part.admissions, 'skill')} for {name}"
        return Fit(OWN * share * (1 + part.sureness) / 2, Relevance.OWN, part.name, why)
    why = f"Your work includes {name}" if part.name in topics() else f"You said “{part.name}”"
    return Fit((_IMPLIED if part.through else OWN) * share, Relevance.OWN, part.name, why, tells_coverage=True)


def _of_work(subject: Subject, team: Team) -> Fit:
    name, share, topic = subject.name, _SHARE[subject.prominence], topics()[subject.name]
    field = topic.parents[0] if topic.parents else name
    if (part := team.parts.get(name)) and name not in (SOFTWARE, OFFICE):
        if part.through and field == SOFTWARE:
            points = _BESIDE if name in _IMPLIED_BY_MUCH else _IMPLIED
            why = f"You use {part.through}, and it is about {in_a_sentence(name)}"
            return Fit(points * share, Relevance.OWN, name, why, tells_coverage=True)
        return of_part(part, share * (0.9 if topic.kind == TopicKind.FIELD else 1))
    if topic.kind == TopicKind.PRACTICE and (field in team.parts or field == OFFICE or not team.parts):
        why = f"It is about {in_a_sentence(name)}, which suits any {'team' if field == OFFICE else 'stack'}"
        return Fit(GENERAL * share * (0.6 if field == OFFICE else 1), Relevance.GENERAL, name, why, tells_coverage=True)
    if field in team.parts and field not in (SOFTWARE, OFFICE):
        return of_part(team.parts[field], share * 0.8)
    if not team.parts and field != SOFTWARE:
        return _guess(field, GENERAL * share * (1.1 if field in _COMMON_FIELDS else 0.4))
    return Fit(0 if name == SOFTWARE or not team.has_profile else _OTHER_WORK * share, Relevance.UNRELATED, name)


def in_a_sentence(name: str) -> str:
    is_proper = name not in topics() or topics()[name].is_technology or name[:2].isupper() or name.startswith("Git ")
    return name if is_proper else name[0].lower() + name[1:]
