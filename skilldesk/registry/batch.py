"""Choosing what is admitted together, and saying what will still be missing. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from skilldesk.queue.details import get_candidate
from skilldesk.queue.need_states import state_of
from skilldesk.queue.patches.following import routed_name
from skilldesk.queue.plugins import plugin_mates
from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.registry.plan import namesake_of
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate
from skilldesk.text.display import one_line


@dataclass
class AdmissionBatch:
    # By id, why each comes that the person did not name.
    brought: dict[int, str] = field(default_factory=dict)
    # A sentence for each need that stays unmet, and each member of a plugin that is left out.
    missing: list[str] = field(default_factory=list)
    # Whether something that is missing only waits, and could be brought.
    could_bring: bool = False


def batch_for(db: Database, ids: Sequence[int], *, with_needs: bool, with_plugin: bool = False) -> AdmissionBatch:
    """Only what waits in the same source is brought, and never in place of an entry that has its name."""
    with db.read() as session:
        builder = _BatchBuilder(session, [get_candidate(session, number) for number in ids])
        if with_plugin:
            builder.bring_plugin_mates()
        # The list grows as it is read, each skill once, so a cycle ends.
        for member in builder.members:
            builder.check_needs(member, with_needs)
    return builder.batch


class _BatchBuilder:
    def __init__(self, session: Session, members: list[Candidate]) -> None:
        self.session = session
        self.members = members
        self.batch = AdmissionBatch()
        self.skill_ids = {member.skill_id for member in members}
        self.names = set(map(routed_name, members))

    def bring_plugin_mates(self) -> None:
        mates = [mate for member in self.members for mate in plugin_mates(self.session, member)]
        for mate in mates:
            if mate.skill_id in self.skill_ids:
                continue
            if refusal := refusal_to_admit(self.session, mate):
                self.batch.missing.append(f"{one_line(mate.name)} is left out: the same content {refusal}.")
            elif self._is_name_taken(mate):
                self.batch.missing.append(f"{one_line(mate.name)} is left out: another skill has its name.")
            else:
                self._bring(mate, "in the same plugin")

    def check_needs(self, holder: Candidate, brings: bool) -> None:
        for need in holder.needs:
            if not need.required:
                continue
            state = state_of(self.session, holder, need)
            if not state.is_unmet or (state.candidate and state.candidate.skill_id in self.skill_ids):
                continue
            if state.waiting and self._is_name_taken(state.waiting):
                self.batch.missing.append(state.sentence(holder.name, "waiting, but another skill has its name"))
            elif state.waiting and brings:
                self._bring(state.waiting, f"required by {one_line(holder.name)} at {state.place}")
            else:
                self.batch.missing.append(state.sentence(holder.name))
                if state.waiting:
                    self.batch.could_bring = True

    def _bring(self, candidate: Candidate, why: str) -> None:
        self.batch.brought[candidate.id] = why
        self.members.append(candidate)
        self.skill_ids.add(candidate.skill_id)
        self.names.add(routed_name(candidate))

    def _is_name_taken(self, candidate: Candidate) -> bool:
        name = routed_name(candidate)
        return name in self.names or bool(namesake_of(self.session, name, candidate))
