"""Reading the register and its decisions."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.protocol.check_in import recent_weeks
from skilldesk.queue.freshness import stale_entries
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.dependencies import needed_names
from skilldesk.router.entry import Outcome
from skilldesk.skills.entry import ROUTED_FIELDS, RoutedEntry
from skilldesk.skills.files import File
from skilldesk.skills.names import is_slug
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Entry, EntryFields, EntryVersion, Pick, Skill, Source, now
from skilldesk.store.team_tables import MachinePicks
from skilldesk.store.vocabulary import OPEN_STATES, Action, SourceResult
from skilldesk.text.display import counted, one_line

DONE = {
    Action.ADMIT: "Admitted",
    Action.IMPORT: "Imported",
    Action.REJECT: "Rejected",
    Action.REVOKE: "Revoked",
    Action.SNOOZE: "Snoozed",
    Action.REOPEN: "Reopened",
    Action.EDIT: "Edited",
    Action.ROLLBACK: "Rolled back",
    Action.BLOCK: "Blocked",
    Action.UNBLOCK: "Unblocked",
}
_NEWEST_CHANGE = (
    select(Decision.sequence, Decision.at, Decision.who)
    .where(col(Decision.changes_register))
    .order_by(col(Decision.sequence).desc())
    .limit(1)
)


@dataclass(frozen=True, kw_only=True)
class EntryRow(RoutedEntry):
    candidate_id: int
    source: str
    path: str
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
    if decision.undoes:
        return f"Undid decision {decision.undoes}, on {one_line(decision.name)}, with decision {decision.sequence}."
    if decision.action in (Action.COLLECTION_ADD, Action.COLLECTION_REMOVE):
        return f"{_regrouping(decision)} (decision {decision.sequence})."
    return f"{DONE[decision.action]} {one_line(decision.name)} (decision {decision.sequence})."


def _regrouping(decision: Decision) -> str:
    entries = counted(len(decision.entries), "entry", "entries")
    if decision.action == Action.COLLECTION_ADD:
        return f"Added {entries} to {'the new collection ' if decision.collections else ''}{decision.name}"
    return (
        f"Removed the collection {decision.name}" if decision.collections else f"Removed {entries} from {decision.name}"
    )


def register_version(session: Session) -> tuple[int, str]:
    """The newest decision that changed the register, and a stamp that no other database would have for it."""
    newest = session.exec(_NEWEST_CHANGE).first()
    return (newest[0], stamp_of(*newest[1:])) if newest else (0, "")


def register_id(session: Session) -> str:
    """The stamp of the first decision that changed the register."""
    changes = select(Decision.at, Decision.who).where(col(Decision.changes_register))
    first = session.exec(changes.order_by(col(Decision.sequence)).limit(1)).first()
    return stamp_of(*first) if first else ""


def stamp_of(at: datetime, who: str) -> str:
    return hashlib.sha256(f"{at.timestamp()} {who}".encode()).hexdigest()[:16]


def get_decision(session: Session, sequence: int) -> Decision:
    if 0 < sequence < 2**31 and (decision := session.get(Decision, sequence)):
        return decision
    raise SkilldeskError(f"There is no decision {sequence}. `skilldesk log` lists them.")


def get_entry(session: Session, name: str) -> Entry:
    """By its name or its slug."""
    if name.isprintable() and (
        entry := session.get(Entry, name) or session.exec(select(Entry).where(Entry.slug == name)).first()
    ):
        return entry
    raise SkilldeskError(f"{name[:200]!r} is not in the register. `skilldesk list` shows what is.")


def version_after(session: Session, entry: Entry, sequence: int) -> EntryVersion:
    """The entry as the decision with this number left it."""
    for _, after in get_decision(session, sequence).entries.values():
        if after and after.skill_id == entry.skill_id:
            return after
    raise SkilldeskError(f"Decision {sequence} admitted no version of {entry.name}. See `skilldesk log`.")


def routing_changes(current: Entry | EntryRow, other: EntryFields) -> list[str]:
    """How two versions of an entry differ, besides their files."""
    labels = {"name": "Name", "intents": "Intents", "cost_class": "Cost class", "examples": "Example requests"}

    def shown(value: str | list[str]) -> str:
        return value if isinstance(value, str) else "; ".join(value) or "none"

    pairs = {label: (getattr(current, name), getattr(other, name)) for name, label in labels.items()}
    return [f"{label}: {shown(old)} → {shown(new)}" for label, (old, new) in pairs.items() if old != new]


def served_files(db: Database, name: str, *, by_slug: bool = False) -> tuple[Entry, list[File]]:
    """One entry's name may be another's slug; `by_slug` then means the latter."""
    with db.read() as session:
        slugged = session.exec(select(Entry).where(Entry.slug == name)).first() if by_slug and is_slug(name) else None
        entry = slugged or get_entry(session, name)
        return entry, content.load_revision(session, entry.digest)


def list_entries(db: Database) -> list[EntryRow]:
    with db.read() as session:
        waiting = select(Candidate.skill_id, Candidate.id).join(Entry, col(Entry.skill_id) == Candidate.skill_id)
        updates = dict(session.exec(waiting.where(col(Candidate.state).in_(OPEN_STATES))).all())
        runs = select(Pick.name, func.count()).where(Pick.outcome == Outcome.RUN).group_by(col(Pick.name))
        picks = Counter(dict(session.exec(runs).all()))
        for counts in (counts for weeks in picks_by_machine(session).values() for counts in weeks.values()):
            picks.update(counts)
        needs, stale = needed_names(session), {row.entry: row.reasons for row in stale_entries(session)}
        rows = session.exec(
            select(Entry, Skill, Source, Decision)
            .join(Skill, col(Skill.id) == Entry.skill_id)
            .join(Source, col(Source.id) == Skill.source_id)
            .join(Decision, col(Decision.sequence) == Entry.admitted_by)
        ).all()
    return [
        EntryRow(
            **entry.model_dump(include={*ROUTED_FIELDS, "candidate_id"}),
            needs=needs.get(entry.name, []),
            source=source.location,
            path=skill.path,
            admitted_at=decision.at.isoformat(),
            admitted_by=decision.who,
            reason=decision.reason,
            update=updates.get(entry.skill_id),
            gone=skill.gone or source.result in (SourceResult.GONE, SourceResult.UNAVAILABLE),
            picks=picks.get(entry.name, 0),
            stale=stale.get(entry.name, []),
        )
        for entry, skill, source, decision in sorted(rows, key=lambda row: row[0].name)
    ]


def decision_log(db: Database, last: int | None = None) -> list[DecisionRow]:
    """Oldest first."""
    with db.read() as session:
        newest = session.exec(select(Decision).order_by(col(Decision.sequence).desc()).limit(last))
        return [DecisionRow.model_validate(decision) for decision in newest][::-1]


def history(db: Database, name: str) -> list[Decision]:
    """Every decision on any version of the entry's skill, newest first."""
    with db.read() as session:
        own = select(Decision).join(Candidate).where(Candidate.skill_id == get_entry(session, name).skill_id)
        return list(session.exec(own.order_by(col(Decision.sequence).desc())))


def picks_by_machine(session: Session) -> dict[str, dict[date, dict[str, int]]]:
    weeks = recent_weeks(now().date())
    return {
        row.machine: {week: counts for week, counts in row.weeks.items() if week in weeks}
        for row in session.exec(select(MachinePicks))
    }
