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
from skilldesk.router.index.reader import Contender
from skilldesk.router.query.intents import FOLLOW_UP, OFF_TOPIC
from skilldesk.router.query.translation import load_gloss
from skilldesk.router.query.wording import what_matters
from skilldesk.router.route import Router
from skilldesk.search.find import find
from skilldesk.skills import frontmatter
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.vocabulary import State
from skilldesk.text.embedder import load_embedder

_TRIED, _MOST_PENDING = 4, 200


@dataclass(frozen=True)
class _Asked:
    text: str
    context: str
    stack: Sequence[str]


class Unserved:
    """Holds requests in memory alone, until `count` has looked at them. A burst loses its oldest."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._pending = deque[_Asked](maxlen=_MOST_PENDING)
        self._contender = lru_cache(500)(self._prepared)

    def notice(self, result: Result, text: str, context: str = "", stack: Sequence[str] = ()) -> None:
        if result.outcome == Outcome.NONE and result.decided_by != "override" and result.intent != OFF_TOPIC:
            most = self._desk.settings.router.request_bytes
            if context or result.intent != FOLLOW_UP:
                self._pending.append(_Asked(text[:most], context[:most], stack))

    def count(self, router: Router) -> list[CandidateRow]:
        """Returns the candidates that it counted a request for."""
        counted = []
        while self._pending:
            asked = self._pending.popleft()
            if row := self.candidate_for(router, asked.text, asked.context, asked.stack):
                count_missed(self._desk.db, row.id)
                counted.append(row)
        return counted

    def candidate_for(
        self, router: Router, text: str, context: str = "", stack: Sequence[str] = ()
    ) -> CandidateRow | None:
        """Of the best that a search finds, the one that the router would be surest to run if it were admitted."""
        router = replace(router, options=replace(router.options, decider="local"))
        in_english = router.read(what_matters(f"{text} {context[-600:]}")).request.text
        served = []
        for row in find(self._desk, in_english, _TRIED, Filter(states=[State.WAITING])) if in_english else []:
            # Its files may have been let go since the search.
            with suppress(SkilldeskError, KeyError):
                extra = self._contender(row.digest, row.name, row.description, router.embed is not None)
                result = replace(router, extra=extra).route(text, context=context, stack=stack)
                if result.outcome == Outcome.RUN and row.name in result.picks and not router.entry(row.name):
                    served.append((result.confidence, row))
        return max(served, key=lambda pair: pair[0])[1] if served else None

    def _prepared(self, digest: str, name: str, description: str, with_model: bool) -> Contender:
        with self._desk.db.read() as session:
            document = frontmatter.parse(content.load_main_files(session, [digest])[digest])
        options = self._desk.settings.router
        embedder = load_embedder(options) if with_model else None
        entry = IndexEntry(name, description, user_only=document.user_only)
        return prepare(entry, document.body, embedder.embed if embedder else None, load_gloss(options)).contender
