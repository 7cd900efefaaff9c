"""The profile as it is stored: the projects that were read, the team's sentences and a person's corrections."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session

from skilldesk.errors import SkilldeskError
from skilldesk.profile.sentences import understand
from skilldesk.stack.project import Use
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.vocabulary import SourceKind
from skilldesk.text.display import storable
from skilldesk.text.words import WORD

_MARKER = "profile"


@dataclass(frozen=True)
class Project:
    """One of the team's own repositories or folders."""

    kind: SourceKind
    location: str
    name: str
    ref: str = ""
    folder: str = ""
    # Whether git may use the credentials of the person who named it on the command line.
    uses_login: bool = False
    # What was read, so that an unchanged repository is not downloaded again.
    version: str = ""
    read_at: datetime | None = None
    uses: list[Use] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    # Why the last run could not read it again.
    failure: str = ""

    @property
    def source(self) -> str:
        return f"{self.location}{self.folder and '/'}{self.folder}{self.ref and '#'}{self.ref}"


@dataclass
class Profile:
    projects: list[Project] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    # Parts that a person took out, which reading the projects again must not bring back.
    removed: list[str] = field(default_factory=list)


def load_profile(session: Session) -> Profile:
    return marker(session, _MARKER, Profile)


@contextmanager
def editing(db: Database) -> Iterator[Profile]:
    with db.write() as session:
        yield (profile := load_profile(session))
        set_marker(session, _MARKER, profile)
        queue_changed(session)


def keep_project(db: Database, project: Project, *, only_if_known: bool = False) -> None:
    with editing(db) as profile:
        if any(known.source == project.source for known in profile.projects):
            profile.projects = [project if known.source == project.source else known for known in profile.projects]
        elif not only_if_known:
            profile.projects.append(project)


def say(db: Database, text: str, most_characters: int) -> None:
    if len(text) > most_characters:
        raise SkilldeskError(f"That is over {most_characters:,} characters. Shorten it, or raise queue.say_characters.")
    if not WORD.search(text := " ".join(storable(text).split())):
        raise SkilldeskError('Say what the team does or avoids, such as "we write launch emails" or "no Google Cloud".')
    said = understand(text).statements
    named = {found.topic.name for s in said for found in s.mentions_for(set())} | {s.text for s in said}
    with editing(db) as profile:
        profile.sentences = [*(known for known in profile.sentences if known.lower() != text.lower()), text]
        profile.removed = [name for name in profile.removed if name not in named]
