"""The second approval, which carries a proposal out."""

from collections.abc import Collection

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.revisions import refusal_of
from skilldesk.registry.approvals import may_second, new_versions, waiting_proposals
from skilldesk.registry.collections import merged_collections
from skilldesk.registry.decide.journal import LONGEST_REASON, Journal, deciding
from skilldesk.registry.entries import get_decision
from skilldesk.registry.people import Person
from skilldesk.registry.undoing import rival_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Decision, Entry, Source


def approve(desk: Desk, person: Person, sequences: Collection[int], reason: str = "") -> list[Decision]:
    """Do what these proposals would. With no reason of the approver's own, the proposer's is quoted."""
    with desk.db.read() as session:
        proposals = [get_decision(session, sequence) for sequence in sorted(sequences)]
    first = proposals[0]
    if not all(may_second(person, proposal) for proposal in proposals):
        raise SkilldeskError(f"A reviewer other than {first.who} must sign in and approve this.")
    shares_reason = False
    if first.reason and not reason:
        reason = f"As proposed: {first.reason}"[:LONGEST_REASON]
        shares_reason = first.shares_reason
    with deciding(desk, person, reason, shares_reason=shares_reason, reads_proposals=False) as journal:
        waiting = [one.sequences for one in waiting_proposals(journal.session)]
        if sorted(sequences) not in waiting:
            raise Conflict(f"Conflict: {first.name} has been decided or has changed since it was proposed.")
        for proposal in proposals:
            _check_still_admissible(journal, proposal)
            _carry_out(journal, proposal)
    return journal.decisions


def _check_still_admissible(journal: Journal, proposal: Decision) -> None:
    session = journal.session
    change = proposal.proposed
    for version in new_versions(change.entries):
        candidate = journal.candidate_of(version)
        for digest in (version.digest, candidate.digest):
            if refusal := refusal_of(session, digest, besides=change.candidates):
                raise Conflict(f"Conflict: the content of {version.name} {refusal}.")
        if rival := rival_of(session, version, leaving=change.entries):
            raise Conflict(f"Conflict: {rival.name} has since taken that place in the register.")
        if session.get_one(Source, candidate.source_id).is_blocked:
            raise Conflict(f"Conflict: the source of {version.name} is blocked.")


def _carry_out(journal: Journal, proposal: Decision) -> None:
    session = journal.session
    change = proposal.proposed
    # By skill, its collections when it was proposed, and now.
    collections = {}
    for name, (before, _) in change.entries.items():
        if before:
            entry = session.get_one(Entry, name)
            collections[entry.skill_id] = (before.collections, entry.collections)
            journal.remove(entry)
    for _, after in change.entries.values():
        if after:
            earlier, current = collections.get(after.skill_id, ([], []))
            names = merged_collections(earlier, after.collections, current)
            entry = after.in_collections(sorted(names)).as_entry()
            if entry.admitted_by == proposal.sequence:
                entry.admitted_by = journal.sequence
            journal.put(entry)
    for number, (before_state, after_state) in change.candidates.items():
        candidate = session.get(Candidate, number)
        if candidate and (number == proposal.candidate_id or candidate.state == before_state.state):
            journal.set_state(candidate, after_state)
    journal.is_batched = proposal.is_batched
    subject = session.get(Candidate, proposal.candidate_id)
    journal.record(change.action, proposal.name, subject, proposal.served_digest, change.undoes)
    journal.decisions[-1].seconds = proposal.sequence
