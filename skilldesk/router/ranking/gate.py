"""The signals that say how likely the best match is to be right."""

import math
from typing import NamedTuple

import numpy as np

from skilldesk.router.jobs.kinds import Job
from skilldesk.router.ranking.rank import READ_CLOSELY, Comparison
from skilldesk.router.ranking.request import Language, Query
from skilldesk.text.embedder import Vectors

# Past these, more words or a longer lead say nothing more.
_MOST_WORDS = 25
_LONGEST_LEAD = 5


class Confidence(NamedTuple):
    """The chance that the first entry is right; that one of the first two is; and that any in the register is."""

    first: float
    either: float
    any_entry: float


def signals(request: Query, jobs: dict[Job, float], comparison: Comparison, scores: Vectors) -> dict[str, float]:
    best = scores.argmax()
    behind = np.sort(scores[best] - scores)
    odds = np.exp(-behind)
    length = math.log1p(min(len(request.stems), _MOST_WORDS))
    # A register too small to fill the list often lacks the right entry, and a long request matches a sibling of it.
    is_small = len(scores) < READ_CLOSELY and not request.is_in_conversation
    return {
        "bias": 1,
        "score": float(scores[best]),
        "lead": float(behind[1:].min(initial=_LONGEST_LEAD)),
        "share_of_two": math.log(odds[:2].sum() / odds.sum()),
        **{name: float(comparison.signals[name][best]) for name in ("head", "telling_head", "has_body")},
        "length": length,
        "small_register": is_small,
        "score_if_small": float(scores[best]) if is_small else 0,
        "length_if_small": length if is_small else 0,
        "glossed": request.language is Language.GLOSSED,
        "in_conversation": request.is_in_conversation,
        "in_project": bool(request.stack),
        "continues": jobs[Job.CONTINUE],
        "question": jobs[Job.QUESTION],
    }


def raised(bar: float) -> float:
    return bar + (1 - bar) * 0.6
