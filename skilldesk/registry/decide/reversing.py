"""Undoing any decision, with a new one."""

from collections.abc import Collection

from sqlmodel import col, select

from skilldesk.errors import Conflict
from skilldesk.registry.collections import collection_names, merged_collections
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.entries import get_decision
from skilldesk.registry.people import Person
from skilldesk.registry.undoing import obstacle, only_regroups
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.tables import Candidate, Decision, Entry, EntryVersion
from skilldesk.store.vocabulary import OPEN_STATES, Action


def undo(desk: Desk, person: Person, sequences: Collection[int], reason: str = "") -> list[Decision]:
    """Reverse these decisions, newest first, provided that nothing has been built on them since."""
    with deciding(desk, person, reason) as journal:
        for sequence in sorted(sequences, reverse=True):
            _undo(journal, get_decision(journal.session, sequence))
    return journal.decisions


def _undo(journal: Journal, undone: Decision) -> None:
    if problem := obstacle(journal.session, undone):
        raise Conflict(f"Conflict: decision {undone.sequence} cannot be undone: {problem}.")
    _restore_candidates(journal, undone)
    for name, (existed, _) in undone.collections.items():
        if existed:
            journal.set_collection(name, exists=True)
    _restore_entries(journal, undone)
    for name, (existed, _) in undone.collections.items():
        if not existed and not any(name in own for own in journal.session.exec(select(Entry.collections))):
            journal.set_collection(name, exists=False)
    for key, (standing, _) in undone.sources.items():
        journal.set_standing(key, standing)
    subject = find_one(journal.session, Candidate, id=undone.candidate_id)
    journal.record(Action.UNDO, undone.name, subject, undone.served_digest, undoes=undone.sequence)


def _restore_candidates(journal: Journal, undone: Decision) -> None:
    def reopens(number: int) -> bool:
        before, _ = undone.candidates[number]
        return before.state in OPEN_STATES

    # Those that reopen come last, once it is known what the skill's other revisions are.
    for number in sorted(undone.candidates, key=reopens):
        before, after = undone.candidates[number]
        if candidate := find_one(journal.session, Candidate, id=number, state=after.state, pruned=False):
            journal.move_back(candidate, before)


def _restore_entries(journal: Journal, undone: Decision) -> None:
    """Only the memberships of collections that this decision changed are reversed; those changed since stay."""
    session = journal.session
    left_in = {after.skill_id: set(after.collections) for _, after in undone.entries.values() if after}
    served = {entry.skill_id: entry for entry in find_all(session, Entry, col(Entry.skill_id).in_(left_in))}
    existing = set(collection_names(session))

    def collections(version: EntryVersion) -> list[str]:
        left = left_in.get(version.skill_id, set())
        current = served[version.skill_id].collections if version.skill_id in served else left
        return sorted(merged_collections(left, version.collections, current) & existing)

    restored = [(version, collections(version)) for version, _ in undone.entries.values() if version]
    if only_regroups(undone):
        for version, names in restored:
            if entry := served.get(version.skill_id):
                journal.regroup(entry, names)
    else:
        for entry in served.values():
            journal.remove(entry)
        for version, names in restored:
            journal.put(version.in_collections(names).as_entry())
