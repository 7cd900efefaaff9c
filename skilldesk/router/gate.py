"""How likely the best match is to be right, from signals that grow with neither request nor register."""

import math
import re
from functools import cache
from typing import NamedTuple

import numpy as np

from skilldesk.router.index import Index, fitted
from skilldesk.router.model import Vectors
from skilldesk.router.rank import Match, Query

# Scores are log odds, so this is a lead of less than two to one.
_DEAD_HEAT = 0.7
_WANTS_EXPLAINING = re.compile(
    r"^(?:why|explain (?:what|why|how|the)|how (?:does|is|come)|what (?:is|are|does|really|happens))\b"
    r"|\bdifferen\w+ (?:between|from)\b|\bas opposed to\b",
    re.IGNORECASE,
)


class Confidence(NamedTuple):
    first: float
    top_three: float


@cache
def need_weights() -> Vectors:
    return np.array(fitted()["need"]["weights"], np.float32)


def squashed(log_odds: float) -> float:
    # Bounded, so that wording alone can never outweigh a plain match.
    return math.tanh(log_odds / 3) * 3


def need(index: Index, request: Query) -> float:
    """Log odds that a request so worded wants a skill at all, as against chat, a question or a plain edit."""
    if request.vector is None or index.model != fitted()["need"]["model"]:
        return 0.0
    return squashed(request.vector @ need_weights()[:-1] + need_weights()[-1])


def signals(index: Index, request: Query, matches: list[Match]) -> dict[str, float]:
    best = matches[0]
    # An ordinary unrelated entry stands in for the rivals that a small register lacks.
    floor = min(fitted()[request.mode]["floor"], best.score)
    scores = [max(match.score, floor) for match in matches] + [floor] * 10
    total = sum(request.rarity.values()) + 0.5
    missing = [rarity for stem, rarity in request.rarity.items() if stem not in best.counts]
    in_head = [rarity for stem, rarity in request.rarity.items() if f" {stem} " in best.text.head]
    has_body = best.text.length > 3 * best.text.head.count(" ")
    covered = 1 - (sum(missing) + 0.5) / total
    shares = [math.exp(score - best.score) for score in scores[:10]]
    return best.signals | {
        "lead": min(scores[0] - scores[1], 6),
        "lead_on_fifth": min(scores[0] - scores[4], 10),
        "share": math.log(1 / sum(shares)),
        "share_of_three": math.log(sum(shares[:3]) / sum(shares)),
        "has_body": has_body,
        "covered": covered * has_body,
        "rarest_missing": max(missing, default=0) * has_body,
        "covered_by_head": sum(in_head) / total,
        "rarest_in_head": max(in_head, default=0),
        "terse": 1 / (1 + len(request.rarity)),
        "wants_explaining": _WANTS_EXPLAINING.search(request.text) is not None,
        "need": need(index, request),
    }


def confidence(index: Index, request: Query, matches: list[Match]) -> Confidence:
    if not matches:
        return Confidence(0, 0)
    values = signals(index, request, matches) | {"bias": 1.0}
    first, top_three = (
        1 / (1 + math.exp(-sum(weight * values[name] for name, weight in fitted()[request.mode][gate].items())))
        for gate in Confidence._fields
    )
    top_three = max(first, top_three)
    # The fitted weights have seen few twins, and would run whichever is ahead by a hair.
    return Confidence(min(first, top_three / 2) if values["lead"] < _DEAD_HEAT else first, top_three)


def raised(bar: float) -> float:
    return bar + (1 - bar) * 0.6
