"""A repository's pins: the committed file that says which versions it uses. The file may be a stranger's."""

import os
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.git.working_copy import ignoring_rules
from skilldesk.laptop.agents.synced import PINS_FILE, STATE_FILE
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.verify import Difference, differences, own_files
from skilldesk.protocol.export_format import Hash, first_problem
from skilldesk.skills.entry import SKILL_FILE, Kind
from skilldesk.skills.files import folded, sha256
from skilldesk.skills.hashes import BYTECODE, UNKNOWN, Hashes, digest_from, likely_versions, on_disk
from skilldesk.text.display import one_line

_LARGEST_BYTES = 16 * 1024**2
_PLACES = {Kind.SKILL: "skills", Kind.AGENT: "agents"}


def _installed_kind(kind: Kind) -> Kind:
    if kind not in _PLACES:
        raise ValueError("only skills and subagents are installed")
    return kind


class Pins(BaseModel):
    version: Literal[1] = 1
    source: str = Field(min_length=1)
    key: str = ""
    # From the repository's top.
    folders: dict[Annotated[Kind, AfterValidator(_installed_kind)], str] = Field(min_length=1)
    collections: list[str] = []
    entries: list[str] = []
    # By skills/SLUG or agents/SLUG.md.
    digests: dict[Annotated[str, Field(pattern=r"^(skills/[a-z0-9-]+|agents/[a-z0-9-]+\.md)$")], Hash] = {}
    # By the same places, each file's hash and mode, so that a fresh clone can tell which is not as it was pinned.
    files: dict[str, dict[str, str]] = {}
    # What else those folders may hold, written in the same way.
    own: list[str] = []

    def digests_of(self, kind: Kind) -> dict[str, str]:
        """Return them by name on disk."""
        start = f"{_PLACES[kind]}/"
        return {place.removeprefix(start): digest for place, digest in self.digests.items() if place.startswith(start)}

    def version_of(self, kind: Kind, name: str) -> Hashes:
        """Return no files unless those that are listed give the pinned digest."""
        place = f"{_PLACES[kind]}/{name}"
        version = {path: value.split() for path, value in self.files.get(place, {}).items()}
        is_sound = all(len(value) == 2 and path.partition("/")[0] == name for path, value in version.items())
        return version if is_sound and digest_from(version) == self.digests.get(place) else {}


@dataclass(frozen=True)
class PinningRepository:
    root: Path
    # Its source means the same from any folder.
    pins: Pins
    # Whether the file names its source by a path from the repository's top.
    is_relative: bool = False

    @property
    def folders(self) -> dict[Kind, Path]:
        return {kind: self._inside(path) for kind, path in self.pins.folders.items()}

    def _inside(self, path: str) -> Path:
        folder = Path(os.path.realpath(self.root / path)) if path.isprintable() else self.root
        if self.root not in folder.parents or ".git" in map(folded, folder.relative_to(self.root).parts):
            raise SkilldeskError(f"Pinned skills go in a folder within {self.root}, which {one_line(path)} is not.")
        return folder

    def with_new_pins(self, source: str) -> "PinningRepository":
        """Pin what sync has just installed, and write the file."""
        states = [read_state(folder) for folder in self.folders.values()]
        first = states[0]
        entries = sorted((entry for state in states for entry in state.entries.values()), key=attrgetter("location"))
        digests = {entry.location: entry.digest for entry in entries}
        pins = Pins(
            source=self._as_committed(source),
            key=first.key,
            folders=self.pins.folders,
            collections=first.collections,
            entries=first.chosen,
            digests=digests,
            files={
                entry.location: {path: " ".join(value) for path, value in entry.hashes.items()} for entry in entries
            },
            own=sorted(self._present().keys() - digests.keys()),
        )
        write_atomically(self.root / PINS_FILE, pins.model_dump_json(indent=2).encode() + b"\n")
        for folder in self.folders.values():
            # For those who commit the skills too: git must keep their bytes, and not this laptop's state.
            for name, text in ((".gitattributes", "* -text"), (".gitignore", f"/{STATE_FILE}")):
                if not os.path.lexists(folder / name):
                    write_atomically(folder / name, f"{text}\n".encode())
        return replace(self, pins=pins.model_copy(update={"source": source}))

    def _as_committed(self, source: str) -> str:
        """A teammate's clone is in another place."""
        if Path(source).is_absolute() and (self.is_relative or Path(source).resolve().is_relative_to(self.root)):
            return Path(os.path.relpath(Path(source).resolve(), self.root)).as_posix()
        return source

    def left_out_by_git(self) -> Iterator[str]:
        """Yield a sentence for each file that a commit of its skill would lack."""
        for kind, folder in self.folders.items():
            paths = [path for name in self.pins.digests_of(kind) for path in self.pins.version_of(kind, name)]
            rules = ignoring_rules(folder, [path for path in paths if os.path.lexists(folder / path)])
            for path, rule in rules.items():
                # Where the main file is ignored too, the team commits only the pins.
                if kind == Kind.SKILL and f"{path.partition('/')[0]}/{SKILL_FILE}" not in rules:
                    shown = (folder / path).relative_to(self.root).as_posix()
                    yield f"git ignores {shown}, by {rule}. Commit it with `git add --force`."

    def holds_pinned_entries(self) -> bool:
        return not self._present().keys().isdisjoint(self.pins.digests)

    def _present(self) -> dict[str, Path]:
        """Return every entry in the folders, by its place as the pins would write it."""
        return {
            f"{_PLACES[kind]}/{path.name}": path
            for kind, folder in self.folders.items()
            for path in folder.glob("*")
            if path.is_dir() or path.suffix == ".md"
        }

    def differences(self, revoked: Container[str]) -> Iterator[Difference]:
        """Compare the folders with the pins. It needs neither the source nor an earlier sync."""
        for kind, folder in self.folders.items():
            start = folder.relative_to(self.root).as_posix()
            installed = read_state(folder).installed
            for name, digest in self.pins.digests_of(kind).items():
                found = on_disk(folder, name)
                if not found and digest in revoked:
                    rows = [Difference(name, "revoked")]
                elif synced := [version for version in installed.get(name, []) if digest_from(version) == digest]:
                    rows = differences(synced[0], found, own_files(folder, found, is_in_a_repository=True))
                else:
                    approved = self.pins.version_of(kind, name) or pinned_version(found, digest)
                    rows = _differences_in_a_clone(folder, name, approved, found)
                yield from (replace(row, path=f"{start}/{row.path}") for row in rows)
        for place, path in sorted(self._present().items()):
            if place not in self.pins.digests and place not in self.pins.own:
                yield Difference(path.relative_to(self.root).as_posix(), "added")


def _differences_in_a_clone(folder: Path, name: str, approved: Hashes | None, found: Hashes) -> list[Difference]:
    """No sync on this machine put these files here, so git did."""
    if not approved or not found:
        return [Difference(name, "changed" if found else "missing")]
    rules = ignoring_rules(folder, approved.keys() - found.keys())
    rows = []
    for row in differences(approved, found, own_files(folder, found, is_in_a_repository=True)):
        if row.path in rules:
            row = replace(row, cause=f"git ignores it, by {rules[row.path]}")
        elif row.problem == "changed":
            row = replace(row, cause=_what_git_changed(folder / row.path, approved[row.path], found[row.path]))
        elif row.problem == "litter" and BYTECODE.search(row.path):
            # It was committed, and it can run.
            row = replace(row, problem="added")
        rows.append(row)
    return rows


def _what_git_changed(file: Path, approved: list[str], found: list[str]) -> str:
    if approved[0] == found[0]:
        return "its execute bit differs, as when git's core.fileMode is off"
    if found == UNKNOWN:
        return ""
    with_line_feeds = file.read_bytes().replace(b"\r\n", b"\n")
    if approved[0] in map(sha256, (with_line_feeds, with_line_feeds.replace(b"\n", b"\r\n"))):
        return "its line ends were changed, as git does unless the folder's .gitattributes is committed"
    return ""


def pinned_version(found: Hashes, digest: str) -> Hashes | None:
    """Return the pinned version's files, if they are what was found, litter apart."""
    return next((version for version in likely_versions(found) if digest_from(version) == digest), None)


def repository_root(start: Path) -> Path:
    """Return the nearest folder with pins or a .git; failing that, this one."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if os.path.lexists(folder / PINS_FILE) or os.path.lexists(folder / ".git"):
            return folder
    return start


def pinned_repository(start: Path) -> PinningRepository | None:
    file = repository_root(start) / PINS_FILE
    if not os.path.lexists(file):
        return None
    if not file.is_file() or file.stat().st_size > _LARGEST_BYTES:
        raise SkilldeskError(f"{file} is not a file of pins. Delete it, and pin again with `skilldesk sync --pin`.")
    try:
        pins = Pins.model_validate_json(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        problem = first_problem(error)
        raise SkilldeskError(f"{file} is not valid ({problem}). Correct it, or delete it and pin again.") from None
    if not is_relative_path(pins.source):
        return PinningRepository(file.parent, pins)
    pins.source = os.path.normpath(file.parent / pins.source)
    return PinningRepository(file.parent, pins, is_relative=True)


def is_relative_path(source: str) -> bool:
    """Every URL has a colon, as ssh's short form and a drive do."""
    return ":" not in source and not source.startswith(("/", "\\", "~"))


def pinned_folder(folder: Path) -> PinningRepository | None:
    """Return the repository that this folder is, or whose pins fill it."""
    repository = pinned_repository(folder)
    return repository if repository and folder.resolve() in (repository.root, *repository.folders.values()) else None
