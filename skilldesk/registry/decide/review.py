"""Decisions on candidates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlmodel import col, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.intake import take_in
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, Plan, check_policy, plan
from skilldesk.skills.roster import Roster
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import OPEN_STATES, Candidate, Decision, Source, now


@dataclass(frozen=True)
class Seen:
    """What the person had in front of them."""

    id: int
    digest: str
    state: str
    alarms: int = 0

    @classmethod
    def of(cls, candidate: Candidate) -> "Seen":
        return cls(candidate.id, candidate.digest, candidate.state, candidate.alarms)


def _as_seen(journal: Journal, seen: Seen, states: Collection[str]) -> Candidate:
    candidate = get_candidate(journal.session, seen.id)
    label = f"Candidate {candidate.id} ({candidate.name})"
    if candidate.digest != seen.digest:
        raise Conflict(f"Conflict: {label} does not have the digest that you saw. Look at it again.")
    if candidate.state != seen.state or candidate.state not in states:
        own = select(Decision).where(Decision.candidate_id == seen.id).order_by(col(Decision.sequence).desc())
        last = journal.session.exec(own).first()
        cause = f" by {last.who}, in decision {last.sequence}" if last and candidate.state != "superseded" else ""
        raise Conflict(f"Conflict: {label} is already {candidate.state}{cause}. Nothing was changed.")
    return candidate


def install(journal: Journal, planned: Plan, candidate: Candidate, action: str) -> None:
    for entry in (planned.previous, planned.clash):
        if entry:
            journal.set_state(journal.session.get_one(Candidate, entry.candidate_id), "superseded")
            journal.remove(entry)
    if planned.entry.digest != candidate.digest:
        content.save_revisions(journal.session, {planned.entry.digest: planned.served})
    planned.entry.admitted_by = planned.entry.admitted_by or journal.sequence
    journal.put(planned.entry)
    journal.set_state(candidate, "admitted")
    journal.record(action, planned.entry.name, candidate, served_digest=planned.entry.digest)


def admit(
    desk: Desk,
    person: Person,
    seen: Sequence[Seen],
    reason: str = "",
    edits: Edits | None = None,
    *,
    replacing: Collection[str] = (),
    served_digest: str = "",
) -> list[Decision]:
    """`replacing` holds the served digests of the entries that the person agreed to replace.

    `served_digest`, where they were shown the edited bytes, binds the decision to those too.
    """
    check_policy(desk.settings, edits := edits or Edits())
    with deciding(desk, person, reason) as journal:
        for item in seen:
            candidate = _as_seen(journal, item, OPEN_STATES)
            label = f"Candidate {candidate.id} ({candidate.name})"
            planned = plan(journal.session, candidate, edits)
            if not candidate.rules or candidate.alarms > item.alarms:
                raise Conflict(f"Conflict: {label} has findings that you have not seen. Look at it again.")
            if served_digest and served_digest != planned.entry.digest:
                raise Conflict(f"Conflict: the register has changed what {label} would be served as. Look again.")
            if candidate.alarms and not journal.reason:
                rules = dict.fromkeys(f["rule"] for f in candidate.findings if f["severity"] == "alarm")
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
            install(journal, planned, candidate, "admit")
    return journal.decisions


def reject(desk: Desk, person: Person, seen: Sequence[Seen], reason: str = "") -> list[Decision]:
    return _move(desk, person, seen, reason, "reject", OPEN_STATES, "rejected")


def snooze(desk: Desk, person: Person, seen: Sequence[Seen], days: int, reason: str = "") -> list[Decision]:
    return _move(desk, person, seen, reason, "snooze", OPEN_STATES, "snoozed", until=now() + timedelta(days))


def reopen(desk: Desk, person: Person, seen: Sequence[Seen], reason: str = "") -> list[Decision]:
    return _move(desk, person, seen, reason, "reopen", ("rejected", "revoked", "snoozed", "superseded"), "waiting")


def _move(
    desk: Desk,
    person: Person,
    seen: Sequence[Seen],
    reason: str,
    action: str,
    start: Collection[str],
    end: str,
    **more: Any,
) -> list[Decision]:
    with deciding(desk, person, reason) as journal:
        for item in seen:
            candidate = _as_seen(journal, item, start)
            if candidate.pruned:
                raise SkilldeskError(f"Candidate {candidate.id}'s files are no longer stored. Crawl its source again.")
            journal.set_state(candidate, end, **more)
            journal.record(action, candidate.name, candidate)
    return journal.decisions


def import_roster(
    desk: Desk,
    person: Person,
    roster: Roster,
    findings: Sequence[list[dict[str, Any]]],
    reason: str = "",
    *,
    replace: bool = False,
) -> list[Decision]:
    """All of it or none. `findings` has each item's, in order. What is already there as given is left alone.

    So is what was revoked, which is added to the roster's skips.
    """
    with deciding(desk, person, reason) as journal:
        session, key = journal.session, f"import:{roster.origin}"
        source = session.exec(select(Source).where(Source.key == key)).first()
        if not source:
            source = Source(key=key, kind="import", location=roster.origin, standing="removed", result="ok")
            session.add(source)
            session.flush()
        for batch in content.batches(list(zip(roster.items, findings, strict=True))):
            candidates, _ = take_in(session, source.id, [item.snapshot for item, _ in batch])
            for candidate, (item, found) in zip(candidates, batch, strict=True):
                if candidate.state in ("rejected", "revoked"):
                    why = (
                        f"{item.snapshot.name} was {candidate.state}; `skilldesk reopen {candidate.id}` allows it back"
                    )
                    roster.skipped.append({"source": roster.origin, "path": item.place, "reason": why})
                    continue
                candidate.kind, candidate.findings = item.snapshot.kind, candidate.findings or found
                candidate.alarms = sum(finding["severity"] == "alarm" for finding in candidate.findings)
                edits = Edits(
                    repair=item.composed or None,
                    intents=item.intents,
                    cost_class=item.cost_class,
                    examples=item.examples,
                )
                try:
                    check_policy(desk.settings, edits)
                except SkilldeskError as error:
                    raise SkilldeskError(f"{item.place}: {error} Nothing was imported.") from None
                planned = plan(session, candidate, edits, given_name=item.snapshot.name)
                if planned.clash and not replace:
                    raise Conflict(
                        f"{item.place}: the name {planned.entry.name} is already in the register, from elsewhere. "
                        "Rename it, or use --replace. Nothing was imported."
                    )
                if not planned.is_unchanged:
                    install(journal, planned, candidate, "import")
    return journal.decisions
