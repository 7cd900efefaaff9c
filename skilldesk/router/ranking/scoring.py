"""One request weighed against its contenders: their order, and how sure that is."""

from dataclasses import dataclass, replace

import numpy as np

from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.reader import IndexedEntry
from skilldesk.router.jobs.kinds import Job
from skilldesk.router.query import scope
from skilldesk.router.ranking import gate
from skilldesk.router.ranking.rank import Match, compare
from skilldesk.router.ranking.request import Language, Query
from skilldesk.router.ranking.weights import Mode, Weights
from skilldesk.stack.topics import TopicKind, topics
from skilldesk.text.embedder import Vectors

# Too few of the labelled requests name a version to fit these on.
_FOR_FIT = {-1: -20.0, 0: 0.0, 1: 1.0}
# A lead of about two to one.
_DEAD_HEAT = 0.8
# From this chance, the entry that a first request's words match comes before one that serves its job in general.
_SURE = 0.6
# How often an entry serves a request that shares no word with any, and one that could not be read.
_UNMATCHED = 0.1
_UNREADABLE = 0.5
# A project's files show all of these that it uses. They need not show a product, such as Jira.
_SEEN_IN_A_STACK = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK, TopicKind.LIBRARY, TopicKind.DATASTORE, TopicKind.PLATFORM)
# Any project may be there.
_ALWAYS_AT_HAND = {"GitHub"}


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
    at_hand = technologies_at_hand(request)
    fits = _fits(request, found, at_hand)
    for_fit = np.array([_FOR_FIT[fit] for fit in fits], np.float32)
    scores = weights.total(request.mode, "rank", comparison.signals) + for_fit
    order = sorted(range(len(found)), key=lambda place: (-scores[place], found[place].entry.name))
    matches = [Match(found[place].entry, float(scores[place]), fits[place] < 0) for place in order]
    signals = gate.signals(request, jobs, comparison, weights.total(gate_mode, "rank", comparison.signals) + for_fit)
    log_odds = [weights.total(gate_mode, part, signals) for part in gate.Confidence._fields]
    confidence = _confidence(log_odds, matches, least)
    # "Revert the last commit" only speaks of committing.
    if request.is_in_conversation and found[order[0]].purpose.job and job in (Job.CONTINUE, Job.QUESTION):
        confidence = confidence._replace(first=0, either=0)
    stems = frozenset(stem for stem, is_held in zip(request.stems, comparison.held[order[0]], strict=True) if is_held)
    reading = Reading(request, intent, job, matches, confidence, stems)
    is_settled = confidence.first >= _SURE and not request.is_in_conversation
    serving = [found[place] for place in order if fits[place] >= 0 and _serves(found[place], job, at_hand)]
    if is_settled or not serving or jobs[job] <= max(confidence.first, 0.5):
        return reading
    if gate_mode == "model":
        # The same one each time, so that a note that was passed over does not come back under another name.
        serving.sort(key=lambda contender: -weights.jobs.affinity(job, contender.vector))
    general = (contender for contender in serving if not contender.purpose.technologies)
    return _led_by(reading, next(general, serving[0]).entry, jobs[job])


def _confidence(log_odds: list[Vectors], matches: list[Match], least_for_any: float) -> gate.Confidence:
    first, either, any_entry = (1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))).tolist()
    if matches[0].is_contradicted:
        first = either = 0.0
    either = max(first, either)
    # The fit has seen few twins, and would run whichever is ahead by a hair.
    if is_tie(matches):
        first = min(first, either / 2)
    return gate.Confidence(first, either, max(either, any_entry, least_for_any))


def technologies_at_hand(request: Query) -> set[str]:
    return scope.technologies_in(request.gist) | scope.stack_technologies(request.stack) | _ALWAYS_AT_HAND


def is_tie(matches: list[Match]) -> bool:
    return len(matches) > 1 and matches[0].score - matches[1].score < _DEAD_HEAT


def _serves(contender: IndexedEntry, job: Job, at_hand: set[str]) -> bool:
    """Nothing in the request points to it, so its technology must be known to be there."""
    technologies, own_job = contender.purpose
    return own_job == job and (not technologies or not at_hand.isdisjoint(technologies))


def _led_by(reading: Reading, entry: IndexEntry, chance: float) -> Reading:
    """Any entry that serves the job would do, so several of them are no tie."""
    others = [other for other in reading.matches if other.entry is not entry]
    leader = Match(entry, reading.matches[0].score + 2 * _DEAD_HEAT, is_contradicted=False)
    confidence = gate.Confidence(chance, chance, max(chance, reading.confidence.any_entry))
    return replace(reading, matches=[leader, *others], confidence=confidence, is_by_job=True)


def _fits(request: Query, found: list[IndexedEntry], at_hand: set[str]) -> list[int]:
    """Returns -1 for each entry that is for another stack or version, and 1 for each that is for this very version."""
    own = [scope.entry_versions(contender.entry.name, contender.entry.description) for contender in found]
    asked = scope.versions_in(request.gist) if any(own) else {}
    in_use = scope.stack_versions(request.stack) if any(own) else {}
    return [
        -1 if request.stack and is_off_stack(contender, at_hand) else scope.version_fit(versions, asked, in_use)
        for contender, versions in zip(found, own, strict=True)
    ]


def is_off_stack(contender: IndexedEntry, at_hand: set[str]) -> bool:
    technologies = contender.purpose.technologies
    is_for_a_stack = any(name in topics() and topics()[name].kind in _SEEN_IN_A_STACK for name in technologies)
    return is_for_a_stack and at_hand.isdisjoint(technologies)
