"""The commit that last changed a skill, and who wrote it."""

from collections.abc import Sequence
from typing import NamedTuple

from skilldesk.text.display import one_line, storable


class Authorship(NamedTuple):
    commit: str = ""
    author: str = ""

    @classmethod
    def from_log(cls, output: bytes) -> "Authorship":
        commit, _, author = output.decode("utf-8", "replace").strip().partition(" ")
        return cls(commit, one_line(storable(author), 100))


def log_arguments(paths: Sequence[str], head: str) -> list[str]:
    """git passes over a merge that only brought the change in, so the author is not whoever merged it."""
    return ["--literal-pathspecs", "log", "-1", "--no-show-signature", "--format=%H %an", head, "--", *paths]
