"""Which commit the skills in a folder come from, where the folder is in a clone."""

import hashlib
import os
import posixpath
import sys
from pathlib import Path

from skilldesk.git.authorship import Authorship, log_arguments
from skilldesk.git.working_copy import git_output
from skilldesk.skills.entry import main_file
from skilldesk.skills.files import File, sha256
from skilldesk.skills.reading.layout import ancestors
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.text.lines import without_returns


class Clone:
    """`git status` is not asked, since it runs whatever filters the repository's settings name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Empty outside a repository.
        self.head = git_output(folder, "rev-parse", "--verify", "HEAD").decode().strip()
        # By path, each file's mode and object.
        self._committed: dict[str, tuple[str, str]] = {}
        # Each committed file that is not on the disk, and the folders above it.
        self._incomplete: set[str] = set()
        for line in git_output(folder, "ls-tree", "-r", "-z", "HEAD").split(b"\0")[:-1]:
            about, _, path = os.fsdecode(line).partition("\t")
            mode, _, blob = about.split()
            self._committed[path] = (mode, blob)
            if not os.path.lexists(folder / path):
                self._incomplete.update([".", path, *ancestors(path)])
        self._blobs = {blob for _, blob in self._committed.values()}

    @property
    def identity(self) -> str:
        """The same for this folder in every clone of a repository. It is a hash, as an address may hold a token."""
        origin = git_output(self._folder, "remote", "get-url", "origin").strip().removesuffix(b".git")
        return sha256(origin + b" " + git_output(self._folder, "rev-parse", "--show-prefix")) if origin else ""

    def is_committed(self, snapshot: Snapshot) -> bool:
        if not self._incomplete.isdisjoint(snapshot.places):
            return False
        return all(self._has(file, snapshot) for file in snapshot.files)

    def _has(self, file: File, snapshot: Snapshot) -> bool:
        algorithm = "sha256" if len(self.head) > 40 else "sha1"
        # git may have given the file other line ends when it wrote it.
        forms = (file.data, without_returns(file.data))
        blobs = {hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest() for data in forms}
        path = snapshot.path
        if file.path != main_file(snapshot.kind):
            path = posixpath.join(posixpath.dirname(path), file.path)
        location = self._folder.resolve() / path
        # What is carried, or reached through a link, is committed somewhere else.
        if not location.is_file() or location.resolve() != location:
            return not self._blobs.isdisjoint(blobs)
        mode, blob = self._committed.get(path, ("", ""))
        return blob in blobs and (sys.platform == "win32" or file.executable == (mode == "100755"))

    def authorship(self, snapshot: Snapshot) -> Authorship:
        if not self.is_committed(snapshot):
            return Authorship()
        return Authorship.from_log(git_output(self._folder, *log_arguments(snapshot.places, self.head)))
