"""How a candidate's needs stand, and what admitting it whole would take."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.skills.needs import Need, NeedKind, Problem
from skilldesk.skills.text import Json
from skilldesk.store.tables import Candidate, Entry, Skill
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State


class Supply(StrEnum):
    ADMITTED = "admitted"
    CARRIED = "carried"
    WAITING = "waiting"
    REJECTED = "rejected"
    REVOKED = "revoked"
    MISSING = "missing"
    NOT_INSTALLED = "not installed"


@dataclass(frozen=True)
class NeedState:
    need: Need
    supply: Supply
    # The entry that meets it, or else the newest revision of the skill that would.
    entry: Entry | None = None
    candidate: Candidate | None = None

    @property
    def is_unmet(self) -> bool:
        """Of what skilldesk could supply."""
        return self.need.required and self.supply not in (Supply.ADMITTED, Supply.CARRIED, Supply.NOT_INSTALLED)

    @property
    def words(self) -> str:
        if self.supply == Supply.MISSING:
            return f"not carried, as {self.need.problem}" if self.need.problem else "not among its source's candidates"
        if self.supply == Supply.NOT_INSTALLED:
            return "not installed by skilldesk"
        is_renamed = self.entry and self.entry.name != self.need.name
        return f"admitted as {self.entry.name}" if self.entry and is_renamed else str(self.supply)

    def as_json(self) -> dict[str, Json]:
        number = self.entry.candidate_id if self.entry else self.candidate.id if self.candidate else None
        return asdict(self.need) | {
            "state": self.supply,
            "entry": self.entry.name if self.entry else None,
            "candidate": number,
        }


def state_of(session: Session, holder: Candidate, need: Need) -> NeedState:
    """A sibling is looked for in its holder's source alone, so that no text can bring in a stranger's skill."""
    if need.kind == NeedKind.FILE:
        return NeedState(need, Supply.CARRIED if need.problem in (None, Problem.CYCLE) else Supply.MISSING)
    if not need.is_entry:
        return NeedState(need, Supply.NOT_INSTALLED)
    own = select(Skill).where(Skill.source_id == holder.source_id)
    skill = session.exec(own.where(Skill.path == need.path)).first()
    # It may have moved since.
    skill = skill or session.exec(own.where(Skill.name == need.name, Skill.id != holder.skill_id)).first()
    if not skill:
        namesake = session.get(Entry, need.name)
        return NeedState(need, Supply.ADMITTED, namesake) if namesake else NeedState(need, Supply.MISSING)
    if entry := session.exec(select(Entry).where(Entry.skill_id == skill.id)).first():
        return NeedState(need, Supply.ADMITTED, entry)
    if copy := session.exec(select(Entry).join(Candidate).where(Candidate.digest == skill.digest)).first():
        return NeedState(need, Supply.ADMITTED, copy)
    live = select(Candidate).where(Candidate.skill_id == skill.id, Candidate.state != State.SUPERSEDED)
    revisions = session.exec(live.order_by(col(Candidate.id))).all()
    if not (candidate := max(revisions, key=lambda one: (one.state in OPEN_STATES, one.id), default=None)):
        return NeedState(need, Supply.MISSING)
    if candidate.state in REFUSED_STATES:
        return NeedState(need, Supply(candidate.state), None, candidate)
    refusal = refusal_to_admit(session, candidate)
    supply = Supply.WAITING if not refusal else Supply.REVOKED if State.REVOKED in refusal else Supply.REJECTED
    return NeedState(need, supply, None, candidate)


def states_of(session: Session, candidate: Candidate) -> list[NeedState]:
    """What it requires comes first."""
    needs = (need for need in candidate.needs if need.problem != Problem.CYCLE)
    return [state_of(session, candidate, need) for need in sorted(needs, key=lambda need: not need.required)]


@dataclass(frozen=True)
class Wanted:
    """A need, and the name of what requires it."""

    state: NeedState
    by: str

    @property
    def sentence(self) -> str:
        need = self.state.need
        return f"{self.by} requires the {need.kind} {need.name} ({need.file}:{need.line}), which is {self.state.words}."


@dataclass(frozen=True)
class Batch:
    """What some candidates require, directly or through each other."""

    brought: list[Wanted]
    unmet: list[Wanted]

    @property
    def candidates(self) -> list[Candidate]:
        return [wanted.state.candidate for wanted in self.brought if wanted.state.candidate]


def batch_for(session: Session, chosen: Sequence[Candidate], *, with_needs: bool) -> Batch:
    """Without `with_needs` nothing is brought, and what waits is unmet."""
    batch, pending, seen = Batch([], []), list(chosen), {candidate.skill_id for candidate in chosen}
    for holder in pending:
        for state in (state_of(session, holder, need) for need in holder.needs if need.required):
            if not state.is_unmet or (state.candidate and state.candidate.skill_id in seen):
                continue
            if with_needs and state.candidate and state.supply == Supply.WAITING:
                batch.brought.append(Wanted(state, holder.name))
                pending.append(state.candidate)
                seen.add(state.candidate.skill_id)
            else:
                batch.unmet.append(Wanted(state, holder.name))
    return batch


def in_cycle(session: Session, candidate: Candidate) -> Need | None:
    """The need through which it comes to require itself."""
    current = (
        select(Candidate.needs)
        .join(Skill)
        .where(Skill.source_id == candidate.source_id, Skill.digest == Candidate.digest)
    )
    seen = set()
    for first in _required(candidate.needs):
        pending = [first.path]
        while pending:
            if (path := pending.pop()) == candidate.path:
                return first
            if path not in seen:
                seen.add(path)
                pending += [
                    need.path for needs in session.exec(current.where(Skill.path == path)) for need in _required(needs)
                ]
    return None


def _required(needs: Iterable[Need]) -> list[Need]:
    return [need for need in needs if need.is_entry and need.required and need.path]


def plugin_mates(session: Session, candidate: Candidate) -> list[Candidate]:
    """The other skills and subagents of its plugin that wait, and may be admitted."""
    same = select(Candidate).where(Candidate.source_id == candidate.source_id, Candidate.plugin == candidate.plugin)
    others = same.where(Candidate.state == State.WAITING, Candidate.skill_id != candidate.skill_id)
    mates = session.exec(others.order_by(col(Candidate.path))).all() if candidate.plugin else []
    return [mate for mate in mates if not refusal_to_admit(session, mate)]
