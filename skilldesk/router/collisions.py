"""Which entries a router, or an agent that chooses by description, could mistake a skill for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from typing import Literal

from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import RoutedEntry
from skilldesk.skills.names import slugify
from skilldesk.text.embedder import load_embedder
from skilldesk.text.words import overlap, stems

ALIKE_IN_MEANING, ALIKE_IN_WORDS = 0.6, 0.2
_MOST_EMBEDDED = 30


@dataclass(frozen=True)
class Collision:
    entry: str
    by: Literal["content", "name", "description"]
    likeness: float


class Collider:
    """For a register that has no index here, so only the likeliest by words are compared by meaning."""

    def __init__(self, register: Sequence[RoutedEntry], options: RouterSettings) -> None:
        self._words = [(entry, frozenset(stems(entry.description))) for entry in register]
        embedder = load_embedder(options) if register else None
        self._vector = embedder and cache(embedder.embed)

    def collisions(self, own: RoutedEntry) -> list[Collision]:
        words, slug = frozenset(stems(own.description)), slugify(own.name)
        shared = {entry.name: overlap(words, theirs) for entry, theirs in self._words}
        found = {name: likeness for name, likeness in shared.items() if likeness >= ALIKE_IN_WORDS}
        if self._vector:
            near = nlargest(_MOST_EMBEDDED, (entry for entry, _ in self._words), lambda entry: shared[entry.name])
            mine, *others = [self._vector(f"{entry.name}: {entry.description}") for entry in (own, *near)]
            meanings = {entry.name: float(mine @ vector) for entry, vector in zip(near, others, strict=True)}
            found |= {name: value for name, value in meanings.items() if value >= ALIKE_IN_MEANING}
        exact = [
            Collision(entry.name, "content" if entry.digest == own.digest else "name", 1)
            for entry, _ in self._words
            if entry.digest == own.digest or entry.name == own.name or entry.slug == slug
        ]
        alike = (name for name in nlargest(5, found, found.__getitem__) if all(name != row.entry for row in exact))
        return exact + [Collision(name, "description", round(found[name], 2)) for name in alike]
