"""An export that is committed to a git repository. Nothing is checked out, and only the files needed are fetched."""

import threading
from collections.abc import Collection
from functools import cached_property

from skilldesk.errors import SkilldeskError
from skilldesk.git.remote import Remote
from skilldesk.git.tree import GitTree


class GitExport:
    def __init__(self, remote: Remote, place: str) -> None:
        """`place` is BRANCH, BRANCH:FOLDER, :FOLDER or empty. Never a tag or commit, which no revocation reaches."""
        branch, _, folder = place.partition(":")
        self._remote, self._start = remote, f"{folder.strip('/')}/".lstrip("/")
        self._lock = threading.Lock()
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        lines = remote.ask("ls-remote", "--", remote.url, ref).decode(errors="replace").splitlines()
        self.commit = next((line.split()[0] for line in lines if line.endswith(f"\t{ref}")), "")
        if not self.commit:
            raise SkilldeskError(f"{remote.url} has no {f'branch {branch}' if branch else 'default branch'}.")

    @cached_property
    def _tree(self) -> GitTree:
        return GitTree(self._remote, self.commit)

    def fetch(self, paths: Collection[str]) -> None:
        whole = [self._start + path for path in paths]
        if missing := next((path for path in whole if path not in self._tree.listing), ""):
            raise SkilldeskError(
                f"{self._remote.url} does not hold {missing}. Commit an export with `git add --force`."
            )
        if whole:
            self._tree.fetch(whole)

    def read(self, path: str, most: int) -> bytes:
        """After `fetch`."""
        path = self._start + path
        if (self._tree.listing[path].size or 0) > most:
            raise SkilldeskError(f"{path} is larger than {most:,} bytes.")
        with self._lock:
            return self._tree.read([path])[path]

    def close(self) -> None:
        if "_tree" in vars(self):
            self._tree.close()
