"""How a candidate's needs stand in the queue and the register."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum

from sqlmodel import Session, select

from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.skills.need import Need, NeedKind, Problem
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.tables import Candidate, Entry, Skill
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State
from skilldesk.text.display import Json, one_line

NOT_INSTALLED = "skilldesk installs no hooks, MCP servers, commands or programs."
_CURRENT_NEEDS = select(Candidate.needs).join(Skill).where(Skill.digest == Candidate.digest)


class NeedStatus(StrEnum):
    """Whether a need is met, and if not, why."""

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
    supply: NeedStatus
    # The entry that meets it, or else the newest revision of the skill that would.
    entry: Entry | None = None
    candidate: Candidate | None = None

    @property
    def is_unmet(self) -> bool:
        """Only what skilldesk could supply counts as unmet."""
        return self.need.required and self.supply not in (
            NeedStatus.ADMITTED,
            NeedStatus.CARRIED,
            NeedStatus.NOT_INSTALLED,
        )

    @property
    def words(self) -> str:
        if self.supply == NeedStatus.MISSING:
            return f"not carried, as {self.need.problem}" if self.need.problem else "not among its source's candidates"
        if self.supply == NeedStatus.NOT_INSTALLED:
            return "not installed by skilldesk"
        if self.entry and self.entry.name != self.need.name:
            return f"admitted as {self.entry.name}"
        return str(self.supply)

    @property
    def how(self) -> str:
        if self.need.required:
            return "requires"
        return "see also" if self.need.is_entry else "its plugin has"

    @property
    def number(self) -> int | None:
        """The id of the candidate that meets the need, or that would."""
        if self.entry:
            return self.entry.candidate_id
        return self.candidate.id if self.candidate else None

    @property
    def waiting(self) -> Candidate | None:
        """The candidate that could be admitted to meet the need."""
        return self.candidate if self.supply == NeedStatus.WAITING else None

    @property
    def place(self) -> str:
        return f"{self.need.file}:{self.need.line}"

    def sentence(self, holder: str, words: str = "") -> str:
        return one_line(f"{holder} requires the {self.need.label} ({self.place}), which is {words or self.words}.", 600)

    def as_json(self) -> dict[str, Json]:
        entry = self.entry.name if self.entry else None
        return asdict(self.need) | {"state": self.supply, "entry": entry, "candidate": self.number}


def state_of(session: Session, holder: Candidate, need: Need) -> NeedState:
    """A sibling is looked for in its holder's source alone, so that no text can bring in a stranger's skill."""
    if need.kind == NeedKind.FILE:
        return NeedState(need, NeedStatus.CARRIED if need.problem in (None, Problem.CYCLE) else NeedStatus.MISSING)
    if not need.is_supplied:
        return NeedState(need, NeedStatus.NOT_INSTALLED)
    skill = find_one(session, Skill, source_id=holder.source_id, path=need.path)
    # It may have moved since.
    skill = skill or find_one(session, Skill, Skill.id != holder.skill_id, source_id=holder.source_id, name=need.name)
    entry = _entry_for(session, skill) if skill else session.get(Entry, need.name)
    if entry:
        return NeedState(need, NeedStatus.ADMITTED, entry)
    revisions = find_all(session, Candidate, Candidate.state != State.SUPERSEDED, skill_id=skill.id) if skill else []
    if not revisions:
        return NeedState(need, NeedStatus.MISSING)
    candidate = max(revisions, key=lambda revision: (revision.state in OPEN_STATES, revision.id))
    refused = candidate if candidate.state in REFUSED_STATES else refusal_to_admit(session, candidate)
    return NeedState(need, NeedStatus(refused.state) if refused else NeedStatus.WAITING, candidate=candidate)


def _entry_for(session: Session, skill: Skill) -> Entry | None:
    """Find the skill's own entry, or else that of an exact copy."""
    copies = select(Entry).join(Candidate).where(Candidate.digest == skill.digest)
    return find_one(session, Entry, skill_id=skill.id) or session.exec(copies).first()


def states_of(session: Session, candidate: Candidate) -> list[NeedState]:
    """What the candidate requires comes first."""
    needs = sorted(candidate.needs, key=lambda need: not need.required)
    return [state_of(session, candidate, need) for need in needs if need.problem != Problem.CYCLE]


def in_cycle(session: Session, candidate: Candidate) -> Need | None:
    """Find the need through which the candidate comes to require itself."""
    visited = set()
    for first in _required(candidate.needs):
        pending = [first]
        while pending:
            path = pending.pop().path
            if path == candidate.path:
                return first
            if path not in visited:
                visited.add(path)
                sibling = _CURRENT_NEEDS.where(Skill.source_id == candidate.source_id, Skill.path == path)
                pending += _required(session.exec(sibling).first() or [])
    return None


def _required(needs: Iterable[Need]) -> list[Need]:
    return [need for need in needs if need.is_entry and need.required and need.path]
