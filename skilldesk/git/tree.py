"""A git commit as a tree, fetched without a checkout and without the blobs that are not needed."""

import subprocess
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from skilldesk.disk import NO_WINDOW
from skilldesk.errors import SkilldeskError
from skilldesk.git.authorship import Authorship, log_arguments
from skilldesk.git.remote import Remote, TooMuchOutput
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits
from skilldesk.skills.reading.layout import Found, Mode, Node, ancestors
from skilldesk.text.display import one_line

MODES: dict[str, Mode] = {"100755": "executable", "120000": "link", "160000": "submodule"}
_LONGEST_LOG_BYTES = 64 * 1024**2
# A generous average for one line of a listing.
_BYTES_AN_ENTRY = 300
# A commit that touches fewer skills than this is never taken for a bulk change.
_LEAST_BULK = 10


def too_many_entries(limits: Limits) -> SkilldeskError:
    return SkilldeskError(f"It holds more than limits.repository_entries ({limits.repository_entries:,}).")


class GitTree:
    def __init__(self, origin: Remote, commit: str, listing: dict[str, Node] | None = None) -> None:
        """`listing` is the commit's paths with their sizes, where an API gave them."""
        self.name = origin.url.rstrip("/").rpartition("/")[2].removesuffix(".git")
        self.commit = commit
        self._origin = origin
        self._reader: subprocess.Popen[bytes] | None = None
        # None until the commit is here. With a listing, it can come in one download with the first files.
        self._missing: set[str] | None = None
        if not listing:
            self._fetch_commit(set())
        self.listing = listing or self._list()

    def _fetch_commit(self, objects: set[str]) -> set[str]:
        """Fetches the commit with these blobs, and returns the blobs that are still missing."""
        self._origin.fetch([self.commit, *sorted(objects)])
        listed = self._origin.run(
            "rev-list", "--objects", "--no-object-names", "--missing=print", "--no-walk", self.commit
        )
        self._missing = {line[1:] for line in listed.decode().split() if line.startswith("?")}
        return self._missing

    def _list(self) -> dict[str, Node]:
        most = self._origin.limits.repository_entries
        try:
            output = self._origin.run("ls-tree", "-r", "-z", self.commit, most_output=most * _BYTES_AN_ENTRY)
            if output.count(b"\0") > most:
                raise TooMuchOutput
        except TooMuchOutput:
            raise too_many_entries(self._origin.limits) from None
        listing = {}
        for line in output.decode("utf-8", "surrogateescape").split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, _, oid = about.split()
            listing[path] = Node(MODES.get(mode, "file"), oid, None)
        return listing

    def fetch(self, paths: Collection[str]) -> None:
        objects = {self.listing[path].version for path in paths}
        absent = self._fetch_commit(objects) if self._missing is None else self._missing
        if missing := objects & absent:
            self.close()
            self._origin.fetch(sorted(missing))
            absent -= missing
        checked = self._origin.run("cat-file", "--batch-check=%(objectname) %(objectsize)", lines=objects)
        sizes = dict(line.split() for line in checked.decode().splitlines())
        if "missing" in sizes.values():
            raise SkilldeskError("The server did not send every file. Crawl it again.")
        for path in paths:
            node = self.listing[path]
            self.listing[path] = node._replace(size=int(sizes[node.version]))

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        self._reader = self._reader or subprocess.Popen(
            ["git", "cat-file", "--batch=%(objectsize)"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._origin.environment,
            creationflags=NO_WINDOW,
        )
        assert self._reader.stdin and self._reader.stdout
        contents = {}
        for path in paths:
            self._reader.stdin.write(f"{self.listing[path].version}\n".encode())
            self._reader.stdin.flush()
            size = self._reader.stdout.readline().strip()
            contents[path] = self._reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
            if not size.isdigit() or len(contents[path]) != int(size):
                raise SkilldeskError(f"git could not read {one_line(path)}. Crawl it again.")
        return contents

    def close(self) -> None:
        if self._reader:
            self._reader.kill()
            self._reader.communicate()
            self._reader = None

    def last_change(self, found: Found) -> float | None:
        if found.kind == Kind.SKILL and found.folder:
            return self._changes.get(found.folder)
        return max((self._changes[path] for path in found.members if path in self._changes), default=None)

    def authorship(self, paths: Sequence[str]) -> Authorship:
        return Authorship.from_log(self._origin.run(*log_arguments(paths, self.commit)))

    @cached_property
    def _changes(self) -> dict[str, float]:
        """When each file and folder last changed. A commit that touches most skills dates only those it added."""
        options = ["--first-parent", "--diff-merges=first-parent", "--no-renames", "--name-only", "-z"]
        log = self._origin.run(
            "log", *options, "--format=%x00%x00%ct", self.commit, most_output=_LONGEST_LOG_BYTES, may_cut=True
        )
        changes: dict[str, float] = {}
        first_in_bulk: dict[str, float] = {}
        bulk = max(_LEAST_BULK, _skills_among(self.listing) // 2)
        # No path is empty, so a run of NULs can only be the start of a commit.
        for commit in log.decode("utf-8", "surrogateescape").split("\0\0\0"):
            date, *paths = commit.lstrip("\0").replace("\0\n", "\0", 1).split("\0")
            if date.isdigit():
                places = {place for path in paths if path not in changes for place in (path, *ancestors(path))}
                dates = first_in_bulk if _skills_among(paths) >= bulk else changes
                dates.update({place: float(date) for place in places if place not in changes})
        return first_in_bulk | changes


def _skills_among(paths: Iterable[str]) -> int:
    return sum(1 for path in paths if path.lower().endswith("/skill.md"))
