"""Which entries a router, or an agent that chooses by description, could mistake a skill for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from typing import Literal

from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.names import slugify
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text.embedder import load_embedder
from skilldesk.text.likeness import Description

# Of the register, for each skill that is checked.
_MOST_EMBEDDED = 30
_MOST_LOOKALIKES = 5


@dataclass(frozen=True)
class Collision:
    entry: str
    by: Literal["content", "name", "description"]
    likeness: float


class Collider:
    """Compares skills with a register that has no index here, so only the nearest by words are embedded."""

    def __init__(self, register: Sequence[RoutedEntry], options: RouterSettings) -> None:
        self._register = register
        self._descriptions = {entry.name: Description(entry.description) for entry in register}
        embedder = load_embedder(options) if register else None
        self._embed = cache(embedder.embed) if embedder else None

    def collisions(self, own: RoutedEntry) -> list[Collision]:
        slug = slugify(own.name)
        exact = {
            entry.name: Collision(entry.name, "content" if entry.digest == own.digest else "name", 1)
            for entry in self._register
            if entry.digest == own.digest or entry.name == own.name or entry.slug == slug
        }
        mine = self._embedded(own)
        by_words = nlargest(
            _MOST_EMBEDDED, self._register, lambda entry: mine.shared_words(self._descriptions[entry.name])
        )
        nearest = {entry.name: self._embedded(entry) for entry in by_words}
        alike = [
            Collision(name, "description", round(mine.likeness(theirs), 2))
            for name, theirs in nearest.items()
            if name not in exact and mine.is_confusable_with(theirs)
        ]
        return [*exact.values(), *nlargest(_MOST_LOOKALIKES, alike, lambda collision: collision.likeness)]

    def _embedded(self, entry: RoutedEntry) -> Description:
        vector = self._embed(f"{entry.name}: {entry.description}") if self._embed else None
        return Description(entry.description, vector)
