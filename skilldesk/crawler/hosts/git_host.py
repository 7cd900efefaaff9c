"""A git host that offers nothing but git. One that offers more extends it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from skilldesk.errors import SkilldeskError
from skilldesk.git.refs import refs_of
from skilldesk.git.remote import Remote, open_remote
from skilldesk.git.tree import GitTree
from skilldesk.skills.reading.layout import Node
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Source
from skilldesk.store.vocabulary import SourceKind, SourceResult


class HostStopped(SkilldeskError):
    """No request of this kind can succeed for now."""


class RateLimited(HostStopped):
    """The host has had too many requests."""


class Unavailable(SkilldeskError):
    """The host says that a repository is gone or blocked."""

    def __init__(self, result: SourceResult, message: str) -> None:
        super().__init__(message)
        self.result = result


class GitHost:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk

    def open(self, source: Source) -> AbstractContextManager[Remote]:
        return self._open(source, {})

    def _open(self, source: Source, config: dict[str, str]) -> AbstractContextManager[Remote]:
        settings = self.desk.settings
        url = source.repository
        if source.kind == SourceKind.GITHUB:
            url = f"{settings.github.url}/{url}.git"
        return open_remote(url, self.desk.home.scratch, settings.limits, config, with_login=source.uses_login)

    @contextmanager
    def tree(self, source: Source, commit: str) -> Iterator[GitTree]:
        """Where the host gives a listing, nothing is downloaded until a file is asked for."""
        with self.open(source) as origin, closing(GitTree(origin, commit, self.listing(source, commit))) as tree:
            yield tree

    def head(self, source: Source) -> str:
        """Returns the commit of the source's ref or default branch; '' for an empty repository."""
        with self.open(source) as origin:
            return refs_of(origin, only_head=not source.ref).commit_of(source.ref)

    def confirmed(self, source: Source) -> Source:
        """Returns the source as it is called now, where the host can tell that it was renamed or has gone."""
        return source

    def listing(self, source: Source, commit: str) -> dict[str, Node] | None:
        """Returns every path with its size, where the host can give them without a download."""
        return None
