"""Fit the router on real conversations, and on every publisher's skills and requests: python -m training.router

It writes the weights in skilldesk/router/data. The benchmarks fit again without what they measure.
"""

import json
import random
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.data import CONVERSATIONS
from benchmarks.quality.prompt_sets import labelled_skills, prompts_of
from benchmarks.quality.routing_sets import EMBEDDINGS, HELD_OUT, ROSTERS, SETS, all_requests, all_skills, index_of
from skilldesk.router import DATA
from skilldesk.router.corpus_stats import read_corpus
from skilldesk.router.ranking import gate
from skilldesk.router.ranking.rank import READ_CLOSELY, compare, rough_scores
from skilldesk.router.ranking.request import read_request
from skilldesk.router.ranking.suiting import RequestStack
from skilldesk.router.ranking.weights import MODES, Weights
from training import corpus_stats
from training.jobs import fit_jobs, write_jobs

SET_WEIGHTS = {
    "real": 8,
    "teams": 3,
    "hermes": 0.7,
    "nvidia": 1.2,
    "toole": 1,
    "typed": 0.5,
    "short": 0.5,
    "plain": 0.2,
}
# A small register covers few requests, and a large one most. A publisher's own requests are the easiest to mistake for
# those of a sibling skill.
UNCOVERED_BY_A_SMALL_ONE = {"nvidia": 5, "hermes": 3}
COVERED_BY_A_LARGE_ONE = 2.5
SIZES = (4, 12, 40, 100, 1000)
# What running a borderline skill is worth, where a right one is worth 1.
BORDERLINE = 0.4
RANKED_BY = (
    "cosine",
    "has_body",
    "whole",
    "whole_topical",
    "telling_head",
    "telling_whole",
    "pairs",
    "telling_pairs",
    "covered",
    "ruled_out",
)


@dataclass
class Trial:
    """One request before one register."""

    request: object
    query: object
    size: int
    is_covered: bool
    comparison: object
    # What running each contender is worth.
    worth: np.ndarray


def set_of(request):
    if request.team in CONVERSATIONS:
        return "real"
    return request.team if request.team in SETS else "teams"


def pools_for(requests, skills, unseen):
    """For each request, the lists that its registers are drawn from: near neighbours first, and the widest last."""
    by_publisher, by_team = defaultdict(list), defaultdict(set)
    for skill in skills:
        by_publisher[skill.publisher].append(skill.label)
    corpus = [skill.label for skill in skills if skill.publisher not in ROSTERS]
    held_out = [skill.label for skill in skills if skill.publisher in HELD_OUT]
    labelled = [skill.label for skill in labelled_skills().values() if skill.publisher.rstrip("@") not in unseen]
    for request in requests:
        by_team[request.team] |= request.expect | request.borderline
    of_team = {team: sorted(labels & set(corpus)) for team, labels in by_team.items()}
    for request in requests:
        if request.team in CONVERSATIONS:
            yield request, [labelled]
        elif request.team in SETS:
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
        # Most real prompts want nothing, and the fit must see how few do.
        if set_of(request) == "real":
            yield list(dict.fromkeys(drawn))[:size]
            continue
        others = [label for label in dict.fromkeys(drawn) if label not in request.expect][:size]
        if request.expect:
            yield [chance.choice(sorted(request.expect)), *others[: size - 1]]
        # The shared sets name one right skill where a whole roster may hold several.
        if not request.expect or set_of(request) == "teams" or size <= 40:
            yield others


def trials_of(requests, skills, world, mode, unseen=()):
    """The real prompts are added to the requests, but meet no skill of the `unseen` publishers."""
    index = index_of([*skills, *labelled_skills().values()])
    requests = [*requests, *(prompt for team in CONVERSATIONS for prompt in prompts_of(team))]
    chance = random.Random(1)
    numbers = {entry.slug: number for number, entry in enumerate(index.entries)}
    # Whoever has only keywords has seldom fetched the model for other languages.
    embed, gloss = (EMBEDDINGS.embed, EMBEDDINGS.gloss) if mode == "model" else (None, None)
    trials = []
    for request, pools in pools_for(requests, skills, unseen):
        is_real = set_of(request) == "real"
        # The written follow-ups were labelled as one request with what came before.
        text = request.task if is_real else f"{request.context} {request.task}".strip()
        query = read_request(text, index, world, {}, embed, gloss)
        if is_real:
            query = replace(query, stack=request.stack, is_in_conversation=bool(request.context))
        if query.mode != mode:
            continue
        rough = rough_scores(index, query, len(index.entries))
        request_stack = RequestStack(query)
        for labels in registers(request, pools, chance):
            places = np.array([numbers[label] for label in labels])
            best = places[np.argsort(-rough[places], kind="stable")[:READ_CLOSELY]].tolist()
            found = [index.contender(number) for number in best if mode == "model" or rough[number] > 0]
            if is_real:
                found = [contender for contender in found if request_stack.fit(contender) >= 0]
            if not found:
                continue
            named = [contender.entry.slug for contender in found]
            worth = [1 if label in request.expect else BORDERLINE * (label in request.borderline) for label in named]
            is_covered = not request.expect.isdisjoint(labels)
            trials.append(Trial(request, query, len(labels), is_covered, compare(query, found), np.array(worth)))
    return trials


def trial_weights(trials):
    sizes = Counter(set_of(trial.request) for trial in trials)
    shares = np.array([SET_WEIGHTS[set_of(trial.request)] / sizes[set_of(trial.request)] for trial in trials])
    for place, trial in enumerate(trials):
        if trial.size <= READ_CLOSELY and not trial.is_covered:
            shares[place] *= UNCOVERED_BY_A_SMALL_ONE.get(set_of(trial.request), 1)
        elif trial.size > READ_CLOSELY and trial.is_covered and set_of(trial.request) != "real":
            shares[place] *= COVERED_BY_A_LARGE_ONE
    return shares / shares.sum()


def fit_ranking(trials):
    """Maximises the share that a softmax gives to the right entries. Borderline ones are left out."""
    trials = [trial for trial in trials if set_of(trial.request) != "real" and 1 in trial.worth]
    names = [name for name in RANKED_BY if name in trials[0].comparison.signals]
    signals = np.zeros((len(trials), READ_CLOSELY, len(names)))
    worth = np.full((len(trials), READ_CLOSELY), -1.0)
    for number, trial in enumerate(trials):
        signals[number, : len(trial.worth)] = np.transpose([trial.comparison.signals[name] for name in names])
        worth[number, : len(trial.worth)] = trial.worth
    spread = signals[worth >= 0].std(axis=0)
    weights = trial_weights(trials)

    def loss_and_slope(fit):
        odds = np.exp(signals @ (fit / spread)) * np.isin(worth, (0, 1))
        shares = odds / odds.sum(axis=1, keepdims=True)
        right = shares * (worth == 1)
        error = shares - right / right.sum(axis=1, keepdims=True)
        loss = -weights @ np.log(right.sum(axis=1)) + 0.001 * fit @ fit
        return loss, np.einsum("i,ij,ijk->k", weights, error, signals) / spread + 0.002 * fit

    return dict(zip(names, minimize(loss_and_slope, np.zeros(len(names)), jac=True).x / spread, strict=True))


def gate_rows(trials, ranking, teams):
    """The gate must see a prompt's job as it will in use: from a fit that never saw its team."""
    jobs = {}
    rows = []
    labels = []
    for trial in trials:
        query = trial.query
        if trial.request not in jobs:
            others = tuple(team for team in teams if team != trial.request.team)
            jobs[trial.request] = fit_jobs(others).chances(query.wording, query.vector, is_at_work=query.is_at_work)
        scores = sum(weight * trial.comparison.signals[name] for name, weight in ranking.items())
        order = np.argsort(-scores)
        rows.append(gate.signals(query, jobs[trial.request], trial.comparison, scores))
        worth = trial.worth[order]
        labels.append(gate.Confidence(worth[0], worth[:2].max(), max(worth.max(), trial.is_covered)))
    return rows, labels


def fit_chance(rows, chances, weights, names):
    """A row counts as right and as wrong, each by its chance."""
    signals = np.array([[row[name] for name in names] for row in rows], float)
    mean = signals.mean(axis=0)
    spread = signals.std(axis=0) + 1e-3
    doubled = np.tile((signals - mean) / spread, (2, 1))
    fit = LogisticRegression(C=1000, max_iter=300)
    fit.fit(doubled, np.repeat([1, 0], len(rows)), np.concatenate([weights * chances, weights * (1 - chances)]))
    slopes = fit.coef_[0] / spread
    return dict(zip(names, slopes, strict=True)) | {"bias": fit.intercept_[0] - slopes @ mean}


def fold_of(request, folds):
    return zlib.crc32(request.task.encode()) % folds


def fit_weights(trials_by_mode, teams=tuple(CONVERSATIONS)):
    """Of the real prompts, it sees only those of `teams`."""
    tables = {}
    for mode, trials in trials_by_mode.items():
        trials = [trial for trial in trials if set_of(trial.request) != "real" or trial.request.team in teams]
        tables[mode] = {"rank": fit_ranking(trials)}
        rows, labels = gate_rows(trials, tables[mode]["rank"], teams)
        names = [name for name in rows[0] if name != "bias"]
        for part, chances in zip(gate.Confidence._fields, np.transpose(labels), strict=True):
            tables[mode][part] = fit_chance(rows, chances, trial_weights(trials), names)
    return Weights(json.loads(json.dumps(tables), parse_float=lambda text: round(float(text), 3)), fit_jobs(teams))


def write_weights(weights, folder):
    (folder / "weights.json").write_text(json.dumps(weights.tables, indent=1) + "\n", "utf-8")
    write_jobs(weights.jobs, folder)


def main():
    skills = all_skills()
    np.savez_compressed(DATA / "glossary.npz", **corpus_stats.glossary(skills))
    world = read_corpus(corpus_stats.write_corpus(skills, DATA))
    write_weights(fit_weights({mode: trials_of(all_requests(), skills, world, mode) for mode in MODES}), DATA)
    EMBEDDINGS.save()


if __name__ == "__main__":
    main()
