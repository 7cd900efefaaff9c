"""Reading and comparing the version numbers in prose, in manifests and in a program's output."""

import re
from collections.abc import Collection

from packaging.version import Version

from skilldesk.text.display import normalised

# The numbers of a version, such as (3, 12). Unlike a Version, (3,) stands for every 3.x and not for 3.0.
Release = tuple[int, ...]

_NUMBERS = re.compile(r"[0-9]{1,4}(?:\.[0-9]{1,4}){0,3}")
_MINOR = r"([0-9]{1,4}(?:\.[0-9]{1,3})?)(?:\.[0-9x]{1,4})*"
_RANGE = re.compile(rf"(>=? ?)?v?{_MINOR}(?:(?: ?[-–] ?| to )v?{_MINOR}|( ?\+| or (?:later|newer)))?")


def release_in(text: str) -> Release:
    """Returns the first version in a text such as "^19.0.0" or "net8.0", or () if there is none."""
    # Chinese and Japanese text may have full-width digits.
    found = _NUMBERS.search(normalised("NFKC", text))
    return Version(found[0]).release if found else ()


def as_range(written: str) -> str:
    """Returns a range as "5", "3.12", "17+" or "2-3", or '' if the text is not one."""
    found = _RANGE.fullmatch(written.strip().lower())
    if not found:
        return ""
    at_least, lowest, highest, or_later = found.groups()
    if highest:
        return f"{lowest}-{highest}"
    return f"{lowest}+" if at_least or or_later else lowest


def version_fits(named: Collection[str], used: str) -> bool:
    """Says whether a text that names these versions suits a project on `used`, as it does when either is unknown.

    "17+" names that version and all later ones, and "2-3" those two and all between.
    """
    return not named or any(compare_with(version, used) == 0 for version in named)


def compare_with(named: str, used: str) -> int:
    """Returns -1 if `used` is older than the range, 1 if it is newer, and otherwise 0.

    Only the numbers that both give are compared, so "3" includes 3.12, and "3.12" includes 3.
    """
    own = release_in(used)
    lowest = release_in(named)
    highest = release_in(named.rpartition("-")[2])
    if own[: len(lowest)] < lowest[: len(own)]:
        return -1
    if not named.endswith("+") and own[: len(highest)] > highest[: len(own)]:
        return 1
    return 0
