"""Turning decisions that need two people into proposals. Every way into the register passes here before it commits."""

from collections.abc import Mapping, Sequence

from sqlmodel import Session

from skilldesk.errors import Conflict
from skilldesk.queue.revoked_files import findings_to_record
from skilldesk.registry.approvals import (
    ApprovalProposal,
    may_second,
    new_versions,
    rule_in_force,
    waiting_proposals,
    why_two_are_needed,
)
from skilldesk.registry.people import Person
from skilldesk.settings.load import ApprovalSettings
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, CollectionName, Decision, Entry, EntryChange, ProposedChange
from skilldesk.store.vocabulary import Action


class SecondApproval:
    """It reads what waits before any decision is made, since one that carries a proposal out also overtakes it."""

    def __init__(self, session: Session, settings: ApprovalSettings, *, reads_proposals: bool) -> None:
        self._session = session
        self._rule = rule_in_force(session, settings)
        self._waiting = waiting_proposals(session) if reads_proposals and self._rule != "never" else []

    def enforce(self, person: Person, decisions: Sequence[Decision]) -> None:
        """They go through if another person has proposed the same bytes. Otherwise all are held together."""
        for proposal in self._waiting:
            if may_second(person, proposal.first):
                _second(proposal, decisions)
        causes = [why_two_are_needed(self._session, self._rule, decision) for decision in decisions]
        if all(decision.seconds for decision, cause in zip(decisions, causes, strict=True) if cause):
            return
        for proposal in self._waiting:
            if any(_is_same(part, decision) for part in proposal.parts for decision in decisions):
                raise Conflict(
                    f"{proposal.first.who} has proposed {proposal.names} already, in decision "
                    f"{proposal.first.sequence}. Another reviewer must approve that on the Approvals page."
                )
        for decision, cause in reversed(list(zip(decisions, causes, strict=True))):
            _take_back(self._session, decision)
            _make_a_proposal(decision, cause)
        # Only now is the register as the approver will find it. A revoked skill that it carries is revoked again.
        for decision in decisions:
            if candidate := find_one(self._session, Candidate, id=decision.candidate_id):
                decision.findings = findings_to_record(self._session, candidate, decision.served_digest)


def _second(proposal: ApprovalProposal, decisions: Sequence[Decision]) -> None:
    """Mark the decisions that repeat a proposal, if together they repeat all its new bytes.

    This is how a second admission counts. `approve` marks its own, since it also carries out parts with no new bytes.
    """
    parts = [part for part in proposal.parts if new_versions(part.proposed.entries)]
    repeats = [(part, decision) for part in parts for decision in decisions if _is_same(part, decision)]
    if len(repeats) == len(parts):
        for part, decision in repeats:
            decision.seconds = part.sequence


def _is_same(part: Decision, decision: Decision) -> bool:
    """One that found another version in the register showed its maker another change."""
    proposed = part.proposed.entries
    return (
        part.candidate_id == decision.candidate_id
        and _brought(proposed) == _brought(decision.entries)
        and _replaced(proposed) == _replaced(decision.entries)
    )


def _brought(entries: Mapping[str, EntryChange]) -> set[str]:
    return {version.digest for version in new_versions(entries)}


def _replaced(entries: Mapping[str, EntryChange]) -> set[str]:
    return {before.digest for before, _ in entries.values() if before}


def _take_back(session: Session, decision: Decision) -> None:
    """Leave all as the decision found it, but for the bytes that it stored."""
    for name, (_, after) in decision.entries.items():
        if after:
            session.delete(session.get_one(Entry, name))
    session.flush()
    session.add_all(before.as_entry() for before, _ in decision.entries.values() if before)
    for number, (before_state, _) in decision.candidates.items():
        candidate = session.get_one(Candidate, number)
        candidate.state = before_state.state
        candidate.snoozed_until = before_state.until
    for name, (existed, exists) in decision.collections.items():
        if exists and not existed:
            session.delete(session.get_one(CollectionName, name))
        elif existed and not exists:
            session.add(CollectionName(name=name))
    session.flush()


def _make_a_proposal(decision: Decision, cause: str) -> None:
    decision.proposed = ProposedChange(decision.action, decision.undoes, decision.candidates, decision.entries, cause)
    decision.action = Action.PROPOSE
    decision.undoes = None
    decision.candidates = {}
    decision.entries = {}
    decision.collections = {}
    decision.withdraws = []
    decision.changes_register = False
