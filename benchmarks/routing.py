"""Routing quality, cross-validated: python -m benchmarks.routing

Every case is routed by weights that were fitted without it, in five folds.
"""

import random
import zlib
from collections import Counter, defaultdict

import numpy as np

from benchmarks.common import rows
from benchmarks.fit_router import fit
from benchmarks.routing_sets import EMBEDDINGS, OPTIONS, ROSTERS, ROUTING, SETS, index_of
from skilldesk.router.evaluate import Case, summarise
from skilldesk.router.route import Router
from skilldesk.skills import words

FOLDS = 5
MAIN = ("hermes", "typed", "nvidia", "toole")
FIGURES = ("hit@1", "hit@5", "right", "wrong", "needless", "asked", "asked_uncovered")


def fold_of(task):
    return zlib.crc32(task.encode()) % FOLDS


def router_of(roster, *, with_model=True):
    return Router(index_of(roster, with_model=with_model), OPTIONS, EMBEDDINGS.embed if with_model else None)


def stuffed(roster):
    """Three entries made of the roster's own most common words, in the description, the body or both."""
    counts = Counter(
        word for row in roster for word in words.WORD.findall(row["description"].lower()) if words.stems(word)
    )
    common = [word for word, _ in counts.most_common()]
    short, everything = " ".join(common[:130]), " ".join(common)
    texts = [(short, ""), (short, f"{everything}\n" * 5), (everything[:8000], everything)]
    return [{"name": f"stuffed-{n}", "description": text, "body": body} for n, (text, body) in enumerate(texts)]


def with_intents(roster, router):
    """Each entry declares the two intents whose example requests are nearest to it."""
    nearness = router.index.vectors @ router.index.example_vectors.T
    nearest = (dict.fromkeys(router.index.example_intents[at] for at in np.argsort(-row)) for row in nearness)
    return [row | {"intents": list(intents)[:2]} for row, intents in zip(roster, nearest, strict=True)]


def embedding_alone(roster, cases):
    vectors = np.array([EMBEDDINGS.embed(f"{row['name']}: {row['description']}") for row in roster])
    covered = [case for case in cases if case["expect"]]
    orders = [np.argsort(-vectors @ EMBEDDINGS.embed(case["task"])) for case in covered]
    hits = [
        [roster[at]["name"] in case["expect"] for at in order[:5]] for case, order in zip(covered, orders, strict=True)
    ]
    return np.mean([row[0] for row in hits]), np.mean([any(row) for row in hits])


def cross_validated():
    """For each kind of register and each set, every case with its result."""
    fit()
    plain = {name: router_of(roster) for name, roster in ROSTERS.items()}
    registers = {
        "As shipped": plain,
        "Keywords alone": {name: router_of(roster, with_model=False) for name, roster in ROSTERS.items()},
        "Intents set": {name: router_of(with_intents(roster, plain[name])) for name, roster in ROSTERS.items()},
        "Stuffed": {name: router_of(roster + stuffed(roster)) for name, roster in ROSTERS.items()},
    }
    routed = defaultdict(lambda: defaultdict(list))
    for fold in range(FOLDS):
        fit({case["task"] for _, cases in SETS.values() for case in cases if fold_of(case["task"]) == fold})
        for label, routers in registers.items():
            for name in SETS if routers is plain else MAIN:
                roster, cases = SETS[name]
                own = [Case(case["task"], case["expect"]) for case in cases if fold_of(case["task"]) == fold]
                routed[label][name] += [(case, routers[roster].route(case.task)) for case in own]
    fit()
    return plain, routed


def table(label, sets):
    print(f"\n{label:16}{'cases':>7}", *(f"{name[:9]:>9}" for name in FIGURES))
    for name, pairs in sets.items():
        figures = summarise(pairs).figures
        cells = ("-" if figures[key] is None else f"{100 * figures[key]:.1f}" for key in FIGURES)
        print(f"{name:16}{len(pairs):7}", *(f"{cell:>9}" for cell in cells))


def calibration(sets):
    runs = [(r.confidence, r.picks[0] in c.expect) for name in MAIN for c, r in sets[name] if r.outcome == "run"]
    for low, high in ((0.6, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 1.01)):
        said, right = np.mean(own := [run for run in runs if low <= run[0] < high], axis=0)
        print(f"Runs at confidence {said:.2f}: {right:.0%} right, of {len(own)}")


def chains(routers):
    cases = rows(ROUTING / "toole/multi.jsonl")
    results = [(set(case["expect"]), routers["toole"].route(case["task"])) for case in cases]
    both = np.mean([result.outcome == "run" and expected <= set(result.picks) for expected, result in results])
    one = np.mean([bool(expected & set(result.picks)) for expected, result in results])
    listed = np.mean([expected <= set(dict(result.candidates)) for expected, result in results])
    print(
        f"toole's {len(cases)} chains: all run {both:.1%}, one picked {one:.1%}, all among the candidates {listed:.1%}"
    )
    chance, short = random.Random(1), [case for case in SETS["typed"][1] if case["expect"]]
    pairs = [
        (a, b) for a, b in (chance.sample(short, 2) for _ in range(200)) if not set(a["expect"]) & set(b["expect"])
    ]
    picks = [routers["hermes"].route(f"{a['task']}, then {b['task']}").picks for a, b in pairs]
    right = [
        len(p) == 2 and p[0] in a["expect"] and p[1] in b["expect"] for p, (a, b) in zip(picks, pairs, strict=True)
    ]
    print(f"Two typed requests joined by “then”: both run in order {np.mean(right):.1%}")


if __name__ == "__main__":
    routers, routed = cross_validated()
    for label in ("As shipped", "Keywords alone", "Intents set"):
        table(label, routed[label])
    print()
    for name in MAIN:
        first, fifth = embedding_alone(ROSTERS[SETS[name][0]], SETS[name][1])
        wins = [
            result.candidates[0][0].startswith("stuffed") for case, result in routed["Stuffed"][name] if case.expect
        ]
        print(f"{name}: embedding alone {first:.1%} / {fifth:.1%}; a stuffed entry is first in {np.mean(wins):.1%}")
    calibration(routed["As shipped"])
    chains(routers)
    EMBEDDINGS.save()
