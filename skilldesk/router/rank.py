"""Ranking: a quick pass over the whole index, then a close reading of the best few."""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from skilldesk.router.entry import IndexEntry
from skilldesk.router.index import Index, IndexedText, Keys, fitted, pair_keys, stem_keys
from skilldesk.router.model import Vectors, similarities
from skilldesk.skills import words

_READ_CLOSELY = 20
_KEYWORD_HITS = 50
_MOST_STEMS = 48
_SATURATION = 1.2


@dataclass(frozen=True)
class Query:
    text: str
    rarity: dict[str, float]
    pairs: dict[str, float]
    # Of the stems and then of the pairs, in their order.
    keys: Keys
    vector: Vectors | None

    @property
    def mode(self) -> str:
        return "keywords" if self.vector is None else "model"


@dataclass(frozen=True)
class Unindexed:
    """An entry as it would be indexed, for previews."""

    entry: IndexEntry
    text: IndexedText
    vector: Vectors | None


@dataclass(frozen=True)
class Match:
    entry: IndexEntry
    text: IndexedText
    # How often the text holds each of the request's stems and pairs that it holds at all.
    counts: dict[str, int]
    signals: dict[str, float]
    score: float


def read_request(index: Index, text: str, vector: Vectors | None) -> Query:
    stems = words.stems(text)
    rarest = sorted(dict.fromkeys(stems), key=index.rarity, reverse=True)[:_MOST_STEMS]
    rarity = {stem: index.rarity(stem) for stem in rarest}
    pairs = {
        f"{first} {second}": (rarity[first] + rarity[second]) / 2
        for first, second in pairwise(stems[: 4 * _MOST_STEMS])
        if first in rarity and second in rarity
    }
    halves = stem_keys(" ".join(pairs).split())
    return Query(text, rarity, pairs, np.append(stem_keys(rarity), pair_keys(halves[::2], halves[1::2])), vector)


def rank(
    index: Index, request: Query, allowed: Callable[[IndexEntry], bool], extra: Unindexed | None = None
) -> list[Match]:
    rough = np.zeros(len(index.entries), np.float32)
    cosines = rough if request.vector is None else similarities(index.vectors, request.vector)
    keyword_scores = index.search("whole", dict.fromkeys(request.rarity, 1), _KEYWORD_HITS)
    if keyword_scores:
        scores = np.array(list(keyword_scores.values()))
        rough[list(keyword_scores)] = 0.3 * scores / scores.max()
    if request.vector is not None:
        rough += cosines
    best: list[tuple[IndexEntry, IndexedText, float]] = []
    for number in _best_first(rough):
        if len(best) == _READ_CLOSELY or (request.vector is None and not rough[number]):
            break
        if allowed(entry := index.entries[number]):
            best.append((entry, index.text(number), 0.0 if request.vector is None else float(cosines[number])))
    if extra:
        cosine = 0.0 if request.vector is None or extra.vector is None else float(request.vector @ extra.vector)
        best.append((extra.entry, extra.text, cosine))
    terms = [*request.rarity, *request.pairs]
    counts = [{term: n for term, n in zip(terms, text.counts(request.keys), strict=True) if n} for _, text, _ in best]
    # A phrase that all the rivals share, such as their product's name, cannot tell them apart.
    holders = Counter(term for held in counts for term in held)
    telling = {pair: math.log((_READ_CLOSELY + 1) / (holders[pair] + 0.5)) / 2 for pair in request.pairs}
    matches = [_match(index, request, *item, held, telling) for item, held in zip(best, counts, strict=True)]
    return sorted(matches, key=lambda match: (-match.score, match.entry.name))


def _best_first(scores: Vectors) -> Iterator[int]:
    """Sorting everything is slow, and is needed only when policy rules out most of the best."""
    best = np.argpartition(-scores, 4 * _READ_CLOSELY)[: 4 * _READ_CLOSELY].tolist() if len(scores) > 500 else []
    first = sorted(best, key=lambda number: -scores[number])
    yield from first
    yield from (number for number in np.argsort(-scores, kind="stable").tolist() if number not in first)


def _match(
    index: Index,
    request: Query,
    entry: IndexEntry,
    text: IndexedText,
    cosine: float,
    counts: dict[str, int],
    telling: dict[str, float],
) -> Match:
    """BM25's saturating counts. Length weighs in full, so that listing every word gains an entry nothing."""
    head_length = _SATURATION * text.head.count(" ") / index.usual_head
    length = text.length / index.usual_whole
    signals = dict.fromkeys(("head", "whole", "pairs", "telling_pairs"), 0.0)
    for term, count in counts.items():
        if term in request.pairs:
            weight = count / (count + _SATURATION * (0.25 + 0.75 * length))
            signals["pairs"] += request.pairs[term] * weight
            signals["telling_pairs"] += telling[term] * weight
            continue
        signals["whole"] += math.sqrt(request.rarity[term]) * count / (count + 2 * _SATURATION * max(length, 0.2))
        in_head = text.head.count(f" {term} ")
        signals["head"] += request.rarity[term] * in_head / (in_head + head_length)
    name = _name_stems(entry.name)
    signals = {signal: value / math.sqrt(len(request.rarity) + 1) for signal, value in signals.items()} | {
        "cosine": cosine,
        "name": sum(request.rarity.get(stem, 0) for stem in name) / (len(name) or 1),
    }
    weights = fitted()[request.mode]["rank"]
    return Match(entry, text, counts, signals, sum(weights[name] * value for name, value in signals.items()))


@lru_cache(4096)
def _name_stems(name: str) -> frozenset[str]:
    return frozenset(words.stems(words.spaced_name(name)))


def matched_words(text: str, stems: Container[str]) -> list[str]:
    """The words of a text, as typed, whose stems are among these."""
    typed = dict.fromkeys(words.WORD.findall(text[:2000].lower()))
    return [word for word in typed if any(stem in stems for stem in words.stems(word))]
