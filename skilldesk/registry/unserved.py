"""Finding the waiting candidate that would have served a request. It is done after the answer, and never changes it."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from skilldesk.errors import SkilldeskError
from skilldesk.queue.listing import Filter
from skilldesk.queue.missed import count_missed
from skilldesk.queue.rows import CandidateRow
from skilldesk.router.entry import IndexEntry, Outcome, Result
from skilldesk.router.index.build import prepare
from skilldesk.router.index.reader import IndexedEntry
from skilldesk.router.prompts import REQUEST_BYTES
from skilldesk.router.query.intents import FOLLOW_UP, OFF_TOPIC
from skilldesk.router.query.translation import load_gloss
from skilldesk.router.route import CONTEXT_CHARACTERS, Router
from skilldesk.search.find import find
from skilldesk.skills import frontmatter
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.vocabulary import State
from skilldesk.text.embedder import Embed

_CANDIDATES_TRIED = 4
_MOST_PENDING = 200


@dataclass(frozen=True)
class _Request:
    text: str
    context: str
    stack: Sequence[str]


class UnservedRequests:
    """Holds requests in memory alone, until `count` has looked at them. A burst loses its oldest."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._pending = deque[_Request](maxlen=_MOST_PENDING)
        self._contender = lru_cache(500)(self._prepared)

    def notice(self, result: Result, text: str, context: str = "", stack: Sequence[str] = ()) -> None:
        if result.outcome != Outcome.NONE or result.is_override or result.intent == OFF_TOPIC:
            return
        if context or result.intent != FOLLOW_UP:
            self._pending.append(_Request(text[:REQUEST_BYTES], context[:REQUEST_BYTES], stack))

    def count(self, router: Router) -> list[CandidateRow]:
        """Returns the candidates that it counted a request for."""
        counted = []
        while self._pending:
            if row := self._candidate_for(router.without_decider(), self._pending.popleft()):
                count_missed(self._desk.db, row.id)
                counted.append(row)
        return counted

    def _candidate_for(self, router: Router, request: _Request) -> CandidateRow | None:
        """Of the best that a search finds, returns the one that the router would be surest to run once admitted."""
        in_english = router.read(f"{request.text} {request.context[-CONTEXT_CHARACTERS:]}").request.text
        if not in_english:
            return None
        best = None
        best_confidence = 0.0
        for row in find(self._desk, in_english, _CANDIDATES_TRIED, Filter(states=[State.WAITING])):
            # Its files may have been pruned since the search.
            with suppress(SkilldeskError, KeyError):
                extra = self._contender(row.digest, row.name, row.description, router.embed)
                result = replace(router, extra=extra).route(request.text, context=request.context, stack=request.stack)
                would_run = result.outcome == Outcome.RUN and row.name in result.picks and not router.entry(row.name)
                if would_run and result.confidence > best_confidence:
                    best = row
                    best_confidence = result.confidence
        return best

    def _prepared(self, digest: str, name: str, description: str, embed: Embed | None) -> IndexedEntry:
        with self._desk.db.read() as session:
            document = frontmatter.parse(content.load_main_files(session, [digest])[digest])
        entry = IndexEntry(name, description, user_only=document.user_only)
        return prepare(entry, document, embed, load_gloss(self._desk.settings.router)).contender
