"""Turning decisions that need two people into proposals. Every way into the register passes here before it commits."""

from collections.abc import Mapping, Sequence

from sqlmodel import Session

from skilldesk.errors import Conflict
from skilldesk.registry.approvals import may_second, new_versions, open_proposals, rule_in_force, why_two_are_needed
from skilldesk.registry.people import Person
from skilldesk.settings.load import ApprovalSettings
from skilldesk.store.tables import Candidate, CollectionName, Decision, Entry, EntryChange, ProposedChange
from skilldesk.store.vocabulary import Action


def hold_for_a_second_approver(
    session: Session, settings: ApprovalSettings, person: Person, decisions: Sequence[Decision]
) -> None:
    """They go through if another person has proposed the same bytes. Otherwise all are held, as they came together."""
    rule = rule_in_force(session, settings)
    causes = [why_two_are_needed(session, rule, decision) for decision in decisions]
    proposals = [_same_proposal(session, decision) for decision in decisions]
    if all(
        proposal and may_second(person, proposal) for proposal, cause in zip(proposals, causes, strict=True) if cause
    ):
        for decision, proposal in zip(decisions, proposals, strict=True):
            if proposal and may_second(person, proposal):
                decision.seconds = proposal.sequence
        return
    if waiting := next(filter(None, proposals), None):
        raise Conflict(
            f"{waiting.name} is proposed already, by {waiting.who} in decision {waiting.sequence}. "
            "Another reviewer must sign in and approve it. Nothing was changed."
        )
    for decision, cause in reversed(list(zip(decisions, causes, strict=True))):
        _take_back(session, decision)
        _make_a_proposal(decision, cause)


def _same_proposal(session: Session, decision: Decision) -> Decision | None:
    digests = {version.digest for version in new_versions(decision.entries)}
    for proposal in open_proposals(session, [decision.candidate_id]) if digests else ():
        is_same = digests == {version.digest for version in new_versions(proposal.proposed.entries)}
        # One that found another version in the register showed its maker another change.
        if is_same and _replaced(proposal.proposed.entries) == _replaced(decision.entries):
            return proposal
    return None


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
