"""How likely the best match is to be right, judged beside the world's skills as well as the register's."""

import math
import re
from typing import NamedTuple

import numpy as np

from skilldesk.router.ranking.request import Language, Query
from skilldesk.text.embedder import Vectors, similarities

_WORLD_RIVALS = 30
_FLOOR = -7.0
_WANTS_EXPLAINING = re.compile(
    r"^(?:why|explain (?:what|why|how|the)|how (?:does|is|come)|what (?:is|are|does|really|happens))\b"
    r"|\bdifferen\w+ (?:between|from)\b|\bas opposed to\b",
    re.IGNORECASE,
)


class Confidence(NamedTuple):
    """The chance that the first entry is right; that one of the first three is; and that any in the register is."""

    first: float
    top_three: float
    any_entry: float


def need(vector: Vectors, weights: Vectors) -> float:
    # Bounded, so that wording alone can never outweigh a plain match.
    return math.tanh((vector @ weights[:-1] + weights[-1]) / 3)


def request_signals(request: Query) -> dict[str, float]:
    rarity, subject, _ = request.facts.T
    topical = rarity * np.sqrt(subject)
    return {
        "terse": 1 / (1 + len(request.stems)),
        "length": math.log1p(min(len(request.stems), 25)),
        "most_topical": topical.max(initial=0),
        "topical": topical.sum() / (len(topical) + 1),
        "wants_explaining": _WANTS_EXPLAINING.search(request.text) is not None,
        "glossed": request.language is Language.GLOSSED,
    }


def register_signals(scores: Vectors) -> dict[str, float]:
    """Scores come best first, as log odds against none. A floor stands in for the rivals that a register lacks."""
    best, *others = [max(score, _FLOOR) for score in scores[:10].tolist()] + [_FLOOR] * 9
    shares = [math.exp(score - best) for score in [best, *others[:9]]]
    return {
        "score": float(scores[0]),
        "lead": min(best - others[0], 5),
        "lead_on_third": min(best - others[1], 7),
        "fifth": others[3],
        "tenth": others[8],
        "share": -math.log(sum(shares)),
        "share_of_three": math.log(sum(shares[:3]) / sum(shares)),
    }


def world_signals(vector: Vectors, best: Vectors, rivals: Vectors) -> dict[str, float]:
    """How the best entry would fare among the world's skills. One that is much like it is no rival to it."""
    cosines = similarities(rivals, vector)
    nearest = np.argpartition(-cosines, _WORLD_RIVALS)[:_WORLD_RIVALS]
    nearest = nearest[np.argsort(-cosines[nearest])]
    cosines, likeness, own = cosines[nearest], rivals[nearest] @ best, float(vector @ best)
    unlike = np.minimum((1 - likeness) * 2.5, 1)
    return {
        "world_best": float(cosines[:3].sum()) / 3,
        "world_usual": float(cosines[10:].sum()) / (_WORLD_RIVALS - 10),
        "world_place": math.log1p(unlike @ (1 / (1 + np.exp((own - cosines) * 40)))),
        "world_lead": float(((cosines - own) * unlike).max()),
        "world_agrees": float(likeness[:5].sum()) / 5,
    }


def signals(
    request: Query, scores: Vectors, best: Vectors | None, rivals: Vectors, need_weights: Vectors
) -> dict[str, float]:
    found = request_signals(request) | register_signals(scores)
    if request.vector is None or best is None:
        return found
    return found | world_signals(request.vector, best, rivals) | {"need": need(request.vector, need_weights)}


def raised(bar: float) -> float:
    return bar + (1 - bar) * 0.6
