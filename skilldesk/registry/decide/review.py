"""Decisions on candidates."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.lifecycle import StateEvent, allows
from skilldesk.queue.patches.following import patch_of
from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.queue.revoked_files import findings_now
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.patches import clash_error, patch_in
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, Plan, check_policy, plan
from skilldesk.registry.proposal import Seen
from skilldesk.skills.findings import Finding, alarms_among
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Candidate, Decision, Source, now
from skilldesk.store.vocabulary import OPEN_STATES, Action, State


def _label(candidate: Candidate) -> str:
    return f"Candidate {candidate.id} ({candidate.name})"


def _as_seen(journal: Journal, seen: Seen, event: StateEvent) -> Candidate:
    """Load the candidate, provided that it is still as the person saw it and that its state allows the event."""
    candidate = get_candidate(journal.session, seen.id)
    if candidate.digest != seen.digest:
        raise Conflict(f"Conflict: {_label(candidate)} does not have the digest that you saw. Look at it again.")
    if candidate.state == seen.state and allows(candidate.state, event):
        return candidate
    cause = ""
    decisions = find_all(journal.session, Decision, candidate_id=seen.id)
    if decisions and candidate.state != State.SUPERSEDED:
        cause = f" by {decisions[-1].who}, in decision {decisions[-1].sequence}"
    raise Conflict(f"Conflict: {_label(candidate)} is already {candidate.state}{cause}. Nothing was changed.")


def install(journal: Journal, planned: Plan, candidate: Candidate, action: Action) -> None:
    """Put the planned entry into the register, in place of those that it displaces, and record the decision."""
    entry = planned.entry
    for displaced in planned.displaced:
        journal.take_out(displaced, StateEvent.DISPLACE)
    _store_files(journal, planned, candidate)
    entry.admitted_by = entry.admitted_by or journal.sequence
    journal.put(entry)
    journal.move(candidate, StateEvent.ADMIT if candidate.state in OPEN_STATES else StateEvent.SERVE_AGAIN)
    journal.record(action, entry.name, candidate, entry.digest)


def _store_files(journal: Journal, planned: Plan, candidate: Candidate) -> None:
    session = journal.session
    entry = planned.entry
    if entry.digest != candidate.digest:
        content.save_revisions(session, {entry.digest: planned.served})
    if patch := patch_in(session, journal.settings, planned):
        content.save_revisions(session, {patch.base: planned.followed.base})
        session.merge(patch)
    elif outdated := patch_of(session, entry):
        session.delete(outdated)


def served_alarms(journal: Journal, planned: Plan, candidate: Candidate) -> list[Finding]:
    patch = patch_in(journal.session, journal.settings, planned)
    return alarms_among(findings_now(journal.session, candidate, patch))


def admit(
    desk: Desk,
    person: Person,
    seen: Sequence[Seen],
    reason: str = "",
    edits: Edits | None = None,
    *,
    replacing: Collection[str] = (),
    as_batch: bool = False,
    shares_reason: bool = False,
) -> list[Decision]:
    """Admit all the candidates, or none.

    `replacing` holds the served digests of the entries that the person agreed to replace.
    With `as_batch`, one undo reverses them all.
    """
    edits = edits or Edits()
    check_policy(desk.settings, edits)
    together = {item.id for item in seen}
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        journal.is_batched = as_batch

        def planned_as_seen(item: Seen) -> tuple[Candidate, Plan]:
            candidate = _as_seen(journal, item, StateEvent.ADMIT)
            return candidate, plan(journal.session, candidate, item.own_edits(edits), together=together)

        # All are compared before any is installed, which is how they were shown.
        for item in seen:
            if item.served_digest:
                candidate, planned = planned_as_seen(item)
                if planned.entry.digest != item.served_digest:
                    raise Conflict(
                        f"Conflict: the register has changed what {candidate.name} would be served as. Look again."
                    )
        for item in seen:
            candidate, planned = planned_as_seen(item)
            if planned.clashes or (planned.followed.merge.clashes and len(seen) > 1):
                raise clash_error(planned)
            _check_admissible(journal, item, candidate, planned)
            if planned.namesake and planned.namesake.digest not in replacing:
                raise Conflict(
                    f"The name {planned.entry.name} is already in the register, from another skill. "
                    "Replace that entry (--replace) or choose another name (--as NAME)."
                )
            install(journal, planned, candidate, Action.ADMIT)
    return journal.decisions


def _check_admissible(journal: Journal, seen: Seen, candidate: Candidate, planned: Plan) -> None:
    label = _label(candidate)
    if refusal := refusal_to_admit(journal.session, candidate, planned.entry.digest):
        raise SkilldeskError(f"{label} cannot be admitted: the same content {refusal}.")
    alarms = served_alarms(journal, planned, candidate)
    known = len(alarms) if planned.is_patched else candidate.alarms
    if not candidate.rules or known > seen.alarms:
        raise Conflict(f"Conflict: {label} has findings that you have not seen. Look at it again.")
    if alarms and not journal.reason:
        rules = ", ".join(dict.fromkeys(alarm.rule for alarm in alarms))
        raise SkilldeskError(f"{label} has an alarm ({rules}). Admitting it needs a reason (--reason).")
    if journal.session.get_one(Source, candidate.source_id).is_blocked:
        raise SkilldeskError(f"{label} comes from a blocked source. Unblock it first.")


def reject(
    desk: Desk, person: Person, seen: Sequence[Seen], reason: str = "", *, shares_reason: bool = False
) -> list[Decision]:
    return _move(desk, person, seen, reason, Action.REJECT, shares_reason=shares_reason)


def snooze(desk: Desk, person: Person, seen: Sequence[Seen], days: int, reason: str = "") -> list[Decision]:
    return _move(desk, person, seen, reason, Action.SNOOZE, now() + timedelta(days))


def reopen(desk: Desk, person: Person, seen: Sequence[Seen], reason: str = "") -> list[Decision]:
    return _move(desk, person, seen, reason, Action.REOPEN)


def _move(
    desk: Desk,
    person: Person,
    seen: Sequence[Seen],
    reason: str,
    action: Action,
    until: datetime | None = None,
    *,
    shares_reason: bool = False,
) -> list[Decision]:
    """Make a decision that changes only the candidates' states, by the event of the same name."""
    event = StateEvent[action.name]
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        for item in seen:
            candidate = _as_seen(journal, item, event)
            if candidate.pruned:
                raise SkilldeskError(f"Candidate {candidate.id}'s files are no longer stored. Crawl its source again.")
            journal.move(candidate, event, until)
            journal.record(action, candidate.name, candidate)
    return journal.decisions
