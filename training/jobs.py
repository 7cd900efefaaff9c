"""Fitting which job a prompt starts, on real prompts and on model-written ones."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.common import CASES, rows
from benchmarks.quality.prompt_sets import prompts_of
from benchmarks.quality.routing_sets import EMBEDDINGS, LabelledRequest
from skilldesk.router.jobs.kinds import Job
from skilldesk.router.jobs.starting import JobWeights, wording_signals
from skilldesk.router.query.wording import what_matters

WRITTEN = [LabelledRequest(row["text"], frozenset(), style=row["job"]) for row in rows(CASES / "written_prompts.jsonl")]
# What a written prompt counts for, beside a real one.
WRITTEN_WEIGHT = 0.4
LEAST_PROMPTS = 3
# The two are fitted apart and then added, each at a share, which held up better on other teams than one fit of both.
WORDING_SHARE = 0.6
MEANING_SHARE = 0.5


def _shared_signals(prompts):
    """What only one real team says is left out, so that the weights hold nothing that is theirs."""
    signals = [wording_signals(prompt.task) for prompt in prompts]
    uses = Counter(name for own in signals for name in own)
    teams = defaultdict(set)
    for prompt, own in zip(prompts, signals, strict=True):
        for name in own:
            teams[name].add(prompt.team)
    kept = {
        name for name, count in uses.items() if count >= LEAST_PROMPTS and (len(teams[name]) > 1 or "" in teams[name])
    }
    return [{name: value for name, value in own.items() if name in kept} for own in signals]


@cache
def fit_jobs(teams):
    prompts = [*WRITTEN, *(prompt for team in teams for prompt in prompts_of(team))]
    numbers = {job: number for number, job in enumerate(Job)}
    labels = [numbers.get(prompt.style, numbers[Job.TASK]) for prompt in prompts]
    weights = [1 if prompt.team else WRITTEN_WEIGHT for prompt in prompts]
    columns = DictVectorizer()
    wording = LogisticRegression(C=2, max_iter=300)
    wording.fit(columns.fit_transform(_shared_signals(prompts)), labels, weights)
    meaning = LogisticRegression(C=8, max_iter=300)
    meaning.fit([EMBEDDINGS.embed(what_matters(prompt.task)) for prompt in prompts], labels, weights)
    by_wording = dict(zip(columns.feature_names_, WORDING_SHARE * wording.coef_.T, strict=True))
    by_wording["(any)"] += WORDING_SHARE * wording.intercept_ + MEANING_SHARE * meaning.intercept_
    return JobWeights(by_wording, MEANING_SHARE * meaning.coef_.T)


def write_jobs(weights, folder):
    np.savez_compressed(
        folder / "jobs.npz",
        signals=np.frombuffer("\n".join(weights.by_wording).encode(), np.uint8),
        by_wording=np.array(list(weights.by_wording.values())).round(2).astype(np.float16),
        by_meaning=weights.by_meaning.astype(np.float16),
    )
