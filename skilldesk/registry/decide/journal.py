"""Making a change and recording it as a decision, in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.changes import queue_changed
from skilldesk.queue.scores import score_of
from skilldesk.registry.people import Person
from skilldesk.registry.withdrawals import mark_withdrawn
from skilldesk.skills.text import storable
from skilldesk.store.desk import Desk
from skilldesk.store.tables import BlockedOwner, Candidate, Decision, Entry, Source, now

_LONGEST_REASON = 2000


class Journal:
    """Collects each change with its before and after, until `record` closes them as one decision."""

    def __init__(self, session: Session, person: Person, reason: str) -> None:
        self.session, self.person, self.reason = session, person, reason
        self.decisions: list[Decision] = []
        # One time for all, by which a batch is known and undone together.
        self._at = now()
        self.sequence = (session.exec(select(func.max(col(Decision.sequence)))).one() or 0) + 1
        self._changes: dict[str, dict[str, list[Any]]] = {"candidates": {}, "entries": {}, "sources": {}}

    def _note(self, table: str, key: str, before: Any, after: Any) -> None:
        self._changes[table].setdefault(key, [before, None])[1] = after

    def set_state(self, candidate: Candidate, state: str, until: datetime | None = None) -> None:
        before = state_of(candidate)
        candidate.state, candidate.snoozed_until = state, until
        self._note("candidates", str(candidate.id), before, state_of(candidate))

    def remove(self, entry: Entry) -> None:
        self._note("entries", entry.name, entry.model_dump(), None)
        self.session.delete(entry)
        self.session.flush()

    def put(self, entry: Entry) -> None:
        self._note("entries", entry.name, None, entry.model_dump())
        self.session.add(entry)

    def set_standing(self, key: str, standing: str) -> None:
        """`key` is a source's id, or `owner:NAME`, whose standing is 'blocked' or ''."""
        self._note("sources", key, standing_of(self.session, key), standing)
        if not key.startswith("owner:"):
            self.session.get_one(Source, int(key)).standing = standing
        elif standing:
            self.session.merge(BlockedOwner(name=key.removeprefix("owner:")))
        elif owner := self.session.get(BlockedOwner, key.removeprefix("owner:")):
            self.session.delete(owner)

    def record(self, action: str, name: str, candidate: Candidate | None = None, **fields: Any) -> None:
        changes, self._changes = self._changes, {table: {} for table in self._changes}
        seen: dict[str, Any] = {}
        if candidate:
            seen = {"candidate_id": candidate.id, "upstream_digest": candidate.digest}
            seen |= {"score": score_of(candidate), "judged_by": candidate.judged_by}

        def is_withdrawn(before: Any, after: Any) -> bool:
            """An approved update may serve its predecessor until the rebuild; whatever else goes, goes at once."""
            if not before or not after:
                return bool(before)
            is_replaced = before["skill_id"] != after["skill_id"] or action in ("undo", "rollback")
            return is_replaced and before["digest"] != after["digest"]

        decision = Decision(
            sequence=self.sequence,
            at=self._at,
            who=self.person.name,
            action=action,
            reason=self.reason,
            name=name,
            changes_register=bool(changes["entries"]),
            withdraws=[name for name, change in changes["entries"].items() if is_withdrawn(*change)],
            candidates=changes["candidates"],
            entries=changes["entries"],
            sources=changes["sources"],
            **seen,
            **fields,
        )
        self.session.add(decision)
        self.decisions.append(decision)
        self.sequence += 1


def state_of(candidate: Candidate) -> dict[str, Any]:
    return {"state": candidate.state, "until": candidate.snoozed_until and candidate.snoozed_until.isoformat()}


def standing_of(session: Session, key: str) -> str:
    if key.startswith("owner:"):
        return "blocked" if session.get(BlockedOwner, key.removeprefix("owner:")) else ""
    return session.get_one(Source, int(key)).standing


@contextmanager
def deciding(desk: Desk, person: Person, reason: str) -> Iterator[Journal]:
    """Every decision passes through here. All that is recorded inside commits together, or not at all."""
    person.must_be_reviewer(desk.settings.signin)
    if len(reason) > _LONGEST_REASON:
        raise SkilldeskError(f"A reason may be at most {_LONGEST_REASON:,} characters. Shorten it.")
    with desk.db.write() as session:
        journal = Journal(session, person, storable(reason).strip())
        yield journal
        queue_changed(session)
        session.flush()
        # Before the commit: a kill between the two then withholds an entry instead of serving a revoked one.
        mark_withdrawn(desk, journal.decisions)
