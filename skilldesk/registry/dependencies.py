"""What the register's entries need of each other."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from posixpath import dirname
from typing import NamedTuple

from sqlalchemy import String, cast
from sqlmodel import Session, col, select

from skilldesk.queue.need_states import Supply, state_of
from skilldesk.queue.revoked_files import carried_alarms, files_of_skill
from skilldesk.skills.entry import Kind
from skilldesk.skills.need import Need, NeedKind
from skilldesk.skills.prompt_cost import listing_cost, past_budget
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Entry, EntryFields, Skill
from skilldesk.store.vocabulary import Action
from skilldesk.text.display import one_line

# The entries that carry any file, each with its candidate.
CARRYING = select(Entry, Candidate).join(Candidate).where(Candidate.own_digest != "").order_by(col(Entry.name))


class _Holder(NamedTuple):
    name: str
    candidate_id: int
    source_id: int
    needs: Sequence[Need]


@dataclass(frozen=True)
class UnmetNeed:
    entry: str
    sentence: str
    # The candidate that would meet it.
    candidate: int | None = None


def _holders(session: Session) -> list[_Holder]:
    columns = select(Entry.name, Candidate.id, Candidate.source_id, Candidate.needs).join_from(Entry, Candidate)
    rows = session.exec(columns.where(cast(Candidate.needs, String) != "[]").order_by(col(Entry.name)))
    return [_Holder(*row) for row in rows]


def _siblings(session: Session) -> Iterator[tuple[_Holder, Need, str]]:
    """Each skill or subagent that an entry names, with the entry that an agent would find for it, or ''."""
    if not (holders := _holders(session)):
        return
    columns = select(Entry.name, Skill.source_id, Skill.path, Skill.name).join_from(Entry, Skill)
    found: dict[tuple[int, str], str] = {}
    for name, source, path, upstream_name in session.exec(columns):
        found |= {(source, path): name, (source, upstream_name): name, (0, name): name}
    for holder in holders:
        for need in (need for need in holder.needs if need.is_entry):
            keys = ((holder.source_id, need.path), (holder.source_id, need.name), (0, need.name))
            yield holder, need, next(filter(None, map(found.get, keys)), "")


def needed_names(session: Session) -> dict[str, list[str]]:
    """The entries that each entry requires; one that requires none is left out."""
    needed: dict[str, list[str]] = {}
    for holder, need, name in _siblings(session):
        if need.required and name not in ("", holder.name):
            needed.setdefault(holder.name, []).append(name)
    return needed


def dependents(session: Session, entry: EntryFields) -> list[str]:
    """The entries that require this one or carry its files. It need no longer be in the register."""
    skill = session.get_one(Skill, entry.skill_id)

    def is_it(holder: _Holder, need: Need) -> bool:
        is_beside = holder.source_id == skill.source_id
        if need.kind == NeedKind.FILE:
            is_inside = entry.kind == Kind.SKILL and need.path.startswith(f"{dirname(skill.path)}/")
            return is_beside and not need.problem and is_inside
        return need.is_entry and need.required and (need.name == entry.name or (is_beside and need.path == skill.path))

    others = (holder for holder in _holders(session) if holder.candidate_id != entry.candidate_id)
    return [
        holder.name for holder in others if holder.name != entry.name and any(is_it(holder, n) for n in holder.needs)
    ]


def carriers_of(db: Database, names: Collection[str]) -> list[Entry]:
    """The other entries that carry files of these, which revoking these alone would leave served."""
    with db.read() as session:
        admitted = select(Candidate).join(Entry).where(col(Entry.name).in_(names), Entry.kind == Kind.SKILL)
        skills = [files_of_skill(session, candidate) for candidate in session.exec(admitted).all()]
        others = session.exec(CARRYING.where(col(Entry.name).not_in(names))).all()
        return [entry for entry, candidate in others if any(carried_alarms(session, candidate, skills))]


def needed_by(db: Database, name: str) -> list[str]:
    """A sentence on who depends on this entry, or none."""
    with db.read() as session:
        entry = session.get(Entry, name)
        names = dependents(session, entry) if entry else []
    return [f"{one_line(name)} is needed by {one_line(', '.join(names), 1000)}."] if names else []


def consequences(db: Database, decisions: Sequence[Decision]) -> list[str]:
    """What a person should know once these are made: who depended on what changed, and what agents cannot list."""
    said, changes = [], [change for decision in decisions for change in decision.entries.values()]
    now = {after.skill_id: after for _, after in changes if after}
    with db.read() as session:
        for before in (before for before, _ in changes if before):
            after = now.get(before.skill_id)
            if after and (after.name, after.candidate_id) == (before.name, before.candidate_id):
                continue
            if names := dependents(session, before):
                what = "has left the register" if not after else "has changed"
                what = f"is now {after.name}" if after and after.name != before.name else what
                said.append(one_line(f"{before.name} {what}, and is needed by {', '.join(names)}.", 1000))
        if any(decision.action in (Action.ADMIT, Action.IMPORT) for decision in decisions):
            listed = select(Entry.name, Entry.description).filter_by(kind=Kind.SKILL, user_only=False)
            said += past_budget(sum(listing_cost(*row) for row in session.exec(listed)), "in the register")
    return said


def unmet_needs(db: Database) -> list[UnmetNeed]:
    unmet = []
    with db.read() as session:
        lacking = [(holder, need) for holder in _holders(session) for need in holder.needs if need.problem]
        lacking += [(holder, need) for holder, need, name in _siblings(session) if need.required and name != need.name]
        for holder, need in lacking:
            candidate = session.get_one(Candidate, holder.candidate_id)
            state = state_of(session, candidate, need)
            if state.is_unmet:
                waiting = state.candidate.id if state.candidate and state.supply == Supply.WAITING else None
                unmet.append(UnmetNeed(holder.name, state.sentence(holder.name), waiting))
            elif state.entry and state.entry.edits.renamed:
                is_linked = any(rewrite.sibling == need.path for rewrite in candidate.rewrites)
                advice = f" `skilldesk edit {one_line(holder.name)}` mends its links." * is_linked
                unmet.append(UnmetNeed(holder.name, state.sentence(holder.name) + advice))
    return sorted(unmet, key=lambda need: need.entry)


def named_skills(session: Session) -> set[str]:
    """The skills in the register that another entry requires or points to."""
    return {name for _, need, name in _siblings(session) if name and need.kind == NeedKind.SKILL}
