"""Decisions on entries."""

from collections.abc import Mapping

from skilldesk.errors import Conflict, DatabaseFailed, SkilldeskError
from skilldesk.queue.lifecycle import StateEvent
from skilldesk.queue.revisions import refusal_of, refusal_to_restore
from skilldesk.registry.alarms import unaccepted
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.decide.review import install, served_alarms
from skilldesk.registry.entries import version_after
from skilldesk.registry.patches import findings_gained, patch_in
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, Plan, check_policy, plan
from skilldesk.registry.undoing import rival_of
from skilldesk.skills.findings import alarms_among
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, Entry, EntryVersion
from skilldesk.store.vocabulary import Action


def entry_as_seen(journal: Journal, name: str, digest: str) -> Entry:
    """Load the entry, provided that it still serves the digest that the person saw."""
    entry = journal.session.get(Entry, name)
    if not entry or entry.digest != digest:
        raise Conflict(f"Conflict: {name} has {'changed' if entry else 'left the register'} since you saw it.")
    return entry


def revoke(
    desk: Desk, person: Person, seen: Mapping[str, str], reason: str = "", *, shares_reason: bool = False
) -> list[Decision]:
    """`seen` maps each name to the served digest that the person saw."""
    try:
        with deciding(desk, person, reason, shares_reason=shares_reason, reads_proposals=False) as journal:
            for name, digest in seen.items():
                entry = entry_as_seen(journal, name, digest)
                journal.take_out(entry, StateEvent.REVOKE)
                journal.record(Action.REVOKE, name, journal.candidate_of(entry), digest)
    except (DatabaseFailed, OSError) as error:
        raise DatabaseFailed(f"Not revoked, and still served: {', '.join(seen)}. {error}") from error
    return journal.decisions


def edit(desk: Desk, person: Person, name: str, digest: str, edits: Edits, reason: str = "") -> list[Decision]:
    check_policy(desk.settings, edits)
    with deciding(desk, person, reason) as journal:
        entry = entry_as_seen(journal, name, digest)
        candidate = journal.candidate_of(entry)
        planned = plan(journal.session, candidate, edits)
        if planned.namesake:
            raise Conflict(f"The name {planned.entry.name} is already in the register. Choose another.")
        alarms = served_alarms(journal, planned, candidate)
        # With a reason, an edit that changes nothing accepts the alarms that were raised since the admission.
        if planned.is_unchanged and not (journal.reason and unaccepted(journal.session, candidate, alarms)):
            raise SkilldeskError(f"That would change nothing in {name}.")
        if planned.entry.digest != digest:
            _check_new_files(journal, entry, planned)
        planned.entry.admitted_by = entry.admitted_by
        install(journal, planned, candidate, Action.EDIT)
    return journal.decisions


def _check_new_files(journal: Journal, entry: Entry, planned: Plan) -> None:
    session = journal.session
    if refusal := refusal_of(session, planned.entry.digest):
        raise SkilldeskError(f"The same content {refusal}.")
    added = alarms_among(findings_gained(session, entry, planned, patch_in(session, journal.settings, planned)))
    if added and not journal.reason:
        rules = ", ".join(dict.fromkeys(alarm.rule for alarm in added))
        raise SkilldeskError(f"That change raises an alarm ({rules}). Making it needs a reason (--reason).")


def roll_back(desk: Desk, person: Person, name: str, digest: str, sequence: int, reason: str = "") -> list[Decision]:
    """Serve the entry as the decision with this number left it, under the admission that it had then."""
    with deciding(desk, person, reason) as journal:
        session = journal.session
        entry = entry_as_seen(journal, name, digest)
        earlier = version_after(session, entry, sequence).in_collections(entry.collections)
        candidate = journal.candidate_of(earlier)
        if refusal := refusal_to_restore(session, earlier):
            raise SkilldeskError(f"That version {refusal}.")
        if rival := rival_of(session, earlier, leaving=[name]):
            raise Conflict(f"Conflict: {rival.name} has since taken that place in the register. Revoke it first.")
        if earlier == EntryVersion.of(entry):
            raise SkilldeskError(f"That would change nothing in {name}.")
        journal.take_out(entry, StateEvent.DISPLACE)
        journal.put(earlier.as_entry())
        journal.move(candidate, StateEvent.SERVE_AGAIN)
        journal.record(Action.ROLLBACK, earlier.name, candidate, earlier.digest)
    return journal.decisions
