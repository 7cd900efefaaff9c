"""Keeps a dialog from listing the same things again for each skill that it shows."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

T = TypeVar("T")
# This many are quicker to read again than to look up.
_MOST_REPEATED = 3


class Repeats:
    def __init__(self) -> None:
        self._listed_for: dict[Hashable, str] = {}

    def fold(self, skill: str, items: Mapping[Hashable, T]) -> tuple[str, list[T]]:
        """Returns words that count the items listed for earlier skills, and the items that are left to list.

        Two items are the same if their keys are.
        """
        repeated = {key: self._listed_for[key] for key in items if key in self._listed_for}
        self._listed_for = dict.fromkeys(items, skill) | self._listed_for
        if len(repeated) <= _MOST_REPEATED:
            return "", list(items.values())
        others = [item for key, item in items.items() if key not in repeated]
        skills = ", ".join(dict.fromkeys(repeated.values()))
        ending = ", and" if others else "."
        return f"{len(repeated):,} listed above for {skills}{ending}", others
