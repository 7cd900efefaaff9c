"""Entries as the options of a multiple-choice question to Jev, TypeSafe's model."""

from collections.abc import Iterable

from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text.sentences import first_sentence

NONE_OF_THESE = "none_of_these"


def criteria(entries: Iterable[RoutedEntry]) -> dict[str, str]:
    options = {entry.name: first_sentence(entry.description) for entry in entries}
    return options | {NONE_OF_THESE: "No listed entry does this, or the request needs none."}
