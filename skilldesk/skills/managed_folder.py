"""Changing a folder that others are reading: an export, or an agent's skills.

Each entry comes and goes by one rename, so that neither a reader nor a kill finds half of it.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from skilldesk.disk import exchange
from skilldesk.skills.entry import SKILL_FILE
from skilldesk.skills.files import File, write_files


@dataclass(frozen=True)
class ManagedFolder:
    path: Path
    # It must be on the same file system, and somewhere that no reader looks.
    drafts: Path

    @contextmanager
    def drafting(self) -> Iterator[None]:
        """Clear the drafts before the work, since a kill may have left some, and after it."""
        _delete(self.drafts)
        try:
            yield
        finally:
            _delete(self.drafts)

    def draft(self, files: Iterable[File]) -> None:
        """Write files out of sight. Their paths start at the folder."""
        write_files(self.drafts / "new", files)

    def draft_of(self, name: str) -> Path:
        return self.drafts / "new" / name

    def publish(self, name: str, keep_old_in: Path | None = None) -> None:
        """Put a drafted file or folder in place of whatever has its name."""
        draft = self.draft_of(name)
        place = self.path / name
        place.parent.mkdir(parents=True, exist_ok=True)
        if keep_old_in:
            keep_old_in.mkdir(parents=True, exist_ok=True)
            exchange(draft.rename(keep_old_in / name), place)
        elif draft.is_dir():
            exchange(draft, place)
            _delete(draft)
        else:
            # A file takes the place of a folder only if that is empty.
            with suppress(OSError):
                place.rmdir()
            draft.replace(place)

    def remove(self, name: str) -> None:
        """Delete a file or folder. It works on a full disk."""
        place = self.path / name
        if not _is_real_folder(place):
            place.unlink(missing_ok=True)
            return
        try:
            self.drafts.mkdir(parents=True, exist_ok=True)
            place = place.rename(self.drafts / os.urandom(8).hex())
        except OSError:
            # With no room even for a folder, the main file goes first, since no agent loads a skill without it.
            (place / SKILL_FILE).unlink(missing_ok=True)
        _delete(place)

    def set_aside(self, name: str, keep_in: Path) -> Path:
        """Put a file or folder where no agent loads it, and return that place. It works on a full disk."""
        place = self.path / name
        try:
            keep_in.mkdir(parents=True, exist_ok=True)
            return place.rename(keep_in / name)
        except OSError:
            main = place / SKILL_FILE if place.is_dir() else place
            return main.rename(main.with_suffix(".revoked"))


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _delete(path: Path) -> None:
    """Delete as much as can be deleted. A link is never followed."""
    if _is_real_folder(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()
