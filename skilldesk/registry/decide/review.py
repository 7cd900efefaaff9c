"""Decisions on candidates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import col, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.lifecycle import StateEvent, allows
from skilldesk.queue.revisions import refusal_to_admit
from skilldesk.queue.revoked_files import findings_now
from skilldesk.queue.rows import CandidateRow
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, Plan, check_policy, plan
from skilldesk.skills.findings import alarms_among
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Decision, Source, now
from skilldesk.store.vocabulary import OPEN_STATES, Action, State


@dataclass(frozen=True)
class Seen:
    """What the person had in front of them."""

    id: int
    digest: str
    state: State
    alarms: int = 0
    # Of the edited bytes, where they were shown those too.
    served_digest: str = ""
    # Whether it comes as a need or as part of a plugin, and was not named.
    is_brought: bool = False
    # The example requests that were offered with it, in place of those in the edits.
    examples: Sequence[str] | None = None

    @classmethod
    def of(cls, candidate: Candidate | CandidateRow) -> "Seen":
        return cls(candidate.id, candidate.digest, candidate.state, candidate.alarms)


def _as_seen(journal: Journal, seen: Seen, event: StateEvent) -> Candidate:
    candidate = get_candidate(journal.session, seen.id)
    label = f"Candidate {candidate.id} ({candidate.name})"
    if candidate.digest != seen.digest:
        raise Conflict(f"Conflict: {label} does not have the digest that you saw. Look at it again.")
    if candidate.state != seen.state or not allows(candidate.state, event):
        own = select(Decision).where(Decision.candidate_id == seen.id).order_by(col(Decision.sequence).desc())
        last = journal.session.exec(own).first()
        cause = f" by {last.who}, in decision {last.sequence}" if last and candidate.state != State.SUPERSEDED else ""
        raise Conflict(f"Conflict: {label} is already {candidate.state}{cause}. Nothing was changed.")
    return candidate


def install(journal: Journal, planned: Plan, candidate: Candidate, action: Action) -> None:
    for entry in (planned.previous, planned.clash):
        if entry:
            journal.move(journal.session.get_one(Candidate, entry.candidate_id), StateEvent.DISPLACE)
            journal.remove(entry)
    if planned.entry.digest != candidate.digest:
        content.save_revisions(journal.session, {planned.entry.digest: planned.served})
    planned.entry.admitted_by = planned.entry.admitted_by or journal.sequence
    journal.put(planned.entry)
    journal.move(candidate, StateEvent.ADMIT if candidate.state in OPEN_STATES else StateEvent.SERVE_AGAIN)
    journal.record(action, planned.entry.name, candidate, served_digest=planned.entry.digest)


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
    """`replacing` holds the served digests of the entries that the person agreed to replace.

    With `as_batch`, one undo reverses them all.
    """
    check_policy(desk.settings, edits := edits or Edits())
    together = {item.id for item in seen}
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        journal.is_batched = as_batch

        def plan_of(item: Seen, candidate: Candidate) -> Plan:
            own = edits.passed_on() if item.is_brought else edits
            own = own if item.examples is None else replace(own, examples=item.examples)
            return plan(journal.session, candidate, own, together=together)

        # All before any is installed, which is how they were shown.
        for item in (item for item in seen if item.served_digest):
            candidate = _as_seen(journal, item, StateEvent.ADMIT)
            if item.served_digest != plan_of(item, candidate).entry.digest:
                raise Conflict(
                    f"Conflict: the register has changed what {candidate.name} would be served as. Look again."
                )
        for item in seen:
            candidate = _as_seen(journal, item, StateEvent.ADMIT)
            label, planned = f"Candidate {candidate.id} ({candidate.name})", plan_of(item, candidate)
            if refusal := refusal_to_admit(journal.session, candidate, planned.entry.digest):
                raise SkilldeskError(f"{label} cannot be admitted: the same content {refusal}.")
            if not candidate.rules or candidate.alarms > item.alarms:
                raise Conflict(f"Conflict: {label} has findings that you have not seen. Look at it again.")
            alarms = alarms_among(findings_now(journal.session, candidate))
            if alarms and not journal.reason:
                rules = dict.fromkeys(alarm.rule for alarm in alarms)
                raise SkilldeskError(
                    f"{label} has an alarm ({', '.join(rules)}). Admitting it needs a reason (--reason)."
                )
            if journal.session.get_one(Source, candidate.source_id).standing == "blocked":
                raise SkilldeskError(f"{label} comes from a blocked source. Unblock it first.")
            if planned.clash and planned.clash.digest not in replacing:
                raise Conflict(
                    f"The name {planned.entry.name} is already in the register, from another skill. "
                    "Replace that entry (--replace) or choose another name (--as NAME)."
                )
            install(journal, planned, candidate, Action.ADMIT)
    return journal.decisions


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
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        for item in seen:
            candidate = _as_seen(journal, item, event := StateEvent[action.name])
            if candidate.pruned:
                raise SkilldeskError(f"Candidate {candidate.id}'s files are no longer stored. Crawl its source again.")
            journal.move(candidate, event, until)
            journal.record(action, candidate.name, candidate)
    return journal.decisions
