"""Matching typed words with entries' names and descriptions. Scores are kept, so that a keystroke costs little."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from skilldesk.router.index.caching import cached_method
from skilldesk.router.index.reader import Index
from skilldesk.router.policy import Policy
from skilldesk.skills.entry import Kind
from skilldesk.text import words
from skilldesk.text.embedder import Vectors

_MOST_COMPLETIONS = 8
# A guess at how a word will end counts for this share of the word itself.
_COMPLETION_WEIGHT = 0.7
_KEPT_WORDS = 256
_KEPT_STEMS = 8192


@dataclass(frozen=True)
class WordScores:
    rarity: float
    # By the entry's number; 0 where it does not hold the word.
    scores: Vectors


@dataclass(frozen=True)
class Showable:
    """The entries that the band may show under one policy."""

    policy: Policy
    with_subagents: bool
    # By the entry's number.
    mask: NDArray[np.bool_]
    counts: dict[Kind, int]


class Keywords:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._showable: Showable | None = None
        self.match = cached_method(self, Keywords._match, _KEPT_WORDS)
        self._holders = cached_method(self, Keywords._find_holders, _KEPT_STEMS)

    def showable(self, policy: Policy, with_subagents: bool) -> Showable:
        kept = self._showable
        if not kept or (kept.policy, kept.with_subagents) != (policy, with_subagents):
            entries = self._index.entries
            mask = [policy.suggests(entry) and (with_subagents or entry.kind != Kind.AGENT) for entry in entries]
            kinds = Counter(entry.kind for entry in compress(entries, mask))
            counts = {kind: kinds[kind] for kind in Kind if kinds[kind]}
            kept = self._showable = Showable(policy, with_subagents, np.array(mask), counts)
        return kept

    def _match(self, word: str, is_unfinished: bool) -> WordScores:
        own = words.stems(word)
        stems = own + self._completions(words.plain(word)) if is_unfinished else own
        scores = np.zeros(len(self._index.entries), np.float32)
        for stem in stems:
            numbers, stem_scores = self._holders(stem)
            weight = 1 if stem in own else _COMPLETION_WEIGHT
            scores[numbers] = np.maximum(scores[numbers], weight * stem_scores)
        return WordScores(max(map(self._index.rarity, stems[:2]), default=0), scores)

    def _find_holders(self, stem: str) -> tuple[NDArray[np.intp], Vectors]:
        """Returns the numbers of the entries whose head holds a stem, and their scores."""
        hits = self._index.keywords.search([stem], {"head": 1}, len(self._index.entries))
        return np.array(hits.numbers["number"], np.intp), np.array(hits.scores, np.float32)

    def _completions(self, prefix: str) -> list[str]:
        searcher = self._index.keywords.searcher
        commonest = [stem for stem, _ in searcher.terms_with_prefix("head", prefix, limit=_MOST_COMPLETIONS)]
        # `presentat` has already passed `present`, the stem of the word that it will become.
        shorter = (prefix[:length] for length in range(len(prefix) - 1, max(4, len(prefix) - 5), -1))
        return commonest + [stem for stem in shorter if searcher.doc_freq("head", stem)][:1]


keywords_of = lru_cache(4)(Keywords)


def best_entries(matches: Iterable[WordScores], showable: Showable, most: int) -> list[int]:
    """Returns the numbers of the entries with the highest sum of scores, best first."""
    scores = showable.mask * sum(match.scores for match in matches)
    numbers = scores.nonzero()[0]
    if len(numbers) > most:
        numbers = numbers[scores[numbers].argpartition(-most)[-most:]]
    return list(numbers[(-scores[numbers]).argsort(kind="stable")].tolist())
