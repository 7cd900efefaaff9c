"""A folder on disk as a tree, without what git ignores."""

import os
import stat
import sys
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.skills.limits import Limits
from skilldesk.skills.reading.ignored import ignored_in, is_litter
from skilldesk.skills.reading.layout import Found, Mode, Node, is_skill_file, may_be_entry

_OPEN_FLAGS = os.O_RDONLY
if sys.platform != "win32":
    # The file may have become a link or a pipe since it was listed.
    _OPEN_FLAGS |= os.O_NOFOLLOW | os.O_NONBLOCK


class _Folder(NamedTuple):
    # Its path with a closing slash, or '' for the root.
    prefix: str
    is_in_skill: bool = False
    is_ignored: bool = False


class FolderTree:
    commit = ""

    def __init__(self, root: Path, limits: Limits) -> None:
        if not root.is_dir():
            raise SkilldeskError(f"There is no folder at {root}. Check the path.")
        self.root = root.resolve()
        self.name = self.root.name
        self.listing: dict[str, Node] = {}
        # Why each of these paths could not be listed.
        self.unlisted: dict[str, str] = {}
        self._modified: dict[str, float] = {}
        self._limits = limits
        self._followed: set[Path] = set()
        self._ignored: set[str] = set()
        self._entries_seen = 0
        pending = [_Folder("")]
        while pending:
            pending += self._list_folder(pending.pop())

    def _list_folder(self, folder: _Folder) -> list[_Folder]:
        """Lists a folder's files, and returns the folders in it that must be listed too."""
        prefix, is_in_skill, is_ignored = folder
        entries = self._entries_in(prefix)
        if not entries:
            return []
        main = next(filter(is_skill_file, entries), "")
        # A skill that is itself ignored, as installed ones often are, answers only to its own rules.
        stands_alone = bool(main) and not is_in_skill and (is_ignored or prefix + main in self._ignored)
        if stands_alone or not prefix or ".git" in entries or (self.root / prefix).is_symlink():
            ignored = ignored_in(self.root / prefix, alone=stands_alone)
            self._ignored -= {prefix + name for name in entries}
            if main not in ignored:
                self._ignored |= {prefix + path for path in ignored}
        if main:
            is_in_skill = True
        if stands_alone:
            is_ignored = False
        subfolders = []
        for name in sorted(entries.keys() - {".git"}):
            entry = entries[name]
            path = prefix + name
            is_left_out = is_ignored or path in self._ignored or is_litter(name)
            is_folder = entry.is_dir(follow_symlinks=False) or (not is_in_skill and self._follows(entry, path))
            if is_left_out and (is_in_skill or not (is_folder or may_be_entry(f"{self.name}/{path}"))):
                self.listing[path] = Node("ignored", "", 0)
            elif is_folder:
                subfolders.append(_Folder(f"{path}/", is_in_skill, is_left_out))
            else:
                self._list_file(path, entry.stat(follow_symlinks=False))
        return subfolders

    def _entries_in(self, prefix: str) -> dict[str, os.DirEntry[str]]:
        most = self._limits.repository_entries
        try:
            with os.scandir(self.root / prefix) as scan:
                entries = {entry.name: entry for entry in islice(scan, most + 1)}
        except OSError as error:
            if not prefix:
                raise SkilldeskError(f"Cannot read {self.root}: {error.strerror}.") from None
            self.unlisted[prefix[:-1]] = f"the folder cannot be read: {error.strerror}"
            self.listing[prefix[:-1]] = Node("special", "", 0)
            return {}
        self._entries_seen += len(entries)
        if self._entries_seen > most:
            raise SkilldeskError(f"It holds more than limits.repository_entries ({most:,}). Name a smaller folder.")
        return entries

    def _follows(self, entry: os.DirEntry[str], path: str) -> bool:
        """Installers link skill folders into place. One that the walk reaches anyway is not read twice."""
        if not entry.is_symlink():
            return False
        link = Path(entry.path)
        if not link.exists() and link.parent.name in ("skills", self.name):
            self.unlisted[path] = "it is a link to something that is not there"
        if not link.is_dir():
            return False
        target = link.resolve()
        if target.is_relative_to(self.root) or target in self._followed:
            return False
        if not any(target.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")):
            self.unlisted[path] = "it links to a folder elsewhere that is not a skill; crawl that by its own path"
            return False
        self._followed.add(target)
        return True

    def _list_file(self, path: str, status: os.stat_result) -> None:
        mode: Mode = "special"
        if stat.S_ISLNK(status.st_mode):
            mode = "link"
        elif stat.S_ISREG(status.st_mode):
            mode = "executable" if status.st_mode & stat.S_IXUSR else "file"
        version = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"
        self.listing[path] = Node(mode, version, status.st_size)
        self._modified[path] = status.st_mtime

    def list_even_if_ignored(self, path: str) -> None:
        """Lists the file, if it is there and no link leads to it."""
        location = self.root / path
        if location.is_file() and location.resolve() == location:
            self._list_file(path, location.stat())

    def fetch(self, paths: Collection[str]) -> None:
        """Everything is here already."""

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        return {path: self._read(path) for path in paths}

    def _read(self, path: str) -> bytes:
        location = self.root / path
        node = self.listing[path]
        try:
            if node.mode == "link":
                target = location.readlink()
                if target.is_absolute() and any(map(target.is_relative_to, (self.root, *self._followed))):
                    return os.fsencode(os.path.relpath(target, location.parent.resolve()))
                return bytes(target)
            with os.fdopen(os.open(location, _OPEN_FLAGS), "rb") as file:
                data = file.read(node.known_size + 1)
        except OSError as error:
            raise Unreadable(f"{path} cannot be read: {error.strerror}") from None
        if len(data) != node.size:
            raise Unreadable(f"{path} changed while it was being read; crawl again")
        return data

    def last_change(self, found: Found) -> float | None:
        return max(self._modified.get(path, 0) for path in found.members)
