"""Decisions on entries and on sources, and undoing any decision."""

from collections.abc import Collection, Mapping
from typing import Literal

from sqlalchemy import func
from sqlmodel import col, select

from skilldesk.errors import Conflict, DatabaseFailed, SkilldeskError
from skilldesk.queue.lifecycle import StateEvent
from skilldesk.queue.revisions import refusal_of
from skilldesk.queue.revoked_files import findings_now
from skilldesk.registry.alarms import unaccepted
from skilldesk.registry.collections import collection_names
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.decide.review import install
from skilldesk.registry.entries import get_decision, version_after
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, check_policy, plan
from skilldesk.registry.undoing import obstacle, only_regroups, rival_of, standing_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Decision, Entry, EntryVersion, Source
from skilldesk.store.vocabulary import OPEN_STATES, Action, SourceKind, Standing


def entry_as_seen(journal: Journal, name: str, digest: str) -> Entry:
    entry = journal.session.get(Entry, name)
    if not entry or entry.digest != digest:
        raise Conflict(f"Conflict: {name} has {'changed' if entry else 'left the register'} since you saw it.")
    return entry


def revoke(
    desk: Desk, person: Person, seen: Mapping[str, str], reason: str = "", *, shares_reason: bool = False
) -> list[Decision]:
    """`seen` maps each name to the served digest that the person saw."""
    try:
        with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
            for name, digest in seen.items():
                entry = entry_as_seen(journal, name, digest)
                candidate = journal.session.get_one(Candidate, entry.candidate_id)
                journal.remove(entry)
                journal.move(candidate, StateEvent.REVOKE)
                journal.record(Action.REVOKE, name, candidate, served_digest=digest)
    except (DatabaseFailed, OSError) as error:
        raise DatabaseFailed(f"Not revoked, and still served: {', '.join(seen)}. {error}") from error
    return journal.decisions


def edit(desk: Desk, person: Person, name: str, digest: str, edits: Edits, reason: str = "") -> list[Decision]:
    check_policy(desk.settings, edits)
    with deciding(desk, person, reason) as journal:
        entry = entry_as_seen(journal, name, digest)
        candidate = journal.session.get_one(Candidate, entry.candidate_id)
        planned = plan(journal.session, candidate, edits)
        if planned.clash:
            raise Conflict(f"The name {planned.entry.name} is already in the register. Choose another.")
        # With a reason, an edit that changes nothing accepts the alarms that were raised since the admission.
        new_alarms = unaccepted(journal.session, candidate, findings_now(journal.session, candidate))
        if planned.is_unchanged and not (journal.reason and new_alarms):
            raise SkilldeskError(f"That would change nothing in {name}.")
        planned.entry.admitted_by = entry.admitted_by
        install(journal, planned, candidate, Action.EDIT)
    return journal.decisions


def roll_back(desk: Desk, person: Person, name: str, digest: str, sequence: int, reason: str = "") -> list[Decision]:
    """Serve the entry as the decision with this number left it, under the admission that it had then."""
    with deciding(desk, person, reason) as journal:
        session, entry = journal.session, entry_as_seen(journal, name, digest)
        earlier = version_after(session, entry, sequence)
        candidate = session.get_one(Candidate, earlier.candidate_id)
        if refusal := refusal_of(session, earlier.digest):
            raise SkilldeskError(f"That version {refusal}.")
        if rival := rival_of(session, earlier, leaving=[name]):
            raise Conflict(f"Conflict: {rival.name} has since taken that place in the register. Revoke it first.")
        earlier = earlier.model_copy(update={"collections": entry.collections})
        if earlier == EntryVersion.of(entry):
            raise SkilldeskError(f"That would change nothing in {name}.")
        journal.move(session.get_one(Candidate, entry.candidate_id), StateEvent.DISPLACE)
        journal.remove(entry)
        journal.put(earlier.as_entry())
        journal.move(candidate, StateEvent.SERVE_AGAIN)
        journal.record(Action.ROLLBACK, earlier.name, candidate, earlier.digest)
    return journal.decisions


def undo(desk: Desk, person: Person, sequences: Collection[int], reason: str = "") -> list[Decision]:
    """New decisions that reverse earlier ones, provided that nothing has been built on those since."""
    with deciding(desk, person, reason) as journal:
        for sequence in sorted(sequences, reverse=True):
            _undo(journal, sequence)
    return journal.decisions


def _undo(journal: Journal, sequence: int) -> None:
    session, undone = journal.session, get_decision(journal.session, sequence)
    if problem := obstacle(session, undone):
        raise Conflict(f"Conflict: decision {sequence} cannot be undone: {problem}.")
    # Those that open come last, once it is known what the skill's other revisions are.
    for number, (before, after) in sorted(undone.candidates.items(), key=lambda item: item[1][0].state in OPEN_STATES):
        if (candidate := session.get(Candidate, number)) and candidate.state == after.state and not candidate.pruned:
            journal.move_back(candidate, before)
    _restore_entries(journal, undone)
    for key, (standing, _) in undone.sources.items():
        journal.set_standing(key, standing)
    subject = session.get(Candidate, undone.candidate_id) if undone.candidate_id else None
    journal.record(Action.UNDO, undone.name, subject, undoes=sequence, served_digest=undone.served_digest)


def _restore_entries(journal: Journal, undone: Decision) -> None:
    """Only the memberships that this decision changed are reversed; those changed since stay."""
    session = journal.session
    left = {after.skill_id: set(after.collections) for _, after in undone.entries.values() if after}
    served = {entry.skill_id: entry for entry in session.exec(select(Entry).where(col(Entry.skill_id).in_(left)))}
    for name, (existed, _) in undone.collections.items():
        if existed:
            journal.set_collection(name, exists=True)
    existing = set(collection_names(session))

    def collections(version: EntryVersion) -> list[str]:
        before, after = set(version.collections), left.get(version.skill_id, set())
        current = set(served[version.skill_id].collections) if version.skill_id in served else after
        return sorted((current - (after - before) | before - after) & existing)

    restored = [(version, collections(version)) for version, _ in undone.entries.values() if version]
    if only_regroups(undone):
        for version, names in restored:
            if entry := served.get(version.skill_id):
                journal.regroup(entry, names)
    else:
        for entry in served.values():
            journal.remove(entry)
        for version, names in restored:
            journal.put(version.model_copy(update={"collections": names}).as_entry())
    made = {name for name, (existed, _) in undone.collections.items() if not existed}
    for name in made and made.difference(*session.exec(select(Entry.collections))):
        journal.set_collection(name, exists=False)


def block(desk: Desk, person: Person, target: int | str, reason: str = "", *, blocked: bool = True) -> list[Decision]:
    """Block or unblock a source, by id, or a GitHub owner, by name. What was admitted from it stays."""
    with deciding(desk, person, reason) as journal:
        if isinstance(target, str):
            name, key = target.lower(), f"owner:{target.lower()}"
            owned = func.lower(Source.location).startswith(f"{name}/", autoescape=True)
            sources = list(journal.session.exec(select(Source).where(Source.kind == SourceKind.GITHUB, owned)))
        else:
            sources = [journal.session.get_one(Source, target)]
            name, key = sources[0].location, str(target)
            at_refs = col(Source.key).startswith(f"{sources[0].key}#", autoescape=True)
            sources += journal.session.exec(select(Source).where(at_refs, Source.kind != SourceKind.FOLDER))
        if (standing_of(journal.session, key) == Standing.BLOCKED) == blocked:
            raise Conflict(f"{name} is {'already' if blocked else 'not'} blocked.")
        if isinstance(target, str):
            journal.set_standing(key, Standing.BLOCKED if blocked else "")
        earlier = {} if blocked else _standings_before_blocks(journal)
        for source in sources:
            if (source.standing == Standing.BLOCKED) != blocked:
                # One with no earlier standing was discovered while its owner was blocked.
                standing = Standing.BLOCKED if blocked else earlier.get(str(source.id), Standing.DISCOVERED)
                journal.set_standing(str(source.id), standing)
        journal.record(Action.BLOCK if blocked else Action.UNBLOCK, name)
    return journal.decisions


def _standings_before_blocks(journal: Journal) -> dict[str, Standing | Literal[""]]:
    blocks = select(Decision).where(Decision.action == Action.BLOCK).order_by(col(Decision.sequence))
    return {key: before for decision in journal.session.exec(blocks) for key, (before, _) in decision.sources.items()}
