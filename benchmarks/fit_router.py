"""Fit the router's weights on the routing sets: python -m benchmarks.fit_router

It writes skilldesk/router/data/fitted.json. benchmarks.routing calls `fit` on folds to cross-validate.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.routing_sets import EMBEDDINGS, OPTIONS, ROSTERS, SETS, index_of
from skilldesk.router import DATA, gate
from skilldesk.router.aliases import translated
from skilldesk.router.index import fitted
from skilldesk.router.model import model_name
from skilldesk.router.rank import rank, read_request
from skilldesk.skills import words

SET_WEIGHTS = {"hermes": 1, "typed": 0.6, "nvidia": 1, "toole": 1.2, "short": 0.5, "plain": 0.25}
SMALL_REGISTERS = [1, 2, 3, 5, 8, 12, 20, 30]
START = {"cosine": 16, "head": 3, "whole": 8, "pairs": 0, "telling_pairs": 5, "name": 0}


@dataclass
class Example:
    index: object
    task: str
    expect: list
    weight: float
    covered: bool  # In its own set's whole roster, which a small register is drawn from.
    small: bool = False

    def __post_init__(self):
        self.text = translated(words.prose(self.task), {})
        self.vector = EMBEDDINGS.embed(self.text)

    def ranked(self, mode):
        request = read_request(self.index, self.text, self.vector if mode == "model" else None)
        return request, rank(self.index, request, lambda entry: True)


def common_words():
    """The share of skills that hold each word, for words that are common in both rosters with bodies."""
    shares = []
    for roster in (ROSTERS["hermes"], ROSTERS["nvidia"]):
        held = Counter(stem for row in roster for stem in set(words.stems(f"{row['description']} {row['body']}")))
        shares.append({stem: count / len(roster) for stem, count in held.items()})
    least = {stem: min(share, shares[1].get(stem, 0)) for stem, share in sorted(shares[0].items())}
    return {stem: round(share, 2) for stem, share in least.items() if share >= 0.05}


@cache
def examples():
    """Every case on its whole roster, and a sample on small registers, so that confidence holds there too."""
    chance = random.Random(1)
    whole = {name: index_of(roster) for name, roster in ROSTERS.items()}
    found = []
    for name, weight in SET_WEIGHTS.items():
        roster, cases = SETS[name]
        found += [
            Example(whole[roster], case["task"], case["expect"], weight / len(cases), bool(case["expect"]))
            for case in cases
        ]
        wanted = [row for row in ROSTERS[roster] if any(row["name"] in case["expect"] for case in cases)]
        for size in SMALL_REGISTERS * 3 if wanted else []:
            rows = chance.sample(wanted, size)
            index = index_of(rows)
            fitting = [case for case in cases if set(case["expect"]) & index.numbers.keys()][:8]
            found += [
                Example(index, case["task"], case["expect"], weight / 900, bool(case["expect"]), small=True)
                for case in fitting + chance.sample(cases, 8)
            ]
    return found


def logistic(rows, labels, weights, penalty):
    x = np.c_[np.array(rows, float), np.ones(len(rows))]
    weights = np.array(weights) / np.mean(weights)
    ridge = np.diag([penalty] * (x.shape[1] - 1) + [1e-6])
    fit = np.zeros(x.shape[1])
    for _ in range(12):
        p = 1 / (1 + np.exp(-x @ fit))
        curvature = (x.T * weights * p * (1 - p)) @ x + ridge
        fit -= np.linalg.solve(curvature, x.T @ (weights * (p - np.array(labels))) + ridge @ fit)
    return fit


def fit_need(cases):
    covered = sum(case.weight for case in cases if case.covered)
    other = sum(case.weight for case in cases) - covered
    weights = [case.weight / (covered if case.covered else other) for case in cases]
    return logistic([case.vector for case in cases], [case.covered for case in cases], weights, 1)


def fit_rank(cases, mode):
    """A softmax over each case's closely read entries, by Newton's method."""
    lists = []
    for case in cases:
        matches = case.ranked(mode)[1]
        if any(right := [match.entry.name in case.expect for match in matches]):
            signals = np.array([[match.signals[name] for name in START] for match in matches])
            lists.append((signals, np.array(right), case.weight))
    usual_weight = np.mean([weight for *_, weight in lists])
    fit = np.zeros(len(START))
    for _ in range(10):
        slope, curvature = 0.1 * fit, 0.1 * np.eye(len(fit))
        for signals, right, weight in lists:
            p = np.exp(signals @ fit - max(signals @ fit))
            p /= p.sum()
            centred = signals - p @ signals
            slope = slope + weight / usual_weight * (p - p * right / (p @ right)) @ signals
            curvature += weight / usual_weight * (centred.T * p) @ centred
        fit -= np.linalg.solve(curvature, slope)
    return dict(zip(START, fit.round(3).tolist(), strict=True))


def fit(excluded=frozenset()):
    """Fit on every case but the excluded tasks, and make the router in this process use the result."""
    weights = fitted()
    weights["common"] = common_words()
    cases = [case for case in examples() if case.task not in excluded]
    whole = [case for case in cases if not case.small]
    # The gate must see the need signal as it will be in use: from a fit that never saw the request.
    part = {task: number % 5 for number, task in enumerate(sorted({case.task for case in cases}))}
    needs = [fit_need([case for case in whole if part[case.task] != number]) for number in range(5)]
    weights["need"] = {"model": model_name(OPTIONS), "weights": fit_need(whole).round(3).tolist()}
    gate.need_weights.cache_clear()
    for mode in ("model", "keywords"):
        weights[mode] = {"rank": START}
        weights[mode]["rank"] = fit_rank(whole, mode)
        ranked = [(case, *case.ranked(mode)) for case in cases]
        ranked = [(case, request, matches) for case, request, matches in ranked if matches]
        tenths = [matches[9].score for _, _, matches in ranked if len(matches) > 9]
        weights[mode]["floor"] = round(float(np.quantile(tenths, 0.4)), 3)
        signals = [gate.signals(case.index, request, matches) for case, request, matches in ranked]
        for (case, _, _), values in zip(ranked, signals, strict=True):
            if mode == "model":
                values["need"] = gate.squashed(np.r_[case.vector, 1] @ needs[part[case.task]])
        for name, depth in (("first", 1), ("top_three", 3)):
            right = [any(match.entry.name in case.expect for match in matches[:depth]) for case, _, matches in ranked]
            rows = [list(values.values()) for values in signals]
            gate_weights = logistic(rows, right, [case.weight for case, _, _ in ranked], 0.1)
            weights[mode][name] = dict(zip([*signals[0], "bias"], gate_weights.round(3).tolist(), strict=True))
    EMBEDDINGS.save()
    return weights


if __name__ == "__main__":
    (DATA / "fitted.json").write_text(json.dumps(fit(), separators=(",", ":")) + "\n")
