"""What a profile amounts to: the parts of the team's work, and what it has ruled out."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.profile.sentences import Statement, understand
from skilldesk.profile.stored import Profile, editing, load_profile
from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import OFFICE, fields_of, topics, with_implied
from skilldesk.store.database import Database
from skilldesk.text.display import one_line, storable
from skilldesk.text.language import ENGLISH


@dataclass
class Part:
    """A technology or a kind of work; or, where the packaged list has no name for it, the team's own phrase."""

    name: str
    # Each project that uses it, with the version there. What the team said is under "".
    versions: dict[str, str] = field(default_factory=dict)
    # The part that implies it, if nothing names it.
    through: str = ""
    # The team's own words for it.
    said_as: list[str] = field(default_factory=list)
    # For one that only admissions show: how many, and from 0 to 1 how sure they make it.
    admissions: int = 0
    sureness: float = 1

    @property
    def is_technology(self) -> bool:
        return self.name in topics() and topics()[self.name].is_technology

    @property
    def is_said(self) -> bool:
        return "" in self.versions

    @property
    def known_versions(self) -> list[str]:
        return sorted(set(self.versions.values()) - {""})

    @property
    def label(self) -> str:
        return f"{self.name} {', '.join(self.known_versions)}".strip()

    @property
    def where(self) -> str:
        return ", ".join(project or "what you said" for project in self.versions) or f"through {self.through}"


@dataclass
class Team:
    parts: dict[str, Part] = field(default_factory=dict)
    excluded: list[str] = field(default_factory=list)
    # Dependencies that the packaged list lacks, each with a project that has it.
    packages: dict[str, str] = field(default_factory=dict)
    language: str = ENGLISH
    # False while all that is known comes from decisions.
    has_profile: bool = False

    @property
    def phrases(self) -> list[str]:
        """The parts that are in the team's own words."""
        return [name for name in self.parts if name not in topics()]

    @property
    def needs(self) -> list[Part]:
        """The parts that a register could cover: those that a project or a sentence names."""
        return [part for part in self.parts.values() if not part.through]

    def versions_of(self, technology: str) -> list[str]:
        return self.parts[technology].known_versions if technology in self.parts else []

    def named(self, text: str) -> str:
        """Returns the part or exclusion that a person means, or '': "postgres" is PostgreSQL, and "React 19" React."""
        names = [*self.parts, *self.excluded]
        exact = [name for name in names if name.lower() == text.lower().strip()]
        leading = [found.topic.name for found in mentions(text.title(), terse=True) if not found.start]
        return next((name for name in exact + leading if name in names), "")

    def rules_out(self, name: str) -> bool:
        """Ruling out Google Cloud rules out GKE too, but not a BigQuery that the team names."""
        return name not in self.parts and not with_implied([name]).isdisjoint(self.excluded)


def load_team(session: Session) -> Team:
    return team_of(load_profile(session))


def team_of(profile: Profile) -> Team:
    team = Team()
    for project in profile.projects:
        team.packages |= dict.fromkeys(project.packages, project.name)
        for use in project.uses:
            if use.technology in topics():
                team.parts.setdefault(use.technology, Part(use.technology)).versions[project.name] = use.version
    _apply_sentences(team, profile.sentences)
    team.excluded = [name for name in team.excluded if name not in profile.removed]
    for name in profile.removed:
        team.parts.pop(name, None)
    for part in list(team.parts):
        for name in sorted(implied_by(part).difference(team.parts, team.excluded, profile.removed)):
            team.parts[name] = Part(name, through=part)
    team.has_profile = bool(team.parts)
    return team


def _apply_sentences(team: Team, sentences: list[str]) -> None:
    statements = []
    for understood in map(understand, sentences):
        statements += understood.statements
        team.language = understood.language or team.language
    named = [found.topic.name for statement in statements if not statement.is_denied for found in statement.named]
    fields = set().union(*map(fields_of, [*team.parts, *named])) - {OFFICE}
    for statement in statements:
        _apply_statement(team, statement, fields)


def _apply_statement(team: Team, statement: Statement, fields: set[str]) -> None:
    """A later statement overrules an earlier one."""
    versions = {found.topic.name: "".join(found.versions[:1]).rstrip("+") for found in statement.mentions_for(fields)}
    if not versions and statement.telling:
        phrase = statement.telling.lower() if statement.is_denied else statement.text
        versions[phrase] = ""
    team.excluded = [name for name in team.excluded if name not in versions]
    for name, version in versions.items():
        if statement.is_denied:
            team.excluded.append(name)
            team.parts = {key: part for key, part in team.parts.items() if _survives(part, name)}
        else:
            part = team.parts.setdefault(name, Part(name))
            part.versions[""] = version
            part.said_as.append(statement.text)


def _survives(part: Part, excluded: str) -> bool:
    """A team that does no deep learning still uses the scikit-learn in its manifests."""
    is_work = excluded in topics() and not topics()[excluded].is_technology
    return part.name != excluded and (part.is_said or is_work or excluded not in with_implied([part.name]))


def implied_by(name: str) -> set[str]:
    return with_implied([name]) | fields_of(name)


def remove(db: Database, names: Sequence[str]) -> list[str]:
    """Takes out projects, sentences or parts, all or none, and returns them as the profile had them."""
    with editing(db) as profile:
        # A sentence that was typed without quotes arrives a word at a time.
        if sentence := _take_out(profile, " ".join(names), exactly=True):
            return [sentence]
        # Parts first, since one is gone already once its sentence or project is.
        team = team_of(profile)
        names = sorted(names, key=lambda name: name not in (*team.parts, *team.excluded))
        removed = [_take_out(profile, name, exactly=False) for name in names]
        if not all(removed):
            absent = one_line(names[removed.index("")], 80)
            raise SkilldeskError(f"The profile holds no {absent}. `skilldesk profile` shows what it holds.")
        return removed


def _take_out(profile: Profile, text: str, *, exactly: bool) -> str:
    """Returns what was taken out, or '' if the text names nothing."""
    wanted = " ".join(text.lower().split()).rstrip("./")
    folder = os.path.realpath(expanded(storable(text)))
    for project in profile.projects:
        if wanted in (project.source.lower(), project.name.lower()) or folder == project.source:
            profile.projects.remove(project)
            return project.source
    for sentence in profile.sentences:
        if wanted == sentence.lower().rstrip("./"):
            profile.sentences.remove(sentence)
            return sentence
    name = team_of(profile).named(text)
    if name and (not exactly or name.lower() == wanted):
        profile.removed.append(name)
        return name
    return ""
