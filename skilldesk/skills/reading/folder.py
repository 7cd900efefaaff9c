"""A folder on disk as a tree, without what git ignores."""

import os
import stat
import sys
from collections.abc import Collection
from pathlib import Path

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.skills.limits import Limits
from skilldesk.skills.reading.ignored import ignored_in, is_litter
from skilldesk.skills.reading.layout import Found, Mode, Node, may_be_entry

_CAREFULLY = os.O_RDONLY
if sys.platform != "win32":
    # The file may have become a link or a pipe since it was listed.
    _CAREFULLY |= os.O_NOFOLLOW | os.O_NONBLOCK


class FolderTree:
    commit = ""

    def __init__(self, root: Path, limits: Limits) -> None:
        if not root.is_dir():
            raise SkilldeskError(f"There is no folder at {root}. Check the path.")
        self.root = root.resolve()
        self.name = self.root.name
        self.listing: dict[str, Node] = {}
        self.unlisted: dict[str, str] = {}
        self._modified: dict[str, float] = {}
        self._limits = limits
        self._followed: set[Path] = set()
        self._walk()

    def _walk(self) -> None:
        # Each folder, whether it is in a skill, and whether git ignores it.
        pending = [("", False, False)]
        ignored: set[str] = set()
        seen = 0
        while pending:
            prefix, in_skill, is_ignored = pending.pop()
            entries = []
            try:
                with os.scandir(f"{self.root}/{prefix}") as scan:
                    for entry in scan:
                        entries.append(entry)
                        if (seen := seen + 1) > self._limits.repository_entries:
                            raise SkilldeskError(
                                f"It holds more than limits.repository_entries "
                                f"({self._limits.repository_entries:,}). Name a smaller folder."
                            )
            except OSError as error:
                if not prefix:
                    raise SkilldeskError(f"Cannot read {self.root}: {error.strerror}.") from None
                self.unlisted[prefix[:-1]] = f"the folder cannot be read: {error.strerror}"
                self.listing[prefix[:-1]] = Node("special", "", 0)
                continue
            names = {entry.name for entry in entries}
            main = next((name for name in names if name.lower() == "skill.md"), "")
            # A skill that is itself ignored, as installed ones often are, answers only to its own rules.
            is_apart = bool(main) and not in_skill and (is_ignored or prefix + main in ignored)
            if is_apart or not prefix or ".git" in names or (self.root / prefix).is_symlink():
                found = ignored_in(self.root / prefix, alone=is_apart)
                ignored -= {prefix + name for name in names}
                ignored |= set() if main in found else {prefix + path for path in found}
            in_skill, is_ignored = in_skill or bool(main), is_ignored and not is_apart
            for entry in sorted(entries, key=lambda entry: entry.name):
                path = prefix + entry.name
                if entry.name == ".git":
                    continue
                is_left_out = is_ignored or path in ignored or is_litter(entry.name)
                is_folder = entry.is_dir(follow_symlinks=False) or (not in_skill and self._follows(entry, path))
                if is_left_out and (in_skill or not (is_folder or may_be_entry(f"{self.name}/{path}"))):
                    self.listing[path] = Node("ignored", "", 0)
                elif is_folder:
                    pending.append((path + "/", in_skill, is_left_out))
                else:
                    self._list(path, entry.stat(follow_symlinks=False))

    def _follows(self, entry: os.DirEntry[str], path: str) -> bool:
        """Installers link skill folders into place. One that the walk reaches anyway is not read twice."""
        if not entry.is_symlink():
            return False
        if not Path(entry.path).is_dir():
            if not Path(entry.path).exists() and Path(entry.path).parent.name in ("skills", self.name):
                self.unlisted[path] = "it is a link to something that is not there"
            return False
        target = Path(entry.path).resolve()
        if target.is_relative_to(self.root) or target in self._followed:
            return False
        if not any(target.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")):
            self.unlisted[path] = "it links to a folder elsewhere that is not a skill; crawl that by its own path"
            return False
        self._followed.add(target)
        return True

    def _list(self, path: str, status: os.stat_result) -> None:
        mode: Mode = "special"
        if stat.S_ISLNK(status.st_mode):
            mode = "link"
        elif stat.S_ISREG(status.st_mode):
            mode = "executable" if status.st_mode & stat.S_IXUSR else "file"
        version = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"
        self.listing[path] = Node(mode, version, status.st_size)
        self._modified[path] = status.st_mtime

    def fetch(self, paths: Collection[str]) -> None:
        """Everything is here already."""

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        return {path: self._read(path) for path in paths}

    def _read(self, path: str) -> bytes:
        location, node = self.root / path, self.listing[path]
        try:
            if node.mode == "link":
                target = location.readlink()
                if target.is_absolute() and any(map(target.is_relative_to, (self.root, *self._followed))):
                    return os.fsencode(os.path.relpath(target, location.parent.resolve()))
                return bytes(target)
            with os.fdopen(os.open(location, _CAREFULLY), "rb") as file:
                data = file.read((node.size or 0) + 1)
        except OSError as error:
            raise Unreadable(f"{path} cannot be read: {error.strerror}") from None
        if len(data) != node.size:
            raise Unreadable(f"{path} changed while it was being read; crawl again")
        return data

    def last_change(self, found: Found) -> float | None:
        return max(self._modified.get(path, 0) for path in found.members)
