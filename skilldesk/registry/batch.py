"""Choosing what is admitted together, and saying what will still be missing. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from skilldesk.queue.details import get_candidate
from skilldesk.queue.need_states import Supply, state_of
from skilldesk.queue.plugins import plugin_mates
from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.registry.plan import routed_name
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Entry
from skilldesk.text.display import one_line


@dataclass
class Admissions:
    # By id, why each comes that the person did not name.
    brought: dict[int, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    # Whether something that is missing only waits, and could be brought.
    could_bring: bool = False


def batch_for(db: Database, ids: Sequence[int], *, with_needs: bool, with_plugin: bool = False) -> Admissions:
    """Only what waits in the same source is brought, and never in place of an entry that has its name."""
    batch = Admissions()
    with db.read() as session:
        members = [get_candidate(session, number) for number in ids]
        skills, names = {member.skill_id for member in members}, set(map(routed_name, members))

        def bring(candidate: Candidate, why: str) -> None:
            batch.brought[candidate.id] = why
            members.append(candidate)
            skills.add(candidate.skill_id)
            names.add(routed_name(candidate))

        for mate in [mate for member in members for mate in plugin_mates(session, member)] if with_plugin else []:
            if mate.skill_id in skills:
                continue
            if refusal := refusal_to_admit(session, mate):
                batch.missing.append(f"{one_line(mate.name)} is left out: the same content {refusal}.")
            elif _is_name_taken(session, mate, names):
                batch.missing.append(f"{one_line(mate.name)} is left out: another skill has its name.")
            else:
                bring(mate, "in the same plugin")
        # The list grows as it is read, each skill once, so a cycle ends.
        for holder in members:
            for state in (state_of(session, holder, need) for need in holder.needs if need.required):
                need, waiting = state.need, state.candidate if state.supply == Supply.WAITING else None
                if not state.is_unmet or (state.candidate and state.candidate.skill_id in skills):
                    continue
                if waiting and _is_name_taken(session, waiting, names):
                    batch.missing.append(state.sentence(holder.name, "waiting, but another skill has its name"))
                elif waiting and with_needs:
                    bring(waiting, f"required by {one_line(holder.name)} at {need.file}:{need.line}")
                else:
                    batch.missing.append(state.sentence(holder.name))
                    batch.could_bring |= bool(waiting)
    return batch


def _is_name_taken(session: Session, candidate: Candidate, names: set[str]) -> bool:
    entry = session.get(Entry, name := routed_name(candidate))
    return name in names or bool(entry and entry.skill_id != candidate.skill_id)
