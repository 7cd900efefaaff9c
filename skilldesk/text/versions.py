"""Reading and comparing the version numbers in prose, in manifests and in a program's output."""

import re
from collections.abc import Collection

from packaging.version import Version

from skilldesk.text.display import normalised

# The numbers of a version, such as (3, 12). Unlike a Version, (3,) stands for every 3.x and not for 3.0.
Release = tuple[int, ...]

_NUMBERS = re.compile(r"[0-9]{1,4}(?:\.[0-9]{1,4}){0,3}")


def release_in(text: str) -> Release:
    """Returns the first version in a text such as "^19.0.0" or "net8.0", or () if there is none."""
    # Chinese and Japanese text may have full-width digits.
    found = _NUMBERS.search(normalised("NFKC", text))
    return Version(found[0]).release if found else ()


def version_fits(named: Collection[str], used: str) -> bool:
    """Says whether a text that names these versions suits a project on `used`, as it does when either is unknown.

    "17+" names that version and all later ones.
    """
    return not named or any(_includes(version, release_in(used)) for version in named)


def _includes(named: str, used: Release) -> bool:
    """Only the numbers that both give are compared, so "3" includes 3.12, and "3.12" includes 3."""
    release = release_in(named)[: len(used)]
    used = used[: len(release)]
    return used >= release if named.endswith("+") else used == release
