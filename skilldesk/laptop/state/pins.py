"""A repository's pins: the committed file that says which versions it uses. The file may be a stranger's."""

import os
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.synced import PINS_FILE, STATE_FILE
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.verify import Difference, differences
from skilldesk.protocol.export_format import Hash, first_problem
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import folded
from skilldesk.skills.hashes import BYTECODE, Hashes, digest_from, on_disk, without_litter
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
    # What else those folders may hold, written in the same way.
    own: list[str] = []

    def digests_of(self, kind: Kind) -> dict[str, str]:
        """Return them by name on disk."""
        start = f"{_PLACES[kind]}/"
        return {place.removeprefix(start): digest for place, digest in self.digests.items() if place.startswith(start)}


@dataclass(frozen=True)
class PinningRepository:
    root: Path
    pins: Pins

    @property
    def folders(self) -> dict[Kind, Path]:
        return {kind: self._inside(path) for kind, path in self.pins.folders.items()}

    def _inside(self, path: str) -> Path:
        folder = Path(os.path.realpath(self.root / path)) if path.isprintable() else self.root
        if self.root not in folder.parents or ".git" in map(folded, folder.relative_to(self.root).parts):
            raise SkilldeskError(f"Pinned skills go in a folder within {self.root}, which {one_line(path)} is not.")
        return folder

    def write_pins(self, source: str) -> Path:
        """Pin what sync has just installed, and return the file."""
        states = [read_state(folder) for folder in self.folders.values()]
        first = states[0]
        digests = {entry.location: entry.digest for state in states for entry in state.entries.values()}
        pins = Pins(
            source=source,
            key=first.key,
            folders=self.pins.folders,
            collections=first.collections,
            entries=first.chosen,
            digests=dict(sorted(digests.items())),
            own=sorted(self._present().keys() - digests.keys()),
        )
        write_atomically(self.root / PINS_FILE, pins.model_dump_json(indent=2).encode() + b"\n")
        for folder in self.folders.values():
            # For those who commit the skills too: git must keep their bytes, and not this laptop's state.
            for name, text in ((".gitattributes", "* -text"), (".gitignore", f"/{STATE_FILE}")):
                if not os.path.lexists(folder / name):
                    write_atomically(folder / name, f"{text}\n".encode())
        return self.root / PINS_FILE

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
                for row in _entry_differences(folder, name, digest, installed.get(name, []), revoked):
                    yield Difference(f"{start}/{row.path}", row.problem)
        for place, path in sorted(self._present().items()):
            if place not in self.pins.digests and place not in self.pins.own:
                yield Difference(path.relative_to(self.root).as_posix(), "added")


def _entry_differences(
    folder: Path, name: str, digest: str, installed: list[Hashes], revoked: Container[str]
) -> list[Difference]:
    found = on_disk(folder, name)
    if not found and digest in revoked:
        return [Difference(name, "revoked")]
    # Only a sync on this machine knows the files, and so which of them differ.
    for version in installed:
        if digest_from(version) == digest:
            return differences(version, found)
    if approved := pinned_version(found, digest):
        # Bytecode in a fresh clone was committed, and it can run.
        litter = sorted(found.keys() - approved.keys())
        return [Difference(path, "added" if BYTECODE.search(path) else "litter") for path in litter]
    return [Difference(name, "changed" if found else "missing")]


def pinned_version(found: Hashes, digest: str) -> Hashes | None:
    """Return the pinned version's files, if they are what was found, litter apart."""
    return next((version for version in (found, without_litter(found)) if digest_from(version) == digest), None)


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
        return PinningRepository(file.parent, Pins.model_validate_json(file.read_bytes().removeprefix(b"\xef\xbb\xbf")))
    except ValidationError as error:
        problem = first_problem(error)
        raise SkilldeskError(f"{file} is not valid ({problem}). Correct it, or delete it and pin again.") from None


def pinned_folder(folder: Path) -> PinningRepository | None:
    """Return the repository that this folder is, or whose pins fill it."""
    repository = pinned_repository(folder)
    return repository if repository and folder.resolve() in (repository.root, *repository.folders.values()) else None
