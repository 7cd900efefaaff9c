"""Reading the register and its decisions."""

import hashlib
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import decision_row
from skilldesk.skills.files import File
from skilldesk.skills.names import is_slug
from skilldesk.skills.text import one_line
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import OPEN_STATES, Candidate, Decision, Entry, Pick, Skill, Source

_DONE = {
    "admit": "Admitted",
    "reject": "Rejected",
    "revoke": "Revoked",
    "snooze": "Snoozed",
    "reopen": "Reopened",
    "edit": "Edited",
    "rollback": "Rolled back",
    "block": "Blocked",
    "unblock": "Unblocked",
}


def acknowledgement(decision: Decision) -> str:
    if decision.undoes:
        return f"Undid decision {decision.undoes}, on {one_line(decision.name)}, with decision {decision.sequence}."
    return f"{_DONE[decision.action]} {one_line(decision.name)} (decision {decision.sequence})."


def register_version(session: Session) -> tuple[int, str]:
    """The newest decision that changed the register, and a stamp that no other database would have for it."""
    newest = select(Decision).where(col(Decision.changes_register)).order_by(col(Decision.sequence).desc())
    decision = session.exec(newest.limit(1)).first()
    return (decision.sequence, stamp_of(decision)) if decision else (0, "")


def stamp_of(decision: Decision) -> str:
    return hashlib.sha256(f"{decision.at.timestamp()} {decision.who}".encode()).hexdigest()[:16]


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


def version_after(session: Session, entry: Entry, sequence: int) -> Entry:
    """The entry as the decision with this number left it."""
    for _, after in get_decision(session, sequence).entries.values():
        if after and after["skill_id"] == entry.skill_id:
            return Entry(**after)
    raise SkilldeskError(f"Decision {sequence} admitted no version of {entry.name}. See `skilldesk log`.")


def served_files(desk: Desk, name: str, *, by_slug: bool = False) -> tuple[Entry, list[File]]:
    """One entry's name may be another's slug; `by_slug` then means the latter."""
    with desk.db.read() as session:
        slugged = session.exec(select(Entry).where(Entry.slug == name)).first() if by_slug and is_slug(name) else None
        entry = slugged or get_entry(session, name)
        return entry, content.load_revision(session, entry.digest)


def list_entries(desk: Desk) -> list[dict[str, Any]]:
    with desk.db.read() as session:
        waiting = select(Candidate.skill_id, Candidate.id).join(Entry, col(Entry.skill_id) == Candidate.skill_id)
        updates = dict(session.exec(waiting.where(col(Candidate.state).in_(OPEN_STATES))).all())
        runs = select(Pick.name, func.count()).where(Pick.outcome == "run").group_by(col(Pick.name))
        picks = dict(session.exec(runs).all())
        rows = session.exec(
            select(Entry, Skill, Source, Decision)
            .join(Skill, col(Skill.id) == Entry.skill_id)
            .join(Source, col(Source.id) == Skill.source_id)
            .join(Decision, col(Decision.sequence) == Entry.admitted_by)
        ).all()
    return [
        entry.model_dump(exclude={"skill_id", "admitted_by", "edits"})
        | {
            "source": source.location,
            "path": skill.path,
            "admitted_at": decision.at.isoformat(),
            "admitted_by": decision.who,
            "reason": decision.reason,
            "update": updates.get(entry.skill_id),
            "gone": skill.gone or source.result in ("gone", "unavailable"),
            "picks": picks.get(entry.name, 0),
        }
        for entry, skill, source, decision in sorted(rows, key=lambda row: row[0].name)
    ]


def decision_log(desk: Desk, last: int | None = None) -> list[dict[str, Any]]:
    """Oldest first."""
    with desk.db.read() as session:
        newest = session.exec(select(Decision).order_by(col(Decision.sequence).desc()).limit(last))
        return [decision_row(decision) for decision in newest][::-1]


def history(desk: Desk, name: str) -> list[Decision]:
    """Every decision on any version of the entry's skill, newest first."""
    with desk.db.read() as session:
        own = select(Decision).join(Candidate).where(Candidate.skill_id == get_entry(session, name).skill_id)
        return list(session.exec(own.order_by(col(Decision.sequence).desc())))


def last_undoable(desk: Desk, who: str) -> list[Decision]:
    """This person's newest decision that is neither an undo nor undone, or their newest batch of rejections."""
    undone = select(col(Decision.undoes)).where(col(Decision.undoes).is_not(None))
    own = select(Decision).where(Decision.who == who, Decision.action != "undo", col(Decision.sequence).not_in(undone))
    own = own.order_by(col(Decision.sequence).desc())
    with desk.db.read() as session:
        last = list(session.exec(own.limit(1)))
        if last and last[0].action == "reject":
            return list(session.exec(own.where(Decision.at == last[0].at)))
        return last


def is_undone(session: Session, sequence: int) -> bool:
    return session.exec(select(Decision.sequence).where(Decision.undoes == sequence)).first() is not None
