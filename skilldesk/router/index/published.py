"""Where the published index is, and which of its entries have been withdrawn since. Standard library only.

index/current.json names the build in use. A withdrawal is a file in index/withdrawn, written before the
decision commits and removed only once a build without the entry is current. A reader that looks at the marks
first and the pointer second therefore never serves a withdrawn entry.
"""

import hashlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home

# How long after the database was asked for revocations its answer is still trusted.
_TRUSTED_SECONDS = 5
OUT_OF_TOUCH = (
    "Nothing is routed, since a revocation on another machine could be missed. Keep `skilldesk serve` running."
)


@dataclass(frozen=True)
class Pointer:
    build: str
    sequence: int
    recipe: str
    # Tells two databases apart, since a restored one may have reached the same sequence another way.
    stamp: str = ""


class Mark(NamedTuple):
    """Says that a decision took an entry out of the register."""

    file: Path
    sequence: int
    name: str


class Published:
    def __init__(self, home: Home) -> None:
        self.folder = home.index
        self.builds = self.folder / "builds"
        self.approved = home.approved
        self.lock = self.folder / "lock"
        self._pointer = self.folder / "current.json"
        self._marks = self.folder / "withdrawn"
        self._last_contact = self.folder / "heard"

    def note_contact(self, *, is_shared: bool) -> None:
        """Call it once the marks are up to date. Only a shared database can change without this machine's knowing."""
        with suppress(OSError):
            if is_shared:
                self._last_contact.touch()
            else:
                self._last_contact.unlink()

    def is_out_of_touch(self) -> bool:
        """Whether the database is shared, and nothing on this machine has just asked it for revocations."""
        with suppress(OSError):
            return time.time() - self._last_contact.stat().st_mtime > _TRUSTED_SECONDS
        return False

    def require_contact(self) -> None:
        """Stops a reader that cannot ask the database itself from missing a revocation."""
        if self.is_out_of_touch():
            raise SkilldeskError(OUT_OF_TOUCH)

    def state(self) -> tuple[Pointer | None, frozenset[str]]:
        """Returns the build in use, and the names that have been withdrawn since it was made."""
        marks = self.marks()
        pointer = self.pointer()
        return pointer, frozenset(mark.name for mark in marks if not pointer or mark.sequence > pointer.sequence)

    def pointer(self) -> Pointer | None:
        try:
            return Pointer(**json.loads(self._pointer.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None

    def switch(self, pointer: Pointer) -> None:
        write_atomically(self._pointer, json.dumps(asdict(pointer)).encode())
        for mark in self.marks():
            if mark.sequence <= pointer.sequence:
                mark.file.unlink(missing_ok=True)

    def withdraw(self, names: list[str], sequence: int) -> None:
        for name in names:
            path = self._marks / f"{sequence}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
            if not path.exists():
                write_atomically(path, name.encode())

    def marks(self) -> list[Mark]:
        marks = []
        for name in os.listdir(self._marks) if self._marks.is_dir() else ():  # noqa: PTH208 (quicker)
            file = self._marks / name
            with suppress(FileNotFoundError, ValueError):  # Just removed, or still being written.
                marks.append(Mark(file, int(name.partition("-")[0]), file.read_text("utf-8")))
        return marks

    def files_of(self, digest: str) -> Path:
        return self.approved / digest[:24]

    def link_slugs(self, digests: Mapping[str, str]) -> None:
        """Approved files lie under their digests. A link under its slug lets `../slug/SKILL.md` find a skill."""
        wanted = {self.approved / slug: self.files_of(digest).name for slug, digest in digests.items()}
        for path in list(self.approved.glob("*")):
            if path.is_symlink() and str(path.readlink()) != wanted.get(path):
                path.unlink()
        for path, target in wanted.items():
            # It is there already, or this is Windows, where links take a privilege.
            with suppress(OSError):
                path.symlink_to(target, target_is_directory=True)
