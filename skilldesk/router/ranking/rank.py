"""Ranking: a quick pass over the whole index, then a close reading of the best few."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skilldesk.router.corpus_stats import packaged_corpus
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.reader import Field, Index, IndexedEntry, IndexedText
from skilldesk.router.jobs.kinds import Job
from skilldesk.router.policy import Policy
from skilldesk.router.ranking.request import Query
from skilldesk.text import words
from skilldesk.text.embedder import Vectors, similarities

READ_CLOSELY = 16
_KEYWORD_HITS = 50
_SKETCHED_FROM, _CHECKED = 2500, 150
_MOST_KEYWORDS = 12
# BM25's saturation, over the usual length of each Field. Length weighs in full, so listing every word gains nothing.
_PER_STEM = np.array([1.2 / 45, 2.4 / 900, 0], np.float32)
_LEAST_SATURATION = np.array([0.3, 0.5, 0.01], np.float32)


class Comparison(NamedTuple):
    """A request beside its contenders."""

    # Each signal's value for each contender.
    signals: dict[str, Vectors]
    # Whether each contender holds each of the request's stems.
    held: Vectors


@dataclass(frozen=True)
class Match:
    entry: IndexEntry
    # A lead of 1 makes it about three times as likely to be right as another.
    score: float
    # It is for another version than the request's or the project's, or for a stack that neither has.
    is_contradicted: bool


def rough_scores(index: Index, request: Query, hits: int) -> Vectors:
    rough = np.zeros(len(index.entries), np.float32)
    # Common words are the slowest to search for, and decide nothing here.
    rarest = np.argsort(-request.facts[:, 0] * request.facts[:, 1] ** 0.25, kind="stable")[:_MOST_KEYWORDS]
    scores, numbers = index.keywords.search([request.stems[place] for place in rarest], {"whole": 1}, hits)
    if scores:
        rough[numbers["number"]] = 0.3 * np.array(scores) / scores[0]
    if request.vector is None:
        return rough
    if len(rough) < _SKETCHED_FROM or hits == len(rough) or not index.is_fitted_model:
        return rough + similarities(index.vectors, request.vector)
    guessed = rough + similarities(index.sketches, request.vector @ packaged_corpus().axes)
    best = np.argpartition(guessed, -_CHECKED)[-_CHECKED:]
    # The rest keep their order, behind those whose cosine is known.
    guessed -= 3
    guessed[best] = rough[best] + index.vectors[best] @ request.vector
    return guessed


def contenders(index: Index, request: Query, policy: Policy, job: Job) -> list[IndexedEntry]:
    """Returns the best by a quick pass, and then the best of those that serve the job."""
    # A collection's entries need not be among the whole register's best.
    rough = rough_scores(index, request, _KEYWORD_HITS if policy.only is None else len(index.entries))
    best: list[int] = []
    for number in _best_first(rough):
        if len(best) == READ_CLOSELY or (request.vector is None and rough[number] <= 0):
            break
        if policy.suggests(index.entries[number]):
            best.append(number)
    serving = [number for number in index.serving.get(job, ()) if policy.suggests(index.entries[number])]
    serving.sort(key=lambda number: -rough[number])
    return list(map(index.contender, dict.fromkeys(best + serving[:READ_CLOSELY])))


def _best_first(scores: Vectors) -> Iterator[int]:
    """Sorting everything is slow, and is needed only when policy rules out most of the best."""
    best = np.argpartition(-scores, 4 * READ_CLOSELY)[: 4 * READ_CLOSELY] if len(scores) > 500 else np.arange(0)
    first = dict.fromkeys(best[np.argsort(-scores[best], kind="stable")].tolist())
    yield from first
    yield from (number for number in np.argsort(-scores, kind="stable").tolist() if number not in first)


# OpenBLAS now and then raises this flag on finite numbers, from the unused lanes of a short row.
@np.errstate(invalid="ignore")
def compare(request: Query, rivals: list[IndexedEntry]) -> Comparison:
    """Signals that grow with neither the request nor the register."""
    counts = _counts([rival.text for rival in rivals], request)
    lengths = np.array([rival.text.lengths for rival in rivals], np.float32)
    weights = counts / (counts + np.maximum(lengths * _PER_STEM, _LEAST_SATURATION)[:, None])
    size = len(request.stems)
    head, whole, ruled_out = weights[:, :size].transpose(2, 0, 1)
    pairs = weights[:, size:, Field.WHOLE]
    rarity, subject = request.facts.T
    pair_rarity = np.array([rarity[first] + rarity[second] for first, second in request.pairs], np.float32) / 2
    topical = rarity * np.sqrt(subject)
    topical_share = topical / (topical.sum() + 0.1)
    # A word or phrase that all the rivals share, such as their product's name, cannot tell them apart.
    telling = np.log((READ_CLOSELY + 1) / (weights.sum(axis=0) + 0.5)) / 3
    scale = 1 / math.sqrt(size + 1)
    has_body = lengths[:, Field.WHOLE] > 3 * lengths[:, Field.HEAD]
    signals = {
        "head": head @ topical * scale,
        "whole": whole @ np.sqrt(rarity) * scale,
        "whole_topical": whole @ topical * scale,
        "telling_head": head @ (telling[:size, Field.HEAD] * rarity) * scale,
        "telling_whole": whole @ (telling[:size, Field.WHOLE] * rarity) * scale,
        "pairs": pairs @ pair_rarity * scale,
        "telling_pairs": np.sqrt(pairs) @ telling[size:, Field.WHOLE] * scale,
        "ruled_out": (ruled_out * (head == 0)) @ topical_share,
        "covered": np.sqrt(whole) @ topical_share * has_body,
        "has_body": has_body,
    }
    if request.vector is not None:
        signals["cosine"] = np.array([rival.vector for rival in rivals]) @ request.vector
    return Comparison(signals, whole > 0)


def _counts(texts: list[IndexedText], request: Query) -> Vectors:
    """For each text, each of the request's keys and each Field."""
    found = [(text, text.terms.searchsorted(request.keys)) for text in texts]
    is_held = np.array([text.terms.take(places) for text, places in found]) == request.keys
    counts: Vectors = np.array([text.counts.take(places, 0) for text, places in found], np.float32) * is_held[..., None]
    return counts


def matched_words(text: str, stems: Container[str]) -> list[str]:
    """The words of a text, as typed, whose stems are among these."""
    typed = dict.fromkeys(words.WORD.findall(text[:2000].lower()))
    return [word for word in typed if any(stem in stems for stem in words.stems(word))]
