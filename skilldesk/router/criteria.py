"""Entries as the options of a Jev Choice."""

import re
from collections.abc import Iterable

from skilldesk.router.entry import IndexEntry

NONE_OF_THESE = "none_of_these"


def first_sentence(description: str) -> str:
    return re.split(r"(?<=[.!?])\s", " ".join(description.split()), maxsplit=1)[0][:200]


def criteria(entries: Iterable[IndexEntry]) -> dict[str, str]:
    options = {entry.name: first_sentence(entry.description) for entry in entries}
    return options | {NONE_OF_THESE: "No listed entry does this, or the request needs none."}
