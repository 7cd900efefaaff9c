"""The words of an index's names and descriptions, held in memory so that a keystroke costs next to nothing."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from skilldesk.router.index.reader import Index
from skilldesk.router.policy import Policy
from skilldesk.skills.entry import Kind
from skilldesk.text import words
from skilldesk.text.embedder import Vectors

_COMPLETIONS = 8
_COMPLETION_WEIGHT = 0.7
_KEPT_WORDS = 256


@dataclass(frozen=True)
class WordHits:
    rarity: float
    holders: frozenset[int]
    # BM25's share for each entry.
    scores: Vectors


@dataclass(frozen=True)
class Showable:
    # 1 for each entry that may be shown, and otherwise 0.
    mask: Vectors
    counts: dict[Kind, int]


class Keywords:
    def __init__(self, index: Index) -> None:
        self._index = index
        heads = [index.head(number).split() for number in range(len(index.entries))]
        usual = sum(map(len, heads)) / (len(heads) or 1) or 1
        self._weights: dict[str, dict[int, float]] = {}
        for number, head in enumerate(heads):
            damping = 0.3 + 0.9 * len(head) / usual
            for stem, count in Counter(head).items():
                self._weights.setdefault(stem, {})[number] = count / (count + damping)
        self._stems = sorted(self._weights)
        self._showable: tuple[tuple[Policy, bool], Showable] | None = None
        self.hits = lru_cache(_KEPT_WORDS)(self._hits)

    def shown(self, policy: Policy, subagents: bool) -> Showable:
        kept = self._showable
        if not kept or kept[0] != (policy, subagents):
            entries = self._index.entries
            mask = [policy.suggests(entry) and (subagents or entry.kind != Kind.AGENT) for entry in entries]
            kinds = Counter(entry.kind for entry, is_shown in zip(entries, mask, strict=True) if is_shown)
            showable = Showable(np.array(mask, np.float32), {kind: kinds[kind] for kind in Kind if kinds[kind]})
            kept = self._showable = (policy, subagents), showable
        return kept[1]

    def best(self, hits: Collection[WordHits], shown: Showable, most: int) -> list[int]:
        scores = np.zeros(len(shown.mask), np.float32)
        for hit in hits:
            if hit.holders:
                scores += hit.scores
        scores *= shown.mask
        numbers = scores.nonzero()[0]
        if len(numbers) > most:
            numbers = numbers[scores[numbers].argpartition(-most)[-most:]]
        best: list[int] = numbers[(-scores[numbers]).argsort(kind="stable")].tolist()
        return best

    def _hits(self, word: str, is_unfinished: bool) -> WordHits:
        own = words.stems(word)
        guessed = self._completions(word) if is_unfinished else []
        scores, holders = np.zeros(len(self._index.entries), np.float32), set[int]()
        for stem in dict.fromkeys(own + guessed):
            if weights := self._weights.get(stem):
                holders.update(weights)
                numbers = np.fromiter(weights, np.intp, len(weights))
                weight = self._index.rarity(stem) * (1 if stem in own else _COMPLETION_WEIGHT)
                scores[numbers] = np.maximum(scores[numbers], weight * np.fromiter(weights.values(), np.float32))
        return WordHits(max(map(self._index.rarity, (own + guessed)[:2]), default=0), frozenset(holders), scores)

    def _completions(self, unfinished: str) -> list[str]:
        prefix = words.plain(unfinished)
        longer = self._stems[bisect_left(self._stems, prefix) : bisect_left(self._stems, prefix + "\U0010ffff")]
        commonest = sorted(longer, key=lambda stem: -len(self._weights[stem]))[:_COMPLETIONS]
        # `presentat` has already passed `present`, the stem of the word that it will become.
        shorter = (prefix[:length] for length in range(len(prefix) - 1, max(4, len(prefix) - 5), -1))
        return commonest + [stem for stem in shorter if stem in self._weights][:1]


keywords_of = lru_cache(4)(Keywords)
