"""Routing quality on skills and requests that the fit has not seen: python -m benchmarks.quality.routing"""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.common import rows, scratch
from benchmarks.data import data_path
from benchmarks.quality.routing_sets import (
    EMBEDDINGS,
    HELD_OUT,
    OPTIONS,
    ROSTERS,
    ROUTING,
    SETS,
    TEAM_REQUESTS,
    Skill,
    all_requests,
    all_skills,
    corpus_skills,
    index_of,
)
from skilldesk.router.corpus_stats import read_corpus
from skilldesk.router.evaluate import Case, summarise
from skilldesk.router.ranking.weights import MODES
from skilldesk.router.route import Router
from skilldesk.skills.evaluations import evaluated_requests
from skilldesk.skills.files import main_of
from skilldesk.skills.frontmatter import parse
from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_folders
from skilldesk.text import words
from training import corpus_stats
from training.router import fit_weights, fold_of, trials_of

FOLDS = 4
FIGURES = ("hit@1", "right", "wrong", "asked", "needless", "asked_uncovered")
# Registers are drawn from three publishers at a time, so that an absent skill's neighbours are there.
FAMILIES = (("coreyhaines31", "google", "expo"), ("K-Dense-AI", "getsentry", "expo"))
# For each size, how many registers are drawn from each family.
DRAWS = {5: 20, 12: 14, 40: 5, 100: 1}
EVALUATING = ("samber/cc-skills-golang", "coreyhaines31/marketingskills", "adobe/skills", "clerk/skills")
TERSE = ("terse", "misspelt", "abbreviated")


@dataclass(frozen=True)
class Routed:
    size: int
    request: object
    case: Case
    result: object


def router_of(skills, world, weights, *, with_model=True):
    embed, gloss = (EMBEDDINGS.embed, EMBEDDINGS.gloss) if with_model else (None, None)
    return Router(index_of(skills, with_model=with_model), OPTIONS, embed, gloss=gloss, world=world, weights=weights)


def held_out_registers():
    """Each with its nominal size and its requests. Names do not repeat within one."""
    chance = random.Random(1)
    requests = [r for r in TEAM_REQUESTS if r.is_held_out and r.style != "two" and not r.context]
    held_out = [skill for skill in corpus_skills() if skill.publisher in HELD_OUT]
    for family in FAMILIES:
        pool = [skill for skill in held_out if skill.publisher.startswith(family)]
        own = [r for r in requests if not r.expect or r.expect & {skill.label for skill in pool}]
        for size, draws in DRAWS.items():
            for _ in range(draws):
                skills = chance.sample(pool, size) if size < 100 else pool
                labels = {skill.label for skill in skills}
                yield size, skills, [r for r in own if size >= 40 or r.expect & labels or chance.random() < 0.15]
    yield 200, held_out, requests
    names = {skill.name for skill in held_out}
    others = list({skill.name: skill for skill in corpus_skills() if skill.name not in names}.values())
    yield 1000, held_out + chance.sample(others, 1000 - len(held_out)), [r for r in requests if not r.is_untuned]


def cases_for(skills, requests):
    """Where only a borderline skill is there, the labels do not say what is right."""
    names = {skill.label: skill.name for skill in skills}
    for request in requests:
        expect = [names[label] for label in request.expect if label in names]
        if expect or request.borderline.isdisjoint(names):
            yield request, Case(request.task, expect)


def route_held_out(world, weights, **options):
    routed = []
    for size, skills, requests in held_out_registers():
        router = router_of(skills, world, weights, **options)
        for request, case in cases_for(skills, requests):
            routed.append(Routed(size, request, case, router.route(case.task)))
    return routed


def groups_of(routed):
    groups = defaultdict(list)
    for row in sorted(routed, key=lambda row: row.size):
        if row.request.language == "en":
            groups[f"{row.size}"].append(row)
        if row.size == 40 and (row.request.language != "en" or row.request.style in TERSE):
            groups["40, terse" if row.request.language == "en" else "40, other languages"].append(row)
    return groups


def table(label, groups):
    print(f"\n{label:24}{'covered':>8}{'not':>6}", *(f"{name[:9]:>9}" for name in FIGURES))
    for name, routed in groups.items():
        figures = summarise((row.case, row.result) for row in routed).figures
        cells = ("-" if figures[key] is None else f"{100 * figures[key]:.1f}" for key in FIGURES)
        counts = f"{figures['covered']:8}{figures['cases'] - figures['covered']:6}"
        print(f"{name:24}{counts}", *(f"{cell:>9}" for cell in cells), flush=True)


def embedding_alone():
    """The nearest name and description is run above the cosine that leaves 10% of needless runs, in hindsight."""
    nearest = []
    for size, skills, requests in held_out_registers():
        vectors = np.array([EMBEDDINGS.embed(f"{skill.name}: {skill.description}") for skill in skills])
        for request, case in cases_for(skills, requests):
            cosines = vectors @ EMBEDDINGS.embed(case.task)
            nearest.append(Routed(size, request, case, (cosines.max(), skills[cosines.argmax()].name in case.expect)))
    print("\nThe embedding alone")
    for name, routed in groups_of(nearest).items():
        bar = np.quantile([row.result[0] for row in routed if not row.case.expect], 0.9)
        cosines, right = np.array([row.result for row in routed if row.case.expect]).T
        print(f"{name:24}first {right.mean():.1%}, right one run {(right * (cosines > bar)).mean():.1%}")


def calibration(routed):
    """With as many covered requests as uncovered at each size, as the fit assumes."""
    counts = Counter((row.size, bool(row.case.expect)) for row in routed)
    for outcome, edges in (("run", (0, 0.7, 0.85, 1.01)), ("none", (0, 0.6, 0.75, 0.9, 1.01))):
        for low, high in zip(edges, edges[1:], strict=False):
            own = [row for row in routed if row.result.outcome == outcome and low <= row.result.confidence < high]
            right = [row.result.picks[0] in row.case.expect if row.result.picks else not row.case.expect for row in own]
            weights = [1 / counts[row.size, bool(row.case.expect)] for row in own]
            said, share = (np.average(v, weights=weights) for v in ([row.result.confidence for row in own], right))
            print(f"{outcome} at confidence {said:.2f}: {share:.0%} right, of {len(own)}")


def with_examples(world, weights):
    """One group of teams' requests become examples, three an entry at most, and the other's are routed."""
    requests = [r for r in TEAM_REQUESTS if r.is_held_out and r.language == "en" and not r.context and not r.steps]
    skills = [
        replace(skill, examples=tuple([r.task for r in requests if skill.label in r.expect and not r.is_untuned][:3]))
        for skill in corpus_skills()
        if skill.publisher in HELD_OUT
    ]
    helped = {skill.label for skill in skills if skill.examples}
    asked = {words.prose(text).lower() for skill in skills for text in skill.examples}
    measured = [
        r for r in requests if r.is_untuned and (not r.expect or r.expect & helped) and r.task.lower() not in asked
    ]
    for label, own in (("without", [replace(skill, examples=()) for skill in skills]), ("with", skills)):
        router = router_of(own, world, weights)
        yield f"200, {label} examples", [Routed(200, r, c, router.route(c.task)) for r, c in cases_for(own, measured)]


def stuffed(roster):
    """Three entries made of the roster's own most common words, in the description, the body or both."""
    counts = Counter(
        word for row in roster for word in words.WORD.findall(row.description.lower()) if words.stems(word)
    )
    common = [word for word, _ in counts.most_common()]
    short, everything = " ".join(common[:130]), " ".join(common)
    texts = [(short, ""), (short, f"{everything}\n" * 5), (everything[:8000], everything)]
    return [Skill("", f"stuffed-{number}", *text) for number, text in enumerate(texts)]


def public_sets(world, trials):
    """Each request is routed by weights that were fitted without it, on its whole roster."""
    routers, routed = {name: router_of(roster, world, None) for name, roster in ROSTERS.items()}, defaultdict(list)
    for fold in range(FOLDS):
        kept = [trial for trial in trials if trial.request.team not in SETS or fold_of(trial.request, FOLDS) != fold]
        weights = fit_weights({"model": kept})
        for name, (roster, requests) in SETS.items():
            router = replace(routers[roster], weights=weights)
            for request, case in cases_for(ROSTERS[roster], (r for r in requests if fold_of(r, FOLDS) == fold)):
                routed[name].append(Routed(len(ROSTERS[roster]), request, case, router.route(case.task)))
    return routed


def stuffing(world, weights):
    for name in ("hermes", "typed", "nvidia", "toole"):
        roster = ROSTERS[SETS[name][0]]
        router = router_of(roster + stuffed(roster), world, weights)
        firsts = [router.route(request.task).candidates[0][0] for request in SETS[name][1] if request.expect]
        print(f"{name}: a stuffed entry is first in {np.mean([first.startswith('stuffed') for first in firsts]):.1%}")


def publishers_own(router_for):
    """Publishers' evaluations, which nothing is fitted on, before twelve of the same publisher's skills."""
    chance = random.Random(1)
    routed = defaultdict(list)
    for publisher in EVALUATING:
        folder = data_path(f"pool/{publisher}").resolve()
        found = [item.snapshot for item in read_folders(publisher, [folder], Limits()).items]
        skills = {
            one.name: Skill(publisher, one.name, one.description, parse(main_of(one.files, one.kind).data).body)
            for one in found
        }
        requests = [(one.name, task) for one in found for task in evaluated_requests(one.files, one.name)[:3]]
        for _ in range(5):
            register = chance.sample(sorted(skills), 12)
            router = router_for([skills[name] for name in register])
            for name, task in requests:
                case = Case(task, [name] if name in register else [])
                routed[publisher].append(Routed(12, None, case, router.route(task)))
    return routed | {"All": [row for rows in routed.values() for row in rows]}


def chains(world, weights):
    router, cases = router_of(ROSTERS["toole"], world, weights), rows(ROUTING / "toole/multi.jsonl")
    for half, label in enumerate(("that chains were tuned on", "that they were not")):
        results = [(set(case["expect"]), router.route(case["task"])) for case in cases[half::2]]
        both = np.mean([result.outcome == "run" and expected <= set(result.picks) for expected, result in results])
        listed = np.mean([expected <= set(dict(result.candidates[:3])) for expected, result in results])
        print(f"toole's two-tool requests {label}: both run {both:.1%}, both among the first three {listed:.1%}")
    skills = [skill for skill in corpus_skills() if skill.publisher in HELD_OUT]
    router, names, both = router_of(skills, world, weights), {skill.label: skill.name for skill in skills}, []
    for request in TEAM_REQUESTS:
        steps = [{names[label] for label in step if label in names} for step in request.steps]
        if steps and all(steps) and not set.intersection(*steps):
            result = router.route(request.task)
            both.append(result.outcome == "run" and all(step & set(result.picks) for step in steps))
    print(f"The teams' {len(both)} requests with two asks for held-out skills: both run {np.mean(both):.1%}")


def main():
    skills = [skill for skill in all_skills() if skill.publisher not in HELD_OUT]
    world = read_corpus(corpus_stats.write_corpus(skills, scratch()))
    requests = [request for request in all_requests() if not request.is_held_out]
    trials = {mode: trials_of(requests, skills, world, mode, {*HELD_OUT, *EVALUATING}) for mode in MODES}
    weights = fit_weights(trials)
    routed = route_held_out(world, weights)
    table("Held-out publishers", groups_of(routed))
    table("Of those, untuned teams", groups_of(row for row in routed if row.request.is_untuned))
    calibration(routed)
    table("Keywords alone", groups_of(route_held_out(world, weights, with_model=False)))
    embedding_alone()
    table("Example requests", dict(with_examples(world, weights)))
    table("Public sets", public_sets(world, trials["model"]))
    table("Publishers' own requests", publishers_own(partial(router_of, world=world, weights=weights)))
    chains(world, weights)
    stuffing(world, weights)
    EMBEDDINGS.save()


if __name__ == "__main__":
    main()
