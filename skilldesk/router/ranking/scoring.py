"""One request weighed against its contenders: their order, and how sure that is."""

import re
from dataclasses import dataclass, replace

import numpy as np

from skilldesk.router.index.reader import IndexedEntry
from skilldesk.router.jobs.kinds import Job
from skilldesk.router.jobs.starting import JobWeights
from skilldesk.router.ranking import gate
from skilldesk.router.ranking.rank import Match, compare
from skilldesk.router.ranking.request import Language, Query
from skilldesk.router.ranking.suiting import RequestStack
from skilldesk.router.ranking.weights import Mode, Weights
from skilldesk.text.embedder import Vectors

# Too few of the labelled requests name a version to fit these on.
_FOR_FIT = {-1: -20.0, 0: 0.0, 1: 1.0}
# A lead of about two to one.
_DEAD_HEAT = 0.8
# From these chances, the entry that the words match comes before one that serves the job in general. Outside a project
# and a conversation, a request is less often one of a programmer's everyday jobs.
_SURE = 0.6
_PLAUSIBLE = 0.35
# How often an entry serves a request that shares no word with any, and one that could not be read.
_UNMATCHED = 0.1
_UNREADABLE = 0.5
_NAMED_FOR_GIT = re.compile(r"(?i)\bgit|git\b|\b(?:gh|commits?|branch|prs?|pull)\b")


@dataclass(frozen=True)
class Reading:
    request: Query
    intent: str
    # What it most likely does.
    job: Job
    matches: list[Match]
    confidence: gate.Confidence
    # Those of the request's stems that the best match holds.
    matched_stems: frozenset[str] = frozenset()
    # Whether the best match is first for serving that job, and not for its words.
    is_by_job: bool = False


def weigh(
    request: Query, intent: str, jobs: dict[Job, float], found: list[IndexedEntry], weights: Weights, gate_mode: Mode
) -> Reading:
    job = max(jobs, key=jobs.__getitem__)
    least = _UNREADABLE if request.language is Language.UNREAD else 0.0
    if not found or not (request.stems or request.vector is not None):
        unmatched = _UNMATCHED if request.vector is None else 0
        return Reading(request, intent, job, [], gate.Confidence(0, 0, max(least, unmatched)))
    comparison = compare(request, found)
    request_stack = RequestStack(request)
    fits = list(map(request_stack.fit, found))
    for_fit = np.array([_FOR_FIT[fit] for fit in fits], np.float32)
    scores = weights.total(request.mode, "rank", comparison.signals) + for_fit
    order = sorted(range(len(found)), key=lambda place: (-scores[place], found[place].entry.name))
    matches = [Match(found[place].entry, float(scores[place]), fits[place] < 0) for place in order]
    signals = gate.signals(request, jobs, comparison, weights.total(gate_mode, "rank", comparison.signals) + for_fit)
    log_odds = [weights.total(gate_mode, part, signals) for part in gate.Confidence._fields]
    confidence = _confidence(log_odds, matches, least)
    if _is_beside_the_point(found[order[0]], request, job):
        confidence = gate.Confidence(0, 0, min(confidence.any_entry, 1 - jobs[job]))
    stems = frozenset(stem for stem, is_held in zip(request.stems, comparison.held[order[0]], strict=True) if is_held)
    reading = Reading(request, intent, job, matches, confidence, stems)
    is_settled = confidence.first >= (_SURE if request.is_at_work else _PLAUSIBLE)
    serving = [contender for contender in found if request_stack.is_served_by(contender, job)]
    if serving and not is_settled and jobs[job] > max(confidence.first, 0.5):
        return _led_by(reading, serving, jobs[job], weights.jobs, gate_mode)
    return reading


def _is_beside_the_point(best: IndexedEntry, request: Query, job: Job) -> bool:
    # "Revert the last commit" only speaks of committing.
    if job in (Job.CONTINUE, Job.QUESTION):
        return request.is_in_conversation and bool(best.purpose.job)
    # "Launch a draft PR" is not about a launch.
    if job in (Job.COMMIT, Job.PULL_REQUEST):
        return not _NAMED_FOR_GIT.search(best.entry.name)
    return False


def _confidence(log_odds: list[Vectors], matches: list[Match], least_for_any: float) -> gate.Confidence:
    first, either, any_entry = (1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))).tolist()
    if matches[0].is_contradicted:
        first = either = 0.0
    either = max(first, either)
    # The fit has seen few twins, and would run whichever is ahead by a hair.
    if is_tie(matches):
        first = min(first, either / 2)
    return gate.Confidence(first, either, max(either, any_entry, least_for_any))


def is_tie(matches: list[Match]) -> bool:
    return len(matches) > 1 and matches[0].score - matches[1].score < _DEAD_HEAT


def _led_by(reading: Reading, serving: list[IndexedEntry], chance: float, jobs: JobWeights, mode: Mode) -> Reading:
    """Any of them would do, so they are no tie. The choice is the same each time, or a note would come back renamed."""

    def preference(contender: IndexedEntry) -> tuple[bool, float]:
        affinity = jobs.affinity(reading.job, contender.vector if mode == "model" else None)
        return not contender.purpose.technologies, affinity

    entry = max(sorted(serving, key=lambda contender: contender.entry.name), key=preference).entry
    leader = Match(entry, reading.matches[0].score + 2 * _DEAD_HEAT, is_contradicted=False)
    others = [other for other in reading.matches if other.entry is not entry]
    confidence = gate.Confidence(chance, chance, max(chance, reading.confidence.any_entry))
    return replace(reading, matches=[leader, *others], confidence=confidence, is_by_job=True)
