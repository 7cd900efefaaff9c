"""Which decisions can still be undone. Nothing here writes."""

from collections.abc import Collection, Iterator, Sequence

from sqlmodel import Session, col, select

from skilldesk.queue.revisions import refusal_to_restore
from skilldesk.registry.entries import get_decision
from skilldesk.store.database import Database
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.tables import (
    OWNER_PREFIX,
    BlockedOwner,
    Candidate,
    Decision,
    Entry,
    EntryVersion,
    Source,
    StandingOrBlank,
)
from skilldesk.store.vocabulary import OPEN_STATES, Action, Standing

_UNDONE = select(Decision.undoes).where(col(Decision.undoes).is_not(None)).correlate(None)
_STANDS = col(Decision.sequence).not_in(_UNDONE)


def standing_of(session: Session, key: str) -> StandingOrBlank:
    """The key is that of a source or an owner in `Decision.sources`."""
    if key.startswith(OWNER_PREFIX):
        return Standing.BLOCKED if session.get(BlockedOwner, key.removeprefix(OWNER_PREFIX)) else ""
    return session.get_one(Source, int(key)).standing


def only_regroups(decision: Decision) -> bool:
    """Whether it changed nothing of any entry but its collections."""
    return all(before and after and before.matches(after) for before, after in decision.entries.values())


def obstacle(session: Session, decision: Decision) -> str:
    """Say why the decision cannot be undone now, or return ''."""
    return next(_obstacles(session, decision), "")


def _obstacles(session: Session, decision: Decision) -> Iterator[str]:
    if find_one(session, Decision, undoes=decision.sequence):
        yield "it is already undone"
    if decision.action == Action.APPROVAL_RULE:
        yield "only the setting approval.second changes that"
    if decision.action == Action.PROPOSE and find_one(session, Decision, seconds=decision.sequence):
        yield "it has been approved; undo the approval"
    if decision.undoes and find_one(session, Decision, sequence=decision.undoes, action=Action.PROPOSE):
        yield "a proposal that was declined must be made again"
    for number, (before, after) in decision.candidates.items():
        # One that this decision only outdated may since have been pruned, and then simply stays so.
        if number != decision.candidate_id and before.state in OPEN_STATES:
            continue
        candidate = session.get(Candidate, number)
        if not candidate or candidate.pruned:
            yield f"candidate {number} has been purged"
        elif candidate.state != after.state:
            yield f"candidate {number} is now {candidate.state}"
    if not only_regroups(decision):
        yield from _obstacles_in_register(session, decision)
    for key, (_, standing) in decision.sources.items():
        if standing_of(session, key) != standing:
            yield "the source's standing has changed since"


def _obstacles_in_register(session: Session, decision: Decision) -> Iterator[str]:
    for name, (before, after) in decision.entries.items():
        if not is_as_recorded(session.get(Entry, name), after):
            yield f"{name} has changed since; undo the later change first"
        if before:
            if rival := rival_of(session, before, leaving=decision.entries):
                yield f"{rival.name} has since taken that place in the register; revoke it first"
            if refusal := refusal_to_restore(session, before, besides=decision.candidates):
                yield f"the content of {name} {refusal}"


def is_as_recorded(entry: Entry | None, version: EntryVersion | None) -> bool:
    if entry and version:
        return version.matches(EntryVersion.of(entry))
    return not entry and not version


def rival_of(session: Session, version: EntryVersion, leaving: Collection[str]) -> Entry | None:
    """Find an entry that holds the name, the slug or the skill that this version needs."""
    is_rival = (Entry.name == version.name) | (Entry.slug == version.slug) | (Entry.skill_id == version.skill_id)
    return find_one(session, Entry, is_rival, col(Entry.name).not_in(leaving))


def newest_undoable(db: Database, who: str) -> Decision | None:
    own = select(Decision).filter_by(who=who).where(Decision.action != Action.UNDO, _STANDS)
    with db.read() as session:
        newest_first = session.exec(own.order_by(col(Decision.sequence).desc()).execution_options(yield_per=20))
        return next((decision for decision in newest_first if not obstacle(session, decision)), None)


def action_of(db: Database, decision: Decision) -> list[Decision]:
    """Return the decision, with what can be undone of the others that the same click or command made."""
    with db.read() as session:
        made = find_all(session, Decision, at=decision.at, who=decision.who)
        return [other for other in made if other.sequence == decision.sequence or not obstacle(session, other)]


def left_standing(db: Database, undone: Sequence[Decision]) -> list[str]:
    """Return a sentence for each decision of the same action that cannot be undone with these."""
    is_other = col(Decision.sequence).not_in([one.sequence for one in undone])
    with db.read() as session:
        others = find_all(session, Decision, is_other, _STANDS, at=undone[0].at, who=undone[0].who)
        problems = [(other, obstacle(session, other)) for other in others]
    return [f"Decision {other.sequence} ({other.name}) stays: {problem}." for other, problem in problems if problem]


def last_undoable(db: Database, who: str) -> list[Decision]:
    newest = newest_undoable(db, who)
    return action_of(db, newest) if newest else []


def undone_with(db: Database, sequence: int) -> list[Decision]:
    """A number typed on the command line means that decision alone, unless it only makes sense with the others."""
    with db.read() as session:
        decision = get_decision(session, sequence)
    return action_of(db, decision) if decision.is_batched or decision.action == Action.PROPOSE else [decision]
