"""Decisions on entries and on sources, and undoing any decision."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import func, or_
from sqlmodel import col, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry.decide.journal import Journal, deciding, standing_of
from skilldesk.registry.decide.review import install
from skilldesk.registry.entries import get_decision, is_undone, version_after
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, check_policy, plan
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Decision, Entry, Source


def _as_seen(journal: Journal, name: str, digest: str) -> Entry:
    entry = journal.session.get(Entry, name)
    if not entry or entry.digest != digest:
        raise Conflict(f"Conflict: {name} has {'changed' if entry else 'left the register'} since you saw it.")
    return entry


def revoke(desk: Desk, person: Person, seen: Mapping[str, str], reason: str = "") -> list[Decision]:
    """`seen` maps each name to the served digest that the person saw."""
    with deciding(desk, person, reason) as journal:
        for name, digest in seen.items():
            entry = _as_seen(journal, name, digest)
            candidate = journal.session.get_one(Candidate, entry.candidate_id)
            journal.remove(entry)
            journal.set_state(candidate, "revoked")
            journal.record("revoke", name, candidate, served_digest=digest)
    return journal.decisions


def edit(desk: Desk, person: Person, name: str, digest: str, edits: Edits, reason: str = "") -> list[Decision]:
    check_policy(desk.settings, edits)
    with deciding(desk, person, reason) as journal:
        entry = _as_seen(journal, name, digest)
        candidate = journal.session.get_one(Candidate, entry.candidate_id)
        planned = plan(journal.session, candidate, edits)
        if planned.clash:
            raise Conflict(f"The name {planned.entry.name} is already in the register. Choose another.")
        if planned.is_unchanged:
            raise SkilldeskError(f"That would change nothing in {name}.")
        planned.entry.admitted_by = entry.admitted_by
        install(journal, planned, candidate, "edit")
    return journal.decisions


def roll_back(desk: Desk, person: Person, name: str, digest: str, sequence: int, reason: str = "") -> list[Decision]:
    """Serve the entry as the decision with this number left it."""
    with deciding(desk, person, reason) as journal:
        session, entry = journal.session, _as_seen(journal, name, digest)
        earlier = version_after(session, entry, sequence)
        candidate = session.get_one(Candidate, earlier.candidate_id)
        if candidate.state in ("rejected", "revoked"):
            raise SkilldeskError(f"That version was {candidate.state}. Reopen candidate {candidate.id} and admit it.")
        journal.set_state(session.get_one(Candidate, entry.candidate_id), "superseded")
        journal.remove(entry)
        earlier.admitted_by = journal.sequence
        _put_back(journal, earlier)
        journal.set_state(candidate, "admitted")
        journal.record("rollback", earlier.name, candidate, served_digest=earlier.digest)
    return journal.decisions


def _put_back(journal: Journal, entry: Entry) -> None:
    rivals = or_(col(Entry.name) == entry.name, col(Entry.slug) == entry.slug, col(Entry.skill_id) == entry.skill_id)
    if rival := journal.session.exec(select(Entry).where(rivals)).first():
        raise Conflict(f"Conflict: {rival.name} has since taken that place in the register. Revoke it first.")
    journal.put(entry)


def undo(desk: Desk, person: Person, sequences: Collection[int], reason: str = "") -> list[Decision]:
    """New decisions that reverse earlier ones, provided that nothing has been built on those since."""
    with deciding(desk, person, reason) as journal:
        for sequence in sorted(sequences, reverse=True):
            _undo(journal, sequence)
    return journal.decisions


def _undo(journal: Journal, sequence: int) -> None:
    session, undone = journal.session, get_decision(journal.session, sequence)
    changed = Conflict(f"Conflict: what decision {sequence} did has changed since. Undo the later change first.")
    if is_undone(session, sequence):
        raise Conflict(f"Conflict: decision {sequence} is already undone.")
    for number, (before, after) in undone.candidates.items():
        candidate = session.get(Candidate, int(number))
        if not candidate or candidate.state != after["state"] or candidate.pruned:
            raise changed
        journal.set_state(candidate, before["state"], before["until"] and datetime.fromisoformat(before["until"]))
    for name, (_, after) in undone.entries.items():
        entry = session.get(Entry, name)
        if (entry.model_dump() if entry else None) != after:
            raise changed
        if entry:
            journal.remove(entry)
    for before, _ in undone.entries.values():
        if before:
            _put_back(journal, Entry(**before))
    for key, (before, after) in undone.sources.items():
        if standing_of(session, key) != after:
            raise changed
        journal.set_standing(key, before)
    subject = session.get(Candidate, undone.candidate_id) if undone.candidate_id else None
    journal.record("undo", undone.name, subject, undoes=sequence, served_digest=undone.served_digest)


def block(desk: Desk, person: Person, target: int | str, reason: str = "", *, blocked: bool = True) -> list[Decision]:
    """Block or unblock a source, by id, or a GitHub owner, by name. What was admitted from it stays."""
    with deciding(desk, person, reason) as journal:
        if isinstance(target, str):
            name, key = target.lower(), f"owner:{target.lower()}"
            owned = func.lower(Source.location).startswith(f"{name}/", autoescape=True)
            sources = list(journal.session.exec(select(Source).where(Source.kind == "github", owned)))
        else:
            sources = [journal.session.get_one(Source, target)]
            name, key = sources[0].location, str(target)
        if (standing_of(journal.session, key) == "blocked") == blocked:
            raise Conflict(f"{name} is {'already' if blocked else 'not'} blocked.")
        if isinstance(target, str):
            journal.set_standing(key, "blocked" if blocked else "")
        earlier = {} if blocked else _standings_before_blocks(journal)
        for source in sources:
            if (source.standing == "blocked") != blocked:
                # One with no earlier standing was discovered while its owner was blocked.
                standing = "blocked" if blocked else earlier.get(str(source.id), "discovered")
                journal.set_standing(str(source.id), standing)
        journal.record("block" if blocked else "unblock", name)
    return journal.decisions


def _standings_before_blocks(journal: Journal) -> dict[str, str]:
    blocks = select(Decision).where(Decision.action == "block").order_by(col(Decision.sequence))
    return {key: before for decision in journal.session.exec(blocks) for key, (before, _) in decision.sources.items()}
