"""What the register's entries need of each other."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from posixpath import dirname
from typing import NamedTuple

from sqlalchemy import String, cast, func
from sqlmodel import Session, col, select

from skilldesk.queue.need_states import state_of
from skilldesk.queue.patches.following import patch_of
from skilldesk.queue.revoked_files import carried_alarms, files_of_skill
from skilldesk.shortlist.lessons import Rejection, stock_reason
from skilldesk.skills.entry import Kind
from skilldesk.skills.need import Need, NeedKind
from skilldesk.skills.prompt_cost import listing_cost, past_budget
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Entry, EntryFields, Skill
from skilldesk.store.vocabulary import Action, State
from skilldesk.text.display import counted, one_line

# The entries that carry any file, each with its candidate.
CARRYING = select(Entry, Candidate).join(Candidate).where(Candidate.own_digest != "").order_by(Entry.name)


class _EntryNeed(NamedTuple):
    """One need, with the entry that has it."""

    holder: str
    candidate_id: int
    source_id: int
    need: Need


@dataclass(frozen=True)
class UnmetNeed:
    entry: str
    sentence: str
    # The candidate that would meet it.
    candidate: int | None = None


def _all_needs(session: Session) -> list[_EntryNeed]:
    query = select(Entry.name, Candidate.id, Candidate.source_id, Candidate.needs).join_from(Entry, Candidate)
    rows = session.exec(query.where(cast(Candidate.needs, String) != "[]").order_by(Entry.name))
    return [_EntryNeed(name, number, source_id, need) for name, number, source_id, needs in rows for need in needs]


def _resolved(session: Session) -> Iterator[tuple[_EntryNeed, str]]:
    """Yield each need of a skill or a subagent, with the name of the entry that an agent would find for it, or ''."""
    needs = [row for row in _all_needs(session) if row.need.is_entry]
    if not needs:
        return
    entries = session.exec(select(Entry.name, Skill.source_id, Skill.path, Skill.name).join_from(Entry, Skill))
    names = set()
    in_source = {}
    for name, source_id, path, upstream_name in entries:
        names.add(name)
        in_source[source_id, path] = name
        in_source[source_id, upstream_name] = name
    for row in needs:
        sibling = in_source.get((row.source_id, row.need.path)) or in_source.get((row.source_id, row.need.name))
        namesake = row.need.name if row.need.name in names else ""
        yield row, sibling or namesake


def needed_names(session: Session) -> dict[str, list[str]]:
    """Map each entry that requires others to their names."""
    needed: dict[str, list[str]] = {}
    for row, name in _resolved(session):
        if row.need.required and name not in ("", row.holder):
            needed.setdefault(row.holder, []).append(name)
    return needed


def named_skills(session: Session) -> set[str]:
    """List the skills in the register that another entry requires or points to."""
    return {name for row, name in _resolved(session) if name and row.need.kind == NeedKind.SKILL}


def dependents(session: Session, entry: EntryFields) -> list[str]:
    """List the entries that require this one or carry its files. It need no longer be in the register."""
    skill = session.get_one(Skill, entry.skill_id)

    def points_to_it(need: Need, is_sibling: bool) -> bool:
        if need.kind == NeedKind.FILE:
            is_inside = entry.kind == Kind.SKILL and need.path.startswith(f"{dirname(skill.path)}/")
            return is_sibling and is_inside and not need.problem
        is_named = need.name == entry.name or (is_sibling and need.path == skill.path)
        return is_named and need.is_entry and need.required

    names = [
        holder
        for holder, candidate_id, source_id, need in _all_needs(session)
        if holder != entry.name and candidate_id != entry.candidate_id
        if points_to_it(need, source_id == skill.source_id)
    ]
    return list(dict.fromkeys(names))


def carriers_of(db: Database, names: Collection[str]) -> list[Entry]:
    """List the other entries that carry files of these, which revoking these alone would leave served."""
    with db.read() as session:
        admitted = select(Candidate).join(Entry).where(col(Entry.name).in_(names), Entry.kind == Kind.SKILL)
        skills = [files_of_skill(session, candidate) for candidate in session.exec(admitted).all()]
        others = session.exec(CARRYING.where(col(Entry.name).not_in(names))).all()
        return [
            entry
            for entry, candidate in others
            if any(carried_alarms(session, candidate, skills, patch_of(session, entry)))
        ]


def needed_by(db: Database, name: str) -> list[str]:
    """Return one sentence on who depends on this entry, or no sentence."""
    with db.read() as session:
        entry = session.get(Entry, name)
        names = dependents(session, entry) if entry else []
    return [f"{one_line(name)} is needed by {one_line(', '.join(names), 1000)}."] if names else []


def left_in_need(db: Database, undone: Sequence[Decision]) -> list[str]:
    """Say who depends on the entries that undoing these decisions would take out."""
    changes = [change for decision in undone for change in decision.entries.values()]
    staying = {before.skill_id for before, _ in changes if before}
    leaving = {after.name: after for _, after in changes if after and after.skill_id not in staying}
    sentences = []
    with db.read() as session:
        for name, entry in leaving.items():
            if others := [other for other in dependents(session, entry) if other not in leaving]:
                sentences.append(one_line(f"{name} is needed by {', '.join(others)}.", 1000))
    return sentences


def consequences(db: Database, decisions: Sequence[Decision]) -> list[str]:
    """Say who depended on what these decisions changed, whether agents can list every skill, and what they cover."""
    sentences = []
    changes = [change for decision in decisions for change in decision.entries.values()]
    successors = {after.skill_id: after for _, after in changes if after}
    with db.read() as session:
        for before in [before for before, _ in changes if before]:
            change = _change_in_words(before, successors.get(before.skill_id))
            names = dependents(session, before) if change else []
            if names:
                sentences.append(one_line(f"{before.name} {change}, and is needed by {', '.join(names)}.", 1000))
        if any(decision.action in (Action.ADMIT, Action.IMPORT) for decision in decisions):
            sentences += past_budget(listing_size(session), "in the register")
        if copies := _copies_covered(session, decisions):
            sentences.append(f"That covers {counted(copies, 'waiting copy', 'waiting copies')} too.")
    return sentences


def listing_size(session: Session, without: Collection[str] = ()) -> int:
    """Count the characters that the register's skills take of an agent's listing."""
    listed = select(Entry.name, Entry.description).filter_by(kind=Kind.SKILL, user_only=False)
    return sum(listing_cost(name, description) for name, description in session.exec(listed) if name not in without)


def _copies_covered(session: Session, decisions: Sequence[Decision]) -> int:
    """Count the copies that the shortlist now leaves out. Rejecting one as a copy leaves its original open."""
    ids = [
        decision.candidate_id
        for decision in decisions
        if decision.action in (Action.REJECT, Action.SNOOZE) and stock_reason(decision.reason) != Rejection.COPY
    ]
    groups = select(Candidate.copy_group).where(col(Candidate.id).in_(ids), Candidate.copy_group != "")
    # With the state in the WHERE clause, SQLite goes through every waiting candidate.
    waiting = select(func.count().filter(col(Candidate.state) == State.WAITING))
    waiting = waiting.where(col(Candidate.copy_group).in_(groups))
    return session.exec(waiting).one() if ids else 0


def _change_in_words(before: EntryFields, after: EntryFields | None) -> str:
    """Return '' for a change that its dependents would not notice."""
    if not after:
        return "has left the register"
    if after.name != before.name:
        return f"is now {after.name}"
    return "has changed" if after.candidate_id != before.candidate_id else ""


def unmet_needs(db: Database) -> list[UnmetNeed]:
    """List what entries require and lack, or would look for under a name that it no longer has."""
    unmet = []
    with db.read() as session:
        doubtful = [row for row in _all_needs(session) if row.need.problem]
        doubtful += [row for row, name in _resolved(session) if row.need.required and name != row.need.name]
        for holder, candidate_id, _, need in doubtful:
            candidate = session.get_one(Candidate, candidate_id)
            state = state_of(session, candidate, need)
            sentence = state.sentence(holder)
            if state.is_unmet:
                unmet.append(UnmetNeed(holder, sentence, state.waiting.id if state.waiting else None))
            elif state.entry and state.entry.edits.renamed:
                if any(rewrite.sibling == need.path for rewrite in candidate.rewrites):
                    sentence += f" `skilldesk edit {one_line(holder)}` mends its links."
                unmet.append(UnmetNeed(holder, sentence))
    return sorted(unmet, key=lambda need: need.entry)
