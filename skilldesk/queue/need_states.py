"""How a candidate's needs stand in the queue and the register."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.skills.need import Need, NeedKind, Problem
from skilldesk.store.tables import Candidate, Entry, Skill
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State
from skilldesk.text.display import Json, one_line

NOT_INSTALLED = "skilldesk installs no hooks, MCP servers, commands or programs."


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

    @property
    def how(self) -> str:
        return "requires" if self.need.required else "see also" if self.need.is_entry else "its plugin has"

    @property
    def number(self) -> int | None:
        return self.entry.candidate_id if self.entry else self.candidate.id if self.candidate else None

    def sentence(self, holder: str, words: str = "") -> str:
        place = f"{self.need.file}:{self.need.line}"
        return one_line(f"{holder} requires the {self.need.label} ({place}), which is {words or self.words}.", 600)

    def as_json(self) -> dict[str, Json]:
        entry = self.entry.name if self.entry else None
        return asdict(self.need) | {"state": self.supply, "entry": entry, "candidate": self.number}


def state_of(session: Session, holder: Candidate, need: Need) -> NeedState:
    """A sibling is looked for in its holder's source alone, so that no text can bring in a stranger's skill."""
    if need.kind == NeedKind.FILE:
        return NeedState(need, Supply.CARRIED if need.problem in (None, Problem.CYCLE) else Supply.MISSING)
    if not need.is_supplied:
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
