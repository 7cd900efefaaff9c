"""Which decisions can still be undone. Nothing here writes."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import or_
from sqlmodel import Session, col, select

from skilldesk.queue.revisions import refusal_of
from skilldesk.store.database import Database
from skilldesk.store.tables import BlockedOwner, Candidate, Decision, Entry, EntryVersion, Source
from skilldesk.store.vocabulary import OPEN_STATES, Action, Standing


def standing_of(session: Session, key: str) -> Standing | Literal[""]:
    if key.startswith("owner:"):
        return Standing.BLOCKED if session.get(BlockedOwner, key.removeprefix("owner:")) else ""
    return session.get_one(Source, int(key)).standing


def is_undone(session: Session, sequence: int) -> bool:
    return session.exec(select(Decision.sequence).where(Decision.undoes == sequence)).first() is not None


def only_regroups(decision: Decision) -> bool:
    """Whether it changed nothing of any entry but its collections."""
    return all(before and after and before.matches(after) for before, after in decision.entries.values())


def obstacle(session: Session, decision: Decision) -> str:
    """Why it cannot be undone now, or ''."""
    if is_undone(session, decision.sequence):
        return "it is already undone"
    for number, (before, after) in decision.candidates.items():
        candidate = session.get(Candidate, number)
        # One that this decision only outdated may since have been pruned, and then simply stays so.
        if number != decision.candidate_id and before.state in OPEN_STATES:
            continue
        if not candidate or candidate.pruned:
            return f"candidate {number} has been purged"
        if candidate.state != after.state:
            return f"candidate {number} is now {candidate.state}"
    for name, (was, left) in [] if only_regroups(decision) else decision.entries.items():
        entry = session.get(Entry, name)
        if not (left.matches(EntryVersion.of(entry)) if entry and left else not (entry or left)):
            return f"{name} has changed since; undo the later change first"
        if was and (rival := rival_of(session, was, leaving=decision.entries)):
            return f"{rival.name} has since taken that place in the register; revoke it first"
        if was and (refusal := refusal_of(session, was.digest, besides=decision.candidates)):
            return f"the content of {name} {refusal}"
    if any(standing_of(session, key) != after for key, (_, after) in decision.sources.items()):
        return "the source's standing has changed since"
    return ""


def rival_of(session: Session, version: EntryVersion, leaving: Collection[str]) -> Entry | None:
    """An entry that holds the name, the slug or the skill that this version needs."""
    same = or_(
        col(Entry.name) == version.name, col(Entry.slug) == version.slug, col(Entry.skill_id) == version.skill_id
    )
    return session.exec(select(Entry).where(same, col(Entry.name).not_in(leaving))).first()


def last_undoable(db: Database, who: str) -> list[Decision]:
    """This person's newest decision that can be undone, or what can be of their newest batch of rejections."""
    own = (
        select(Decision)
        .where(Decision.who == who, Decision.action != Action.UNDO)
        .order_by(col(Decision.sequence).desc())
    )
    with db.read() as session:
        last = next((d for d in session.exec(own.execution_options(yield_per=20)) if not obstacle(session, d)), None)
        if last and last.action == Action.REJECT:
            return [d for d in session.exec(own.where(Decision.at == last.at)).all() if not obstacle(session, d)]
        return with_its_batch(session, last) if last else []


def with_its_batch(session: Session, decision: Decision) -> list[Decision]:
    """An admission, with what can be undone of those that brought it or that it brought."""
    if not decision.is_batched:
        return [decision]
    batch = select(Decision).where(Decision.at == decision.at, Decision.who == decision.who, col(Decision.is_batched))
    members = session.exec(batch.order_by(col(Decision.sequence))).all()
    return [one for one in members if one.sequence == decision.sequence or not obstacle(session, one)]
