"""How a skill's subjects and facts bear on a group, with the words that say so. Pure code."""

from dataclasses import dataclass
from enum import Enum, auto

from skilldesk.profile.team import Part, Team
from skilldesk.skills.subjects import Prominence, Subject, Subjects
from skilldesk.stack.topics import OFFICE, SOFTWARE, TopicKind, fields_of, topics, with_implied
from skilldesk.text.display import counted
from skilldesk.text.language import ENGLISH, NAMES
from skilldesk.text.versions import version_fits

# With no profile, a skill for one of these asks whether it is the team's.
COMMON_FIELDS = (
    "Marketing",
    "Sales",
    "Product management",
    "Data analysis",
    "Finance",
    "Legal",
    "Science",
    "Customer support",
)
# How much of its weight a field has when only one of its tasks is the group's.
_BESIDE = 0.25
# A dependency that is not on the packaged list may only share a word with a skill, unless its maker wrote that.
_NAMESAKE = 0.5
_BESIDE_ADMISSIONS = 0.5
# Whoever builds interfaces designs them too, without being a design team.
_INTERFACES = ("Front-end development", "Mobile development")
_INTERFACE_WORK = ("Design", "UX design", "Design systems", "Accessibility")


class FitKind(Enum):
    NONE = auto()
    # A technology that the group uses.
    STACK = auto()
    # Work that it said it does, or has admitted skills for.
    WORK = auto()
    # A practice, or work that its stack implies.
    GENERAL = auto()


@dataclass(frozen=True)
class Fit:
    kind: FitKind = FitKind.NONE
    # What it would be listed for.
    need: str = ""
    # From 0 to 1: how much of the group's work that is.
    weight: float = 0
    # Without its full stop.
    why: str = ""


def fit_of(subjects: Subjects, team: Team) -> Fit:
    used = [subject.name for subject in subjects.technologies if _is_used(subject.name, team)]
    # A skill on Django in Python is for Django.
    specific = [name for name in used if not any(name in with_implied([other]) for other in used if other != name)]
    fits = [_of_technology(name, team, subjects.owner) for name in specific]
    if not fits:
        fits = [_of_work(subject.name, team) for subject in subjects.leading(technologies=False)]
    unrelated = Fit(need=subjects.chief.name if subjects.chief else "")
    return max([unrelated, *fits], key=lambda fit: (fit.kind == FitKind.WORK, fit.kind != FitKind.NONE, fit.weight))


def obstacle_for(subjects: Subjects, team: Team) -> str:
    """Says why the group could not use it, or returns ''."""
    technologies = subjects.technologies
    names = [subject.name for subject in technologies]
    work = subjects.main(technologies=False)
    # What the group does itself outweighs a word that it shares with other work, as in "sox-testing".
    own = [
        subject for subject in subjects.all if subject.name in team.parts and subject.prominence > Prominence.PASSING
    ]
    if any(not subject.is_technology or SOFTWARE not in team.excluded for subject in own):
        work = []
    for name in (*names, *subjects.services, *work):
        if team.rules_out(name):
            return f"You ruled out {name}"
    if subjects.language not in (ENGLISH, team.language):
        return f"It is in {NAMES[subjects.language]}"
    if not team.has_profile:
        return ""
    for subject in subjects.products:
        part = team.parts.get(subject.name)
        if part and part.versions and not _fitting_versions(subject, part):
            return f"It is for {part.name} {' and '.join(subject.versions)}, and you use {part.label}"
    # Testcontainers serves many languages, but a skill for it in .NET serves one.
    languages = [subject for subject in subjects.products if subject.kind == TopicKind.LANGUAGE and technologies]
    if lacking := _lacking(technologies, team) or _lacking(languages, team):
        return f"Your profile has no {lacking}"
    services = [name for name in subjects.services if not _is_used(name, team)]
    # Of the paid services that it opens with, one is enough.
    paid = [
        one.name
        for one in subjects.products
        if technologies and one.name in topics() and topics()[one.name].paid_through
    ]
    if not any(_is_used(name, team) for name in paid):
        services += paid
    if services:
        return f"It needs {services[0]}, which your profile lacks"
    return ""


def others_among(subjects: Subjects, team: Team) -> list[Subject]:
    """Returns what it is about that the group is not known to use or do, the most prominent first."""
    others = []
    for subject in subjects.all:
        if not subject.is_technology:
            is_plain = subject.prominence > Prominence.PASSING and subject.name not in (SOFTWARE, OFFICE)
            if is_plain and _of_work(subject.name, team).kind == FitKind.NONE:
                others.append(subject)
        elif not _is_used(subject.name, team) and (subject.name in topics() or subject.prominence > Prominence.PASSING):
            others.append(subject)
    return sorted(others, key=lambda subject: -subject.prominence)


def _fitting_versions(subject: Subject, part: Part) -> list[str]:
    return [version for version in part.versions if version_fits(subject.versions, version)]


def _lacking(technologies: list[Subject], team: Team) -> str:
    """All in its name are needed. Of those that its description opens with, one is enough, but a framework first."""
    listed = [subject for subject in technologies if subject.name in topics()]
    if listed and listed[0].prominence < Prominence.NAME:
        listed = [subject for subject in listed if subject.kind == TopicKind.FRAMEWORK] or listed
        if any(_is_used(subject.name, team) for subject in listed):
            return ""
    return next((subject.name for subject in listed if not _is_used(subject.name, team)), "")


def _is_used(name: str, team: Team) -> bool:
    return name in team.parts or name.lower() in team.packages or bool(_phrase_with(name, team))


def _phrase_with(product: str, team: Team) -> str:
    return next((phrase for phrase in team.phrases if f" {product.lower()} " in f" {phrase.lower()} "), "")


def _of_technology(name: str, team: Team, owner: str) -> Fit:
    part = team.parts.get(name) or team.parts.get(_phrase_with(name, team))
    if not part:
        weight = 1 if owner.startswith(name) else _NAMESAKE
        return Fit(FitKind.STACK, name, weight, f"You use {name} in {team.packages[name.lower()]}")
    if name == "Node.js" and _only_builds_with_node(team):
        return Fit(FitKind.STACK, name, _BESIDE, "You use Node.js, to build a front end")
    if part.admissions or not part.is_technology:
        return of_part(part, FitKind.STACK)
    place = ""
    if part.projects:
        place = f" in {', '.join(part.projects[:3])}"
    elif part.through:
        place = f", through {part.through}"
    # Nearly every repository is on GitHub, which says little about the group's work.
    is_everyones = name.startswith("GitHub") and not part.is_said
    amount = "a little " if part.is_minor else ""
    return Fit(
        FitKind.GENERAL if is_everyones else FitKind.STACK, name, part.weight, f"You use {amount}{part.label}{place}"
    )


def _only_builds_with_node(team: Team) -> bool:
    serves = any({"JavaScript", "Back-end development"} <= with_implied([name]) for name in team.parts)
    return "Front-end development" in team.parts and not serves and not team.parts["Node.js"].is_said


def of_part(part: Part, kind: FitKind = FitKind.WORK) -> Fit:
    """For a kind of work, a phrase, or what admissions have shown."""
    if part.admissions:
        why = f"You admitted {counted(part.admissions, 'skill')} for {in_a_sentence(part.name)}"
    elif part.name in topics():
        why = f"Your work includes {in_a_sentence(part.name)}"
    else:
        why = f"You said “{part.name}”"
    return Fit(kind, part.name, part.weight, why)


def _of_work(name: str, team: Team) -> Fit:
    field = next(iter(topics()[name].parents), name)
    part = team.parts.get(name)
    about = f"it is about {in_a_sentence(name)}"
    if part and part.through and field == SOFTWARE and name != SOFTWARE:
        return Fit(FitKind.GENERAL, name, part.weight, f"You use {part.through}, and {about}")
    if part and not part.through and name not in (SOFTWARE, OFFICE):
        return of_part(part)
    if name in _INTERFACE_WORK and (builds := next(filter(None, map(team.parts.get, _INTERFACES)), None)):
        return Fit(FitKind.GENERAL, name, builds.weight, f"You use {builds.through or builds.name}, and {about}")
    if topics()[name].kind == TopicKind.PRACTICE and (field in team.parts or not team.parts):
        return Fit(FitKind.GENERAL, name, 1, f"It is about {in_a_sentence(name)}, which suits any team like yours")
    if field in team.parts and field not in (SOFTWARE, OFFICE):
        part = team.parts[field]
        if part.through:
            return Fit(FitKind.WORK, name, _BESIDE, f"Your work includes {in_a_sentence(part.through)}, and {about}")
        return of_part(part)
    if not team.has_profile and (common := sorted(fields_of(name).intersection(COMMON_FIELDS))):
        # Once admissions have shown something, that comes first.
        weight = _BESIDE_ADMISSIONS if team.parts else 1
        why = f"With no profile, one is offered for {in_a_sentence(common[0])}"
        return Fit(FitKind.GENERAL, common[0], weight, why)
    return Fit()


def in_a_sentence(name: str) -> str:
    if name not in topics():
        return name.title()
    is_proper = topics()[name].is_technology or name[:2].isupper() or name.startswith("Git ")
    return name if is_proper else name[0].lower() + name[1:]
