"""Choosing the waiting candidates that most deserve a reviewer's time, for each group, and saying why."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.profile.stored import Profile, load_profile
from skilldesk.profile.team import Team, groups_of, team_of
from skilldesk.profile.wants import open_wants
from skilldesk.queue.copies.originals import repository_names, source_facts
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.missed import would_serve
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.queue.scores import LOCAL, is_model
from skilldesk.queue.trial_results import latest_conclusions
from skilldesk.search.matching import Matcher
from skilldesk.search.vectors import open_candidate_vectors
from skilldesk.shortlist.adoption import Adoption, current_adoption
from skilldesk.shortlist.contenders import Waiting, subjects_for
from skilldesk.shortlist.coverage import covering, register_rows, waiting_for
from skilldesk.shortlist.features import Contender, Evidence, add_fit, describe, verdict_in_words
from skilldesk.shortlist.fit import obstacle_for, of_part
from skilldesk.shortlist.lessons import lessons_of
from skilldesk.shortlist.meaning import Meanings, work_of
from skilldesk.shortlist.spread import ListSoFar
from skilldesk.shortlist.weights import Feature, packaged_weights
from skilldesk.skills.subjects import Subjects
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Verdict
from skilldesk.store.vocabulary import OPEN_STATES
from skilldesk.text.display import counted

# How many get the closer look: at their copies, their meaning and the register.
_FRONT = 400
_HITS_FOR_A_PHRASE = 15
_LATEST_UNWANTED = 200
_RIVALS_RANKED = 60
_DAYS_AHEAD = 3


class Listing(NamedTuple):
    """Why a candidate is on a list, as its slot stores it."""

    why: str
    collection: str = ""
    need: str = ""
    rejections: int = 0


class Ranker:
    """Holds what is known of the team and its decisions. The benchmarks give it a profile and counts of their own."""

    def __init__(
        self, desk: Desk, session: Session, profile: Profile | None = None, adoption: Adoption | None = None
    ) -> None:
        self.desk = desk
        self.session = session
        self.profile = profile or load_profile(session)
        self.weights = packaged_weights()
        stated = team_of(self.profile)
        lessons = lessons_of(session, stated)
        self.team = lessons.added_to(stated, stated)
        self.groups = {name: lessons.added_to(group, stated) for name, group in groups_of(self.profile).items()}
        self.waiting = Waiting(session, lessons.mere_copies)
        self._register = register_rows(session)
        self._evidence = Evidence(
            adoption or current_adoption(session),
            lessons,
            FreshnessFacts(session),
            covering(self._register),
            {row.id: row for row in would_serve(session)},
            latest_conclusions(session),
            self.waiting.refused_skills,
        )
        self.meanings = Meanings(open_candidate_vectors(desk.home, desk.settings.router))

    def group(self, collection: str) -> Team:
        """'' is the whole team."""
        if collection and collection not in self.groups:
            others = f"There is {', '.join(self.groups)}." if any(self.groups) else "The profile has none."
            raise SkilldeskError(f"No project or sentence of the profile is in the collection {collection}. {others}")
        return self.groups.get(collection, self.team)

    def described(self, rows: Collection[CandidateSummary], team: Team, want: str = "") -> list[Contender]:
        evidence = self._evidence
        if new := {row.source_id for row in rows}.difference(evidence.repositories):
            names = repository_names(self.session, new)
            evidence.repositories |= {number: names[number] for number in new}
            evidence.large_sources |= {
                number for number, facts in source_facts(self.session, new).items() if facts.is_large
            }
        return [describe(row, team, evidence, want) for row in rows]

    def best(self, size: int, listed: dict[int, Listing], collections: Sequence[str]) -> dict[int, Listing]:
        """Fills a list that holds these up to `size`, by their ids. Those that no model has judged come last."""
        spread = self._spread(size)
        for row in self.waiting.numbered(listed):
            contender = self.described([row], self.team)[0]
            contender.need = listed[row.id].need or contender.need
            spread.take(listed[row.id].collection, contender)
        chosen = list(spread.fill(self.fronts(collections, size)))
        chosen.sort(key=lambda pair: not is_model(pair[1].row.judged_by))
        return {one.row.id: Listing(self.why(one), name, one.need, one.rejections) for name, one in chosen}

    def _spread(self, size: int) -> ListSoFar:
        # What admissions alone have shown is covered by those very admissions.
        taught = [name for name, part in self.team.parts.items() if part.admissions]
        covered = Counter({name: count for name, count in self._evidence.covered.items() if name not in taught})
        return ListSoFar(self.weights, size, self.desk.settings.queue.per_source, self.meanings.is_same_job, covered)

    def fronts(self, collections: Sequence[str], size: int) -> dict[str, list[Contender]]:
        """Returns each group's best for a list of this size, with all their features."""
        depth = max(2 * size, _FRONT // len(collections))
        return {name: self._front(self.group(name), depth) for name in collections}

    def _front(self, team: Team, depth: int) -> list[Contender]:
        rows = [row for subject in subjects_for(team) for row in self.waiting.filed_under(subject)]
        rows += self._counted
        rows += self.waiting.numbered(self._evidence.missed)
        if len({row.group for row in rows}) < depth:
            rows += self.waiting.most_promising(depth)
        found = self._by_score(self.described({row.id: row for row in rows}.values(), team))
        # The places that are kept for what is new need contenders of their own.
        new = [one for one in found[depth:] if one.is_new]
        best = [*found[:depth], *new[: depth // 4]]
        front = self._looked_at([*(one.row for one in best), *self._near_work(team)], team, self._wanted)
        # Rejected on this list, what suits another group would be taken for unwanted there too.
        return [one for one in front if not (one.is_sunk and self._suits_another(one.row, team))]

    def _suits_another(self, row: CandidateSummary, team: Team) -> bool:
        subjects = Subjects.from_stored(row.subjects)
        others = (group for group in self.groups.values() if group is not team)
        return bool(obstacle_for(subjects, team)) and any(not obstacle_for(subjects, group) for group in others)

    def _by_score(self, found: Iterable[Contender]) -> list[Contender]:
        return sorted(found, key=lambda one: (-one.score(self.weights), one.row.id))

    @cached_property
    def _counted(self) -> list[CandidateSummary]:
        return self.waiting.named({skill.partition(":")[2] for skill in self._evidence.adoption.skills})

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher.open(self.desk, self.session)

    @cached_property
    def _wanted(self) -> list[tuple[CandidateSummary, str]]:
        wants = open_wants(self.session)
        return [(row, want) for want in wants for row in self._matcher.meeting(want)[:_HITS_FOR_A_PHRASE]]

    def _near_work(self, team: Team) -> list[CandidateSummary]:
        texts = [text for part in work_of(team) for text in part.said_as]
        return [hit.row for text in texts for hit in self._matcher.matches(text, _HITS_FOR_A_PHRASE)]

    def _looked_at(
        self, rows: list[CandidateSummary], team: Team, wanted: Sequence[tuple[CandidateSummary, str]] = ()
    ) -> list[Contender]:
        """Each group of copies is stood for by the one that projects install, or else by the likely original."""
        wants = {row.group: want for row, want in wanted}
        front = []
        for group, copies in self.waiting.copies([*rows, *(row for row, _ in wanted)], team.language).items():
            if found := self.described(copies, team, wants.get(group, "")):
                front.append(max(found, key=lambda one: one.values.get(Feature.ADOPTION, 0)))
                if len(found) > 1:
                    front[-1].notes.append(f"It stands for {counted(len(found) - 1, 'copy', 'copies')} too.")
        unwanted = self._evidence.lessons.unwanted[:_LATEST_UNWANTED]
        suited = [one for one in front if not one.is_sunk]
        self.meanings.embed([*(one.row for one in suited), *self._register, *unwanted])
        self.meanings.add_features(suited, team)
        if not self.meanings.store:
            self._match_by_words(suited, team)
        for one in suited:
            if twin := next((row for row in self._register if self.meanings.is_same_job(one.row, row)), None):
                one.add(Feature.SAME_JOB, 1, f"It is like {twin.name} in the register.")
            elif twin := next((row for row in unwanted if self.meanings.is_same_job(one.row, row)), None):
                one.add(Feature.SAME_JOB, 1, f"It is like {twin.name}, which you rejected.")
        return self._by_score(front)

    def _match_by_words(self, front: list[Contender], team: Team) -> None:
        for phrase in team.phrases:
            groups = {row.group for row in self._matcher.meeting(phrase)}
            for one in front:
                if one.row.group in groups and not one.reasons:
                    add_fit(one, of_part(team.parts[phrase]), self._evidence)

    def why(self, contender: Contender) -> str:
        verdict = verdict_in_words(contender.row, self._evidence.freshness, has_verdicts=self._has_verdicts)
        return f"{contender.why(self.weights)} {verdict}".lstrip()

    @cached_property
    def _has_verdicts(self) -> bool:
        by_model = select(Verdict.id).where(Verdict.model != LOCAL, Verdict.failure == "")
        return self.session.exec(by_model.limit(1)).first() is not None

    def rivals(self, ids: Sequence[int]) -> list[tuple[int, str]]:
        """Ranks the first few, each with why. The rest follow as they are."""
        rows = {row.id: row for row in self.waiting.numbered(ids)}
        ranked = self._looked_at([rows[number] for number in ids[:_RIVALS_RANKED]], self.team)
        groups = {one.row.group for one in ranked}
        rest = [(number, "") for number in ids if rows[number].group not in groups]
        return [(one.row.id, self.why(one)) for one in ranked] + rest


def rivals(desk: Desk, name: str) -> list[tuple[int, str]]:
    """Returns all that wait for one part of the profile, the best first."""
    with desk.db.read() as session:
        ranker = Ranker(desk, session)
        return ranker.rivals(waiting_for(desk, session, ranker.team, ranker.waiting, [name])[name])


def by_promise(desk: Desk, session: Session) -> list[CandidateSummary]:
    """Returns every open candidate, with those that could be listed in the coming days first."""
    ranker = Ranker(desk, session)
    # Several days' lists, since verdicts will sink some.
    coming = ranker.best(_DAYS_AHEAD * desk.settings.queue.shortlist, {}, list(ranker.groups))
    places = {number: place for place, number in enumerate(coming)}
    rows = summaries(session, col(Candidate.state).in_(OPEN_STATES))
    is_unsuited = cache(lambda stored: bool(obstacle_for(Subjects.from_stored(stored), ranker.team)))
    return sorted(rows, key=lambda row: (is_unsuited(row.subjects), places.get(row.id, len(places)), -row.promise))
