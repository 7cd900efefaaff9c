"""Fit the router on every publisher's skills and requests: python -m training.router

It writes the three .npz files in skilldesk/router/data. benchmarks.quality.routing fits again without what it measures.
"""

import random
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.quality.routing_sets import EMBEDDINGS, HELD_OUT, ROSTERS, SETS, all_requests, all_skills, index_of
from skilldesk.router import DATA
from skilldesk.router.corpus_stats import read_corpus
from skilldesk.router.query.wording import what_matters
from skilldesk.router.ranking import gate
from skilldesk.router.ranking.network import MODES, Weights
from skilldesk.router.ranking.rank import READ_CLOSELY, compare, rough_scores
from skilldesk.router.ranking.request import read_request
from training import corpus_stats
from training.networks import fit_chances, fit_ranking, logistic

SET_WEIGHTS = {"teams": 3, "hermes": 0.7, "nvidia": 1.2, "toole": 1, "typed": 0.3, "short": 0.3, "plain": 0.2}
SIZES = (4, 12, 40, 100, 1000)
# What running a borderline skill is worth, where a right one is worth 1.
BORDERLINE = 0.4


@dataclass
class Trial:
    """One request before one register."""

    request: object
    query: object
    size: int
    is_covered: bool
    # For each contender: its signals, its vector, and what running it is worth.
    rows: np.ndarray
    vectors: list
    worth: np.ndarray
    # The world's skills that stand as rivals.
    rivals: np.ndarray


def set_of(request):
    return request.team if request.team in SETS else "teams"


def pools_for(requests, skills):
    """For each request, the lists that its registers are drawn from: near neighbours first, and the widest last."""
    by_publisher, by_team = defaultdict(list), defaultdict(set)
    for skill in skills:
        by_publisher[skill.publisher].append(skill.label)
    corpus = [skill.label for skill in skills if skill.publisher not in ROSTERS]
    held_out = [skill.label for skill in skills if skill.publisher in HELD_OUT]
    for request in requests:
        by_team[request.team] |= request.expect | request.borderline
    of_team = {team: sorted(labels & set(corpus)) for team, labels in by_team.items()}
    for request in requests:
        if request.team in SETS:
            roster = by_publisher[SETS[request.team][0]]
            # Skills of one family share the start of their names.
            family = [label for label in roster if any(label[:11] == own[:11] for own in request.expect)]
            yield request, [family, roster, roster] if request.team == "nvidia" else [roster]
        else:
            family = [by_publisher[label.partition(":")[0]] for label in sorted(request.expect)[:1]]
            yield request, [of_team[request.team], *family, held_out if request.is_untuned else corpus]


def registers(request, pools, chance):
    """For each size, a register that holds a right skill and one that holds only its neighbours."""
    for size in SIZES:
        near, wide = chance.choice(pools), pools[-1]
        drawn = [*chance.sample(near, min(size + 5, len(near))), *chance.sample(wide, min(size, len(wide)))]
        others = [label for label in dict.fromkeys(drawn) if label not in request.expect][:size]
        if request.expect:
            yield size, [chance.choice(sorted(request.expect)), *others[: size - 1]]
        # The shared sets name one right skill where a whole roster may hold several.
        if not request.expect or set_of(request) == "teams" or size <= 40:
            yield size, others


def trials_of(requests, skills, index, world, mode):
    """`world` must hold a vector for each of `skills`, in their order. `index` may hold other skills too."""
    chance, trials = random.Random(1), []
    numbers = {entry.slug: number for number, entry in enumerate(index.entries)}
    publishers = np.array([skill.publisher for skill in skills])
    without = {publisher: world.vectors[publishers != publisher] for publisher in set(publishers)}
    for request, pools in pools_for(requests, skills):
        # Whoever has only keywords has seldom fetched the model for other languages.
        embed, gloss = (EMBEDDINGS.embed, EMBEDDINGS.gloss) if mode == "model" else (None, None)
        query = read_request(what_matters(f"{request.context} {request.task}"), index, world, {}, embed, gloss)
        if query.mode != mode:
            continue
        rough = rough_scores(index, query, len(index.entries))
        for size, labels in registers(request, pools, chance):
            places = np.array([numbers[label] for label in labels])
            best = places[np.argsort(-rough[places], kind="stable")[:READ_CLOSELY]].tolist()
            if found := [index.contender(number) for number in best if mode == "model" or rough[number] > 0]:
                named = [contender.entry.slug for contender in found]
                worth = [
                    1 if label in request.expect else BORDERLINE * (label in request.borderline) for label in named
                ]
                # A register's publishers are seldom among the world's.
                rivals = without[named[0].partition(":")[0]] if chance.random() < 0.75 else world.vectors
                in_project = replace(query, stack=request.stack if chance.random() < 0.5 else ())
                rows, vectors = compare(in_project, found, world).rows, [contender.vector for contender in found]
                is_covered = labels[0] in request.expect
                trials.append(Trial(request, in_project, size, is_covered, rows, vectors, np.array(worth), rivals))
    return trials


def trial_weights(trials):
    sizes = Counter(set_of(trial.request) for trial in trials)
    shares = np.array([SET_WEIGHTS[set_of(trial.request)] / sizes[set_of(trial.request)] for trial in trials])
    return shares * [1.5 if trial.is_covered else 1 for trial in trials]


def fit_need(trials):
    vectors = {trial.request: trial.query.vector for trial in trials}
    # A team's request that the corpus happens not to cover may still want a skill.
    requests = [request for request in vectors if request.expect or request.team in SETS or request.style == "plain"]
    kinds = [(set_of(request), bool(request.expect)) for request in requests]
    counts = Counter(kinds)
    weights = [SET_WEIGHTS[kind[0]] / counts[kind] ** 0.5 for kind in kinds]
    return logistic([vectors[request] for request in requests], [is_covered for _, is_covered in kinds], weights, 1)


def gate_rows(trials, rank, need_of):
    rows, labels = [], []
    for trial in trials:
        scores = rank(trial.rows)[:, 0]
        order = np.argsort(-scores)
        signals = gate.signals(trial.query, scores[order], trial.vectors[order[0]], trial.rivals, need_of(trial))
        rows.append(np.append(trial.rows[order[0]], list(signals.values())))
        worth = trial.worth[order]
        labels.append([worth[0], worth[:3].max(), max(worth.max(), trial.is_covered)])
    return np.array(rows, np.float32), np.array(labels)


def fold_of(request, folds):
    return zlib.crc32(request.task.encode()) % folds


def fit_weights(trials_by_mode):
    with_model = trials_by_mode["model"]
    # The gate must see the need signal as it will be in use: from a fit that never saw the request.
    needs = [fit_need([trial for trial in with_model if fold_of(trial.request, 7) != fold]) for fold in range(7)]
    ranks, gates = {}, {}
    for mode, trials in trials_by_mode.items():
        if mode == "keywords":
            trials = [replace(trial, vectors=[None] * len(trial.rows)) for trial in trials]
        weights = trial_weights(trials)
        ranks[mode] = fit_ranking([trial.rows for trial in trials], [trial.worth for trial in trials], weights)
        rows, labels = gate_rows(trials, ranks[mode], lambda trial: needs[fold_of(trial.request, 7)])
        gates[mode] = fit_chances(rows, labels, weights)
    return Weights(ranks, gates, fit_need(with_model))


def write_weights(weights):
    networks = {f"{job}.{mode}": getattr(weights, job)[mode] for job in ("rank", "gate") for mode in MODES}
    parts = {f"{name}.{part}": array for name, network in networks.items() for part, array in vars(network).items()}
    np.savez(DATA / "weights.npz", need=weights.need, **parts)


def main():
    skills = all_skills()
    np.savez_compressed(DATA / "glossary.npz", **corpus_stats.glossary(skills))
    world = read_corpus(corpus_stats.write_corpus(skills, DATA))
    index = index_of(skills)
    write_weights(fit_weights({mode: trials_of(all_requests(), skills, index, world, mode) for mode in MODES}))
    EMBEDDINGS.save()


if __name__ == "__main__":
    main()
