"""Choosing the waiting candidates that most deserve a reviewer's time, spread over the team's needs, and saying why."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log2
from typing import NamedTuple

from sqlmodel import Session, col

from skilldesk.profile.wants import open_wants
from skilldesk.queue.copies.originals import members_of
from skilldesk.queue.plugins import sets_among
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.queue.scores import age_in_words, is_model
from skilldesk.search.matching import Matcher
from skilldesk.search.vectors import open_candidate_vectors
from skilldesk.shortlist.appraisal import IS_READY, Appraised, Appraiser
from skilldesk.shortlist.coverage import covered_by, covering, register_rows
from skilldesk.shortlist.fit import GENERAL, OWN, SUNK, Fit, Relevance, of_part
from skilldesk.shortlist.semantic_fit import Aims, work_of
from skilldesk.stack.topics import TopicKind, topics
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import OPEN_STATES
from skilldesk.text.display import counted
from skilldesk.text.embedder import Vectors
from skilldesk.text.likeness import Description
from skilldesk.text.sentences import first_sentence
from skilldesk.text.words import spaced_name, stems

_WANTED = OWN + 45
# What a need's next skill loses each time that the number on the list, or in the register, doubles.
_LISTED_ALREADY, _GUESSED_ALREADY, _COVERED_ALREADY, _MOST_COVERED = 14, 60, 6, 7
# A team can use more skills for its framework, or for a whole field, than for one tool.
_LISTED_BY_KIND = {TopicKind.FRAMEWORK: 10, TopicKind.LANGUAGE: 10, TopicKind.FIELD: 8, TopicKind.WORK: 11}
_LOOKALIKE, _FOLDED = 20, 15
# Past `queue.per_source`. For the team's own needs it only breaks ties: one publisher may have all that there is.
_OVER_ITS_SHARE, _OWN_OVER_ITS_SHARE = 25, 4
_GENERAL_EVERY, _FRONT_PER_PLACE, _FOR_EACH_PHRASE, _MOST_EMBEDDED, _LATEST_UNWANTED = 8, 7, 15, 400, 200


class Listing(NamedTuple):
    """Why a candidate is on the list, as its slot stores it."""

    why: str
    relevance: str = ""
    rejections: int = 0


def best(desk: Desk, appraiser: Appraiser, count: int, listed: Sequence[CandidateSummary]) -> dict[int, Listing]:
    """Up to `count` more for a list that holds these, by their ids. Those that no model has judged come last."""
    groups, per_source = {row.group for row in listed}, desk.settings.queue.per_source
    unlisted = (found for found in appraiser.waiting() if found.row.group not in groups)
    by_group = {found.row.group: found for found in _front(unlisted, _FRONT_PER_PLACE * count + 25, per_source)}
    for found in _asked_for(desk, appraiser):
        if found.row.group not in by_group or found.fit.points > by_group[found.row.group].fit.points:
            by_group[found.row.group] = found
    front = [found for group, found in by_group.items() if group not in groups]
    front, likeness, covered = _looked_at(desk, appraiser, front, listed)
    sets = sets_among(appraiser.session, [row.id for row in (*listed, *(found.row for found in front))])
    chosen = _spread(front, [appraiser.appraise(row) for row in listed], count, per_source, likeness, sets)
    chosen.sort(key=lambda found: not is_model(found.row.judged_by))
    for found in (found for found in chosen if found.row.id in sets):
        found.notes.append(f"It stands for {len(sets[found.row.id]):,} more of its plugin.")
    return {
        found.row.id: Listing(_why(found, covered, appraiser), found.fit.relevance, found.fit.rejections)
        for found in chosen
    }


def rivals(desk: Desk, name: str, count: int = 12) -> list[tuple[int, str]]:
    """The best that wait for one part of the profile, each with why."""
    with desk.db.read() as session:
        appraiser = Appraiser(session)
        if name in topics():
            found = (one for one in appraiser.waiting() if one.fit.relevance == Relevance.OWN)
            own = (one for one in found if name in covered_by(one.row.subjects))
            front = _front(own, _FRONT_PER_PLACE * count, desk.settings.queue.per_source)
        else:
            fit = of_part(appraiser.team.parts[name])
            front = [appraiser.appraise(row, fit) for row in Matcher.open(desk, session).meeting(name)]
        front, _, covered = _looked_at(desk, appraiser, front, [])
    return [(one.row.id, _why(one, covered, appraiser)) for one in sorted(front, key=lambda one: -one.worth)[:count]]


def _looked_at(
    desk: Desk, appraiser: Appraiser, front: list[Appraised], listed: Sequence[CandidateSummary]
) -> tuple[list[Appraised], "_SameJob", Counter[str]]:
    """Weighs each by its meaning, and against the register and what was rejected."""
    session, front, vectors = appraiser.session, _originals(appraiser, front), {}
    register = register_rows(session)
    unwanted = list(summaries(session, col(Candidate.id).in_(appraiser.lessons.unwanted[:_LATEST_UNWANTED])))
    if front and (meanings := open_candidate_vectors(desk.home, desk.settings.router)):
        meanings.add([found.row for found in front[:_MOST_EMBEDDED]])
        vectors = meanings.stored([*(found.row for found in front), *listed, *register, *unwanted])
        aims = Aims(appraiser.team, meanings)
        for found in front:
            if found.row.id in vectors and not _is_wanted(found):
                found.fit = aims.refit(found.fit, vectors[found.row.id])
    likeness, covered = _SameJob(vectors), covering(register)
    for found in front:
        # What admissions alone have shown is covered by those very admissions.
        if found.fit.need in appraiser.stated.parts or found.fit.relevance == Relevance.GENERAL:
            found.points -= _COVERED_ALREADY * log2(1 + min(covered[found.fit.need], _MOST_COVERED))
        _weigh_exclusions(found, appraiser.team.excluded)
        if twin := next((entry for entry in register if likeness.holds(found.row, entry)), None):
            found.adjust(-_LOOKALIKE, f"It is like {twin.name} in the register.")
        elif twin := next((row for row in unwanted if likeness.holds(found.row, row)), None):
            found.adjust(-_LOOKALIKE, f"It is like {twin.name}, which you rejected.")
    return front, likeness, covered


def by_promise(desk: Desk, session: Session) -> list[CandidateSummary]:
    """Every open candidate, with those that could be listed in the coming days first."""
    appraiser, queue = Appraiser(session), desk.settings.queue
    found = [appraiser.appraise(row) for row in summaries(session, col(Candidate.state).in_(OPEN_STATES))]
    listable = (one for one in found if appraiser.is_open(one.row) and one.fit.relevance != Relevance.FOREIGN)
    front = _front(listable, _FRONT_PER_PLACE * queue.shortlist, queue.per_source)
    places = {one.row.id: place for place, one in enumerate(front)}
    return [one.row for one in sorted(found, key=lambda one: (places.get(one.row.id, len(places)), -one.worth))]


def _is_wanted(found: Appraised) -> bool:
    return found.fit.relevance == Relevance.WANTED


def _front(contenders: Iterable[Appraised], size: int, per_source: int) -> list[Appraised]:
    """Those that could reach the list. Only they are worth a closer look."""
    kept: list[Appraised] = []
    for found in contenders:
        kept.append(found)
        if len(kept) > 50 * size:
            kept = _best_spread(kept, size, per_source)
    return _best_spread(kept, size, per_source)


def _best_spread(contenders: list[Appraised], size: int, per_source: int) -> list[Appraised]:
    groups, turns, shares, ranked = set(), Counter[str](), Counter[tuple[int, str]](), []
    for found in sorted(contenders, key=lambda found: (-found.worth, found.row.id)):
        if found.row.copy_group not in groups:
            groups.add(found.row.copy_group)
            # As if only one in four were to be listed, since a closer look will change their order.
            crowding = _crowding(found, turns[found.fit.need] // 4, shares[_share(found)] // 6, per_source)
            ranked.append((found.worth - crowding, found))
            shares[_share(found)] += 1
            turns[found.fit.need] += 1
    ranked.sort(key=lambda pair: -pair[0])
    general = [found for _, found in ranked[size:] if found.fit.relevance == Relevance.GENERAL]
    return [found for _, found in ranked[:size]] + general[: size // _GENERAL_EVERY]


def _crowding(found: Appraised, for_its_need: int, from_its_source: int, per_source: int) -> float:
    topic = topics().get(found.fit.need)
    step = _LISTED_BY_KIND.get(topic.kind, _LISTED_ALREADY) if topic else _LISTED_ALREADY
    crowding = (_GUESSED_ALREADY if found.fit.relevance == Relevance.GUESS else step) * log2(1 + for_its_need)
    if (over := from_its_source + 1 - per_source) > 0:
        crowding += _OWN_OVER_ITS_SHARE if _share(found)[1] else _OVER_ITS_SHARE + over
    return crowding


def _share(found: Appraised) -> tuple[int, str]:
    """A source has its share of the list for each of the team's own needs, and one for all else."""
    return found.row.source_id, "" if found.fit.relevance in (
        Relevance.GENERAL,
        Relevance.UNRELATED,
        Relevance.FOREIGN,
    ) else found.fit.need


def _asked_for(desk: Desk, appraiser: Appraiser) -> Iterator[Appraised]:
    """What may meet a want, or answers to the team's own words for its work."""
    wants, work = open_wants(appraiser.session), work_of(appraiser.team)
    if not wants and not work:
        return
    matcher = Matcher.open(desk, appraiser.session)
    for want in wants:
        for place, row in enumerate(matcher.meeting(want)[:_FOR_EACH_PHRASE]):
            plain = appraiser.fit(row.subjects)
            # A want outranks the profile, but not for a skill that is foreign in some other way.
            is_foreign = plain.relevance == Relevance.FOREIGN and not set(stems(plain.need)) & set(stems(want))
            points = _WANTED - 3 * place - OWN * is_foreign
            yield appraiser.appraise(row, Fit(points, Relevance.WANTED, want, f"It may meet the want “{want}”"))
    for part in work:
        if matcher.vectors:
            texts = part.said_as[:5] or [topics()[part.name].about]
            yield from (appraiser.appraise(m.row) for text in texts for m in matcher.matches(text, _FOR_EACH_PHRASE))
        elif part.name not in topics():
            rows = (
                row for row in matcher.meeting(part.name) if appraiser.fit(row.subjects).relevance != Relevance.FOREIGN
            )
            yield from (appraiser.appraise(row, of_part(part, 0.85)) for row in rows)


def _originals(appraiser: Appraiser, front: list[Appraised]) -> list[Appraised]:
    """Each gives way to the likely original among its waiting copies, in the team's language if there is one."""
    members = members_of(appraiser.session, [found.row for found in front], appraiser.team.language, *IS_READY)
    originals = []
    for found in front:
        if rows := list(filter(appraiser.is_open, members.get(found.row.group, ()))):
            originals.append(first := appraiser.appraise(rows[0], found.fit))
            if len(rows) > 1:
                first.notes.append(f"It stands for {counted(len(rows) - 1, 'copy', 'copies')} too.")
    return sorted(originals, key=lambda found: (-found.worth, found.row.id))


def _weigh_exclusions(found: Appraised, excluded: list[str]) -> None:
    """For those that the packaged list has no name for."""
    for phrase in excluded:
        if phrase not in topics() and not _is_wanted(found):
            opening = f"{spaced_name(found.row.name)} {first_sentence(found.row.description)}"
            if set(stems(phrase)) <= set(stems(opening)):
                found.fit = Fit(2 * SUNK, Relevance.FOREIGN, found.fit.need, f"You ruled out {phrase}")


class _SameJob:
    """Whether two skills do the same job."""

    def __init__(self, vectors: dict[int, Vectors]) -> None:
        self._vectors = vectors
        self._descriptions: dict[int, Description] = {}

    def holds(self, first: CandidateSummary, second: CandidateSummary) -> bool:
        return first.name == second.name or self._description(first).does_the_job_of(self._description(second))

    def _description(self, row: CandidateSummary) -> Description:
        if row.id not in self._descriptions:
            text = f"{spaced_name(row.name)} {row.description}"
            self._descriptions[row.id] = Description(text, self._vectors.get(row.id))
        return self._descriptions[row.id]


def _spread(
    front: list[Appraised],
    listed: list[Appraised],
    count: int,
    per_source: int,
    likeness: _SameJob,
    sets: Mapping[int, frozenset[int]],
) -> list[Appraised]:
    """One at a time, each the best once those before it have made their needs less pressing."""
    needs, shares, chosen, repeats = Counter[str](), Counter[tuple[int, str]](), list[Appraised](), set[int]()
    # A plugin has one place for each of the team's needs, and gets more only where they would go to something worse.
    folded: set[int] = set()

    def take(taken: Appraised) -> None:
        mates = [found for found in front if found.row.id in sets.get(taken.row.id, ()) and not _is_wanted(found)]
        gone = {taken.row.id, *(mate.row.id for mate in mates if mate.fit.relevance != Relevance.OWN)}
        front[:] = [found for found in front if found.row.id not in gone]
        folded.update(mate.row.id for mate in mates if mate.fit.need == taken.fit.need)
        needs[taken.fit.need] += bool(taken.fit.need)
        shares[_share(taken)] += 1
        repeats.update(found.row.id for found in front if likeness.holds(found.row, taken.row))

    def value(found: Appraised) -> float:
        crowding = _crowding(found, needs[found.fit.need], shares[_share(found)], per_source)
        return found.worth - crowding - _LOOKALIKE * (found.row.id in repeats) - _FOLDED * (found.row.id in folded)

    for found in listed:
        take(found)
    while len(chosen) < count and any(found.row.id not in folded for found in front):
        # However much waits for the team's own stack, some places go to good skills that suit any.
        general = [
            found for found in front if found.fit.relevance == Relevance.GENERAL and value(found) > 1.5 * GENERAL
        ]
        have = sum(found.fit.relevance == Relevance.GENERAL for found in (*listed, *chosen))
        is_their_turn = have < (len(listed) + len(chosen) + 1) // _GENERAL_EVERY
        chosen.append(first := max(general if general and is_their_turn else front, key=value))
        take(first)
    return chosen


def _why(found: Appraised, register: Counter[str], appraiser: Appraiser) -> str:
    row, fit, covered = found.row, found.fit.why, register[found.fit.need]
    if fit:
        # What the register has for a phrase is not counted here, so nothing is claimed.
        is_counted = found.fit.tells_coverage and found.fit.need in topics()
        fit += f"; the register has {f'{covered:,}' if covered else 'nothing'} for it." if is_counted else "."
    age = age_in_words(row.last_change)
    if is_model(row.judged_by):
        scored = f"Scored {appraiser.today.merit(row)} by {row.judged_by}, {age}."
    elif not row.judged_by:
        scored = f"The model gave no verdict; {age}."
    elif appraiser.has_verdicts:
        scored = f"No model has read it yet; {age}."
    else:
        scored = f"{age.capitalize()}."
    return " ".join(filter(None, [fit, *found.notes, scored]))
