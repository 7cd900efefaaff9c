"""Telling a request that an entry's verdict said should not trigger it."""

from functools import lru_cache

from skilldesk.router.index.reader import IndexedEntry
from skilldesk.router.ranking.request import Query
from skilldesk.text.embedder import Embed
from skilldesk.text.likeness import Description


def is_near_miss(request: Query, contender: IndexedEntry, embed: Embed | None) -> bool:
    """It must be nearer to one of those than to the entry itself, since they are written to sound like its job."""
    asked = Description(request.gist, request.vector)
    own = contender.description
    near_misses = (_described(text, embed) for text in contender.entry.not_for)
    return any(asked.asks_the_same_as(other) and asked.likeness(other) > asked.likeness(own) for other in near_misses)


@lru_cache(1024)
def _described(text: str, embed: Embed | None) -> Description:
    """They are embedded when their entry first leads, so that indexing need not."""
    return Description(text, embed(text) if embed else None)
