"""Which waiting candidates most deserve a reviewer's time, and why."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from skilldesk.queue.copies import is_fixture, originality, source_facts
from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.queue.scores import LOCAL, age_in_words, merit
from skilldesk.queue.wants import may_meet
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.skills.text import counted
from skilldesk.skills.words import overlap, stems
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, Source, Want
from skilldesk.store.vocabulary import Standing, State

_WANTED, _ALARMED, _COPY_OF_DECIDED, _LOOKALIKE = 25, -20, -25, -10


@dataclass
class Contender:
    row: CandidateSummary
    worth: float
    scored: str
    reasons: list[str] = field(default_factory=list)

    @property
    def why(self) -> str:
        return " ".join([*self.reasons, self.scored])


def updates(session: Session) -> list[tuple[int, str]]:
    rows = session.exec(
        select(Candidate.id, Entry.name)
        .join(Entry, col(Entry.skill_id) == Candidate.skill_id)
        .join(Source, col(Source.id) == Candidate.source_id)
        .where(Candidate.state == State.WAITING, Source.standing != Standing.BLOCKED)
        .order_by(col(Candidate.id))
    )
    return [(number, f"An update to {name}, which is in the register.") for number, name in rows]


def best(
    desk: Desk, session: Session, count: int, groups: Collection[str], taken: Counter[int]
) -> list[tuple[int, str]]:
    """Up to `count` more, for a list that holds these groups and has `taken` so many from each source."""
    picks = _leaders(session, groups)
    lookalike = _lookalike_finder(desk)
    # Only the front of the queue, and of each source, can reach the list; the rest is not worth a look-up.
    seen, front = Counter[int](), []
    for position, pick in enumerate(sorted(picks, key=_order)):
        seen[pick.row.source_id] += 1
        if position < 8 * count or seen[pick.row.source_id] <= 3 * desk.settings.queue.per_source:
            front.append(pick)
        if len(front) > 40 * count:
            break
    has_entries = session.exec(select(Entry.name).limit(1)).first() is not None
    for pick in front if has_entries else ():
        name = lookalike(pick.row)
        pick.worth += _LOOKALIKE if name else 0
        pick.reasons.append(f"It is like {name} in the register." if name else "The register has nothing like it.")
    turns = []
    for pick in sorted(front, key=_order):
        taken[pick.row.source_id] += 1
        turns.append((max(0, taken[pick.row.source_id] - desk.settings.queue.per_source), pick))
    turns.sort(key=lambda turn: (turn[0] > 0, is_fixture(turn[1].row.path), turn[0]))
    return [(pick.row.id, pick.why) for pick in sorted((pick for _, pick in turns[:count]), key=_order)]


def _order(pick: Contender) -> tuple[bool, float, int]:
    return is_fixture(pick.row.path), -pick.worth, pick.row.id


def _leaders(session: Session, listed_groups: Collection[str]) -> list[Contender]:
    sources = source_facts(session, session.exec(select(Source.id)).all())
    decided = session.exec(
        select(Candidate.digest, Candidate.copy_group, Candidate.state, Candidate.skill_id).where(
            col(Candidate.state).in_((State.ADMITTED, State.REJECTED, State.REVOKED, State.SNOOZED))
        )
    ).all()
    decided_digests = {digest for digest, *_ in decided}
    decided_groups = {group: (state, skill) for _, group, state, skill in decided if state != State.SNOOZED}
    admitted = set(session.exec(select(Entry.skill_id)))
    groups = defaultdict(list)
    for row in summaries(session, col(Candidate.state) == State.WAITING, col(Candidate.rules) != ""):
        is_settled = row.digest in decided_digests or row.skill_id in admitted or row.copy_group in listed_groups
        if not is_settled:
            groups[row.copy_group].append(row)
    leaders = [min(rows, key=lambda row: originality(row, sources)) for rows in groups.values()]
    wanted, picks = may_meet(session.exec(select(Want.text).where(Want.met_by == "")).all(), leaders), []
    for row, (group, rows) in zip(leaders, groups.items(), strict=True):
        judge = "the local judge" if row.judged_by == LOCAL else "Claude"
        scored = f"Scored {merit(row)} by {judge}" if row.judged_by else "Claude gave no verdict"
        pick = Contender(
            row, merit(row) + (_ALARMED if row.alarms else 0), f"{scored}, {age_in_words(row.last_change)}."
        )
        if want := wanted.get(row.id):
            pick.worth += _WANTED
            pick.reasons.append(f"It may meet the want “{want}”.")
        if group in decided_groups:
            state, skill = decided_groups[group]
            pick.worth += _COPY_OF_DECIDED
            pick.reasons.append(f"{'An earlier version' if skill == row.skill_id else 'A near copy'} was {state}.")
        if len(rows) > 1:
            pick.reasons.append(f"It is the likely original, with {counted(len(rows) - 1, 'copy', 'copies')} waiting.")
        if is_fixture(row.path):
            pick.reasons.append("Its path suggests a fixture or a template.")
        picks.append(pick)
    return picks


def _lookalike_finder(desk: Desk) -> Callable[[CandidateSummary], str]:
    try:
        router = LiveRouter(desk.home, desk.settings.router).current()
    except NoIndex:
        return lambda row: ""

    def lookalike(row: CandidateSummary) -> str:
        own = frozenset(stems(f"{row.name} {row.description}"))
        for number in router.index.search("head", dict.fromkeys(sorted(own)[:100], 1), 3):
            entry = router.index.entries[number]
            is_alike = overlap(own, frozenset(stems(f"{entry.name} {entry.description}"))) >= 0.3
            if (is_alike or entry.name == row.name) and router.entry(entry.name):
                return entry.name
        return ""

    return lookalike
