"""The commit that last changed a skill, and who wrote it."""

import posixpath
from typing import NamedTuple

from skilldesk.skills.entry import Kind
from skilldesk.skills.need import NeedKind
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.text.display import one_line, storable


class Authorship(NamedTuple):
    commit: str = ""
    author: str = ""

    @classmethod
    def from_log(cls, output: bytes) -> "Authorship":
        commit, _, author = output.decode("utf-8", "replace").strip().partition(" ")
        return cls(commit, one_line(storable(author), 100))


def paths_of(snapshot: Snapshot) -> list[str]:
    """Returns its folder, or a subagent's file, and what it carries."""
    own = posixpath.dirname(snapshot.path) if snapshot.kind == Kind.SKILL else snapshot.path
    carried = [need.path for need in snapshot.needs if need.kind == NeedKind.FILE and need.path and not need.problem]
    return [own or ".", *carried]


def log_arguments(snapshot: Snapshot, head: str) -> list[str]:
    """git passes over a merge that only brought the change in, so the author is not whoever merged it."""
    return [
        "--literal-pathspecs",
        "log",
        "-1",
        "--no-show-signature",
        "--format=%H %an",
        head,
        "--",
        *paths_of(snapshot),
    ]
