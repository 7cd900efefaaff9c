"""Reading the register and its decisions."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.protocol.check_in import weeks_anywhere
from skilldesk.queue.freshness import stale_entries
from skilldesk.queue.patches.following import changed_by_team
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.dependencies import needed_names
from skilldesk.router.entry import Outcome
from skilldesk.skills.files import File
from skilldesk.skills.names import is_slug
from skilldesk.skills.routed_entry import ROUTED_FIELDS, RoutedEntry
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.queries import find_one
from skilldesk.store.tables import (
    ROW_NUMBERS,
    Candidate,
    Decision,
    Entry,
    EntryFields,
    EntryVersion,
    Pick,
    Skill,
    Source,
)
from skilldesk.store.team_tables import MachinePicks
from skilldesk.store.vocabulary import OPEN_STATES, Action
from skilldesk.text.display import counted, one_line

# Each action's verb, in the past tense.
DONE = {
    Action.ADMIT: "Admitted",
    Action.IMPORT: "Imported",
    Action.REJECT: "Rejected",
    Action.REVOKE: "Revoked",
    Action.SNOOZE: "Snoozed",
    Action.REOPEN: "Reopened",
    Action.EDIT: "Edited",
    Action.ROLLBACK: "Rolled back",
    Action.PROPOSE: "Proposed",
    Action.BLOCK: "Blocked",
    Action.UNBLOCK: "Unblocked",
}
_REGISTER_CHANGES = select(Decision.sequence, Decision.at, Decision.who).where(col(Decision.changes_register)).limit(1)
_ROUTING_LABELS = {"name": "Name", "intents": "Intents", "cost_class": "Cost class", "examples": "Example requests"}


@dataclass(frozen=True, kw_only=True)
class EntryRow(RoutedEntry):
    skill_id: int
    candidate_id: int
    source: str
    path: str
    changed_by_team: bool
    admitted_at: str
    admitted_by: str
    reason: str
    # The candidate that waits to succeed it.
    update: int | None
    gone: bool
    picks: int
    # Why it has gone stale, if it has.
    stale: list[str]


def acknowledgement(decision: Decision) -> str:
    if decision.action == Action.PROPOSE:
        waits = f"{one_line(decision.name)} waits for a second approver (decision {decision.sequence})."
        meanwhile = "Until then the register is as it was."
        if decision.proposed.action in (Action.UNDO, Action.ROLLBACK):
            meanwhile += " To stop serving an entry at once, revoke it."
        return " ".join(filter(None, [waits, decision.proposed.cause, meanwhile]))
    if decision.undoes:
        return f"Undid decision {decision.undoes}, on {one_line(decision.name)}, with decision {decision.sequence}."
    return f"{_what_was_done(decision)} (decision {decision.sequence})."


def _what_was_done(decision: Decision) -> str:
    name = one_line(decision.name)
    entries = counted(len(decision.entries), "entry", "entries")
    if decision.action == Action.COLLECTION_ADD:
        return f"Added {entries} to {'the new collection ' if decision.collections else ''}{name}"
    if decision.action == Action.COLLECTION_REMOVE:
        return f"Removed the collection {name}" if decision.collections else f"Removed {entries} from {name}"
    if decision.action == Action.APPROVAL_RULE:
        return f"Set approval.second to {name}"
    return f"{DONE[decision.action]} {name}"


def register_version(session: Session) -> tuple[int, str]:
    """Return the newest decision that changed the register, and a stamp that no other database would have for it."""
    newest = session.exec(_REGISTER_CHANGES.order_by(col(Decision.sequence).desc())).first()
    if not newest:
        return 0, ""
    sequence, at, who = newest
    return sequence, stamp_of(at, who)


def register_id(session: Session) -> str:
    """Return the stamp of the first decision that changed the register."""
    first = session.exec(_REGISTER_CHANGES.order_by(col(Decision.sequence))).first()
    return stamp_of(*first[1:]) if first else ""


def stamp_of(at: datetime, who: str) -> str:
    return hashlib.sha256(f"{at.timestamp()} {who}".encode()).hexdigest()[:16]


def get_decision(session: Session, sequence: int) -> Decision:
    decision = session.get(Decision, sequence) if sequence in ROW_NUMBERS else None
    if not decision:
        raise SkilldeskError(f"There is no decision {sequence}. `skilldesk log` lists them.")
    return decision


def get_entry(session: Session, name: str) -> Entry:
    """Find an entry by its name, or else by its slug."""
    if name.isprintable():
        entry = session.get(Entry, name) or find_one(session, Entry, slug=name)
        if entry:
            return entry
    raise SkilldeskError(f"{name[:200]!r} is not in the register. `skilldesk list` shows what is.")


def served_digests(db: Database, names: Iterable[str]) -> dict[str, str]:
    """Map the name of each entry that these names or slugs mean to its digest."""
    with db.read() as session:
        entries = [get_entry(session, name) for name in names]
    return {entry.name: entry.digest for entry in entries}


def version_after(session: Session, entry: Entry, sequence: int) -> EntryVersion:
    """Return the entry as the decision with this number left it."""
    for _, after in get_decision(session, sequence).entries.values():
        if after and after.skill_id == entry.skill_id:
            return after
    raise SkilldeskError(f"Decision {sequence} admitted no version of {entry.name}. See `skilldesk log`.")


def routing_changes(current: EntryFields | EntryRow, other: EntryFields) -> list[str]:
    """Say how two versions of an entry differ, besides their files."""
    lines = []
    for name, label in _ROUTING_LABELS.items():
        old = getattr(current, name)
        new = getattr(other, name)
        if old != new:
            lines.append(f"{label}: {_in_words(old)} → {_in_words(new)}")
    return lines


def _in_words(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "; ".join(value) or "none"


def served_files(db: Database, name: str, *, by_slug: bool = False) -> tuple[Entry, list[File]]:
    """One entry's name may be another's slug; `by_slug` then means the latter."""
    with db.read() as session:
        slugged = find_one(session, Entry, slug=name) if by_slug and is_slug(name) else None
        entry = slugged or get_entry(session, name)
        return entry, content.load_revision(session, entry.digest)


def list_entries(db: Database) -> list[EntryRow]:
    with db.read() as session:
        waiting = select(Candidate.skill_id, Candidate.id).join(Entry, col(Entry.skill_id) == Candidate.skill_id)
        updates = dict(session.exec(waiting.where(col(Candidate.state).in_(OPEN_STATES))).all())
        picks = _pick_counts(session)
        needs = needed_names(session)
        stale = {row.entry: row.reasons for row in stale_entries(session)}
        query = select(Entry, Skill, Source, Decision).join_from(Entry, Skill).join(Source)
        rows = session.exec(query.join(Decision, col(Decision.sequence) == Entry.admitted_by)).all()
        changed = changed_by_team(session, [entry for entry, *_ in rows])
    return [
        EntryRow(
            **entry.model_dump(include={*ROUTED_FIELDS, "skill_id", "candidate_id"}),
            needs=needs.get(entry.name, []),
            source=source.location,
            path=skill.path,
            changed_by_team=entry.digest in changed,
            admitted_at=decision.at.isoformat(),
            admitted_by=decision.who,
            reason=decision.reason,
            update=updates.get(entry.skill_id),
            gone=skill.gone or source.is_gone,
            picks=picks[entry.name],
            stale=stale.get(entry.name, []),
        )
        for entry, skill, source, decision in sorted(rows, key=lambda row: row[0].name)
    ]


def served_versions(session: Session) -> list[tuple[EntryVersion, datetime]]:
    """Return every entry as each decision found or left it, with that decision's time, oldest first."""
    decisions = select(Decision.entries, Decision.at).where(col(Decision.changes_register))
    versions = []
    for changes, at in session.exec(decisions.order_by(col(Decision.sequence))):
        versions += [(before, at) for before, _ in changes.values() if before]
        versions += [(after, at) for _, after in changes.values() if after]
    return versions


def last_names(history: Iterable[tuple[EntryVersion, datetime]]) -> dict[str, str]:
    """Map each name and slug that an entry has had to the name that it has, or had when it left the register."""
    versions = [version for version, _ in history]
    latest = {version.skill_id: version.name for version in versions}
    slugs = {version.slug: latest[version.skill_id] for version in versions}
    return slugs | {version.name: latest[version.skill_id] for version in versions}


def _pick_counts(session: Session) -> Counter[str]:
    """Count each entry's picks, here and on laptops."""
    runs = select(Pick.name, func.count()).where(Pick.outcome == Outcome.RUN).group_by(Pick.name)
    picks = Counter(dict(session.exec(runs).all()))
    for weeks in picks_by_machine(session).values():
        for counts in weeks.values():
            picks.update(counts)
    names = last_names(served_versions(session)) if picks else {}
    by_last_name = Counter[str]()
    for name, times in picks.items():
        by_last_name[names.get(name, name)] += times
    return by_last_name


def decision_log(db: Database, last: int | None = None) -> list[DecisionRow]:
    """List every decision, or only the last few, oldest first."""
    with db.read() as session:
        newest = session.exec(select(Decision).order_by(col(Decision.sequence).desc()).limit(last))
        return [DecisionRow.model_validate(decision) for decision in newest][::-1]


def history(db: Database, name: str) -> list[Decision]:
    """List every decision on any version of the entry's skill, newest first."""
    with db.read() as session:
        own = select(Decision).join(Candidate).where(Candidate.skill_id == get_entry(session, name).skill_id)
        return list(session.exec(own.order_by(col(Decision.sequence).desc())))


def picks_by_machine(session: Session) -> dict[str, dict[date, dict[str, int]]]:
    """Return what each laptop has reported for the recent weeks: how often each entry was picked."""
    weeks = weeks_anywhere()
    return {
        row.machine: {week: counts for week, counts in row.weeks.items() if week in weeks}
        for row in session.exec(select(MachinePicks))
    }
