"""Making a change and recording it as a decision, in one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Literal, TypeVar

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue import lifecycle
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.lifecycle import StateEvent
from skilldesk.queue.revisions import newer_revisions
from skilldesk.queue.revoked_files import findings_now
from skilldesk.registry.cases import follow_renames
from skilldesk.registry.people import Person
from skilldesk.registry.undoing import standing_of
from skilldesk.registry.withdrawals import mark_withdrawn
from skilldesk.router.index.published import Published
from skilldesk.skills.findings import Severity
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.records import CandidateState
from skilldesk.store.tables import (
    BlockedOwner,
    Candidate,
    CollectionName,
    Decision,
    Entry,
    EntryVersion,
    Skill,
    Source,
    now,
)
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, Action, Standing
from skilldesk.text.display import storable

_LONGEST_REASON = 2000
Key = TypeVar("Key")
Value = TypeVar("Value")


class Journal:
    """Collects each change with its before and after, until `record` closes them as one decision."""

    def __init__(self, session: Session, person: Person, reason: str, shares_reason: bool) -> None:
        self.session, self.person, self.reason = session, person, reason
        self._shares_reason = shares_reason
        self.decisions: list[Decision] = []
        self.is_batched = False
        # One time for all, by which a batch is known and undone together.
        self._at = now()
        self.sequence = (session.exec(select(func.max(col(Decision.sequence)))).one() or 0) + 1
        self._draft = Decision(sequence=self.sequence, at=self._at, who=self.person.name, reason=self.reason)

    @cached_property
    def _today(self) -> FreshnessFacts:
        return FreshnessFacts(self.session)

    def move(self, candidate: Candidate, event: StateEvent, until: datetime | None = None) -> None:
        self._set_state(candidate, CandidateState(lifecycle.after(candidate.state, event), until))

    def move_back(self, candidate: Candidate, before: CandidateState) -> None:
        state = lifecycle.after_undo(
            before.state, newer=[other.state for other in newer_revisions(self.session, candidate)]
        )
        self._set_state(candidate, before if state == before.state else CandidateState(state))

    def _set_state(self, candidate: Candidate, after: CandidateState) -> None:
        _note(self._draft.candidates, candidate.id, CandidateState(candidate.state, candidate.snoozed_until), after)
        skill = self.session.get_one(Skill, candidate.skill_id)
        if candidate.state in REFUSED_STATES and skill.digest != candidate.digest:
            # Crawls have passed over changes to what it carries, and the next one must not.
            skill.version = self.session.get_one(Source, candidate.source_id).fingerprint = ""
        candidate.state, candidate.snoozed_until = after.state, after.until
        if after.state in OPEN_STATES:
            siblings = select(Candidate).where(Candidate.skill_id == candidate.skill_id, Candidate.id != candidate.id)
            for other in self.session.exec(siblings.where(col(Candidate.state).in_(OPEN_STATES))).all():
                self.move(other, StateEvent.OUTDATE)

    def remove(self, entry: Entry) -> None:
        _note(self._draft.entries, entry.name, EntryVersion.of(entry), None)
        self.session.delete(entry)
        self.session.flush()

    def put(self, entry: Entry) -> None:
        _note(self._draft.entries, entry.name, None, EntryVersion.of(entry))
        self.session.add(entry)
        for name in entry.collections:
            self.set_collection(name, exists=True)

    def regroup(self, entry: Entry, collections: Iterable[str]) -> None:
        if (names := sorted(set(collections))) != entry.collections:
            _note(self._draft.entries, entry.name, EntryVersion.of(entry), None)
            entry.collections = names
            self.put(entry)

    def set_collection(self, name: str, *, exists: bool) -> None:
        row = self.session.get(CollectionName, name)
        if bool(row) != exists:
            _note(self._draft.collections, name, bool(row), exists)
            self.session.delete(row) if row else self.session.add(CollectionName(name=name))
            self.session.flush()

    @property
    def is_blank(self) -> bool:
        return not self._draft.entries and not self._draft.collections

    def set_standing(self, key: str, standing: Standing | Literal[""]) -> None:
        _note(self._draft.sources, key, standing_of(self.session, key), standing)
        if not key.startswith("owner:"):
            self.session.get_one(Source, int(key)).standing = Standing(standing)
        elif standing:
            self.session.merge(BlockedOwner(name=key.removeprefix("owner:")))
        elif owner := self.session.get(BlockedOwner, key.removeprefix("owner:")):
            self.session.delete(owner)

    def record(
        self,
        action: Action,
        name: str,
        candidate: Candidate | None = None,
        served_digest: str = "",
        undoes: int | None = None,
    ) -> None:
        decision = self._draft
        decision.action, decision.name, decision.served_digest, decision.undoes = action, name, served_digest, undoes
        if candidate:
            decision.candidate_id, decision.upstream_digest = candidate.id, candidate.digest
            decision.score, decision.judged_by = self._today.score(candidate), candidate.judged_by
            findings = findings_now(self.session, candidate)
            decision.findings = [finding for finding in findings if finding.severity != Severity.INFO]
        decision.is_batched = self.is_batched
        decision.shares_reason = self._shares_reason
        decision.changes_register = bool(decision.entries or decision.collections)
        decision.withdraws = [name for name, change in decision.entries.items() if _is_withdrawn(action, *change)]
        follow_renames(self.session, decision)
        self.session.add(decision)
        self.decisions.append(decision)
        self.sequence += 1
        self._draft = Decision(sequence=self.sequence, at=self._at, who=self.person.name, reason=self.reason)


def _note(changes: dict[Key, tuple[Value, Value]], key: Key, before: Value, after: Value) -> None:
    changes[key] = (changes[key][0] if key in changes else before, after)


def _is_withdrawn(action: Action, before: EntryVersion | None, after: EntryVersion | None) -> bool:
    """An approved update may serve its predecessor until the rebuild; whatever else goes, goes at once."""
    if not before or not after:
        return bool(before)
    is_replaced = before.skill_id != after.skill_id or action in (Action.UNDO, Action.ROLLBACK)
    return is_replaced and before.digest != after.digest


@contextmanager
def deciding(desk: Desk, person: Person, reason: str, *, shares_reason: bool = False) -> Iterator[Journal]:
    """Every decision passes through here. All that is recorded inside commits together, or not at all."""
    person.must_be_reviewer(desk.settings.signin)
    if len(reason) > _LONGEST_REASON:
        raise SkilldeskError(f"A reason may be at most {_LONGEST_REASON:,} characters. Shorten it.")
    with desk.db.write() as session:
        journal = Journal(session, person, storable(reason).strip(), shares_reason)
        yield journal
        queue_changed(session)
        session.flush()
        # Before the commit: a kill between the two then withholds an entry instead of serving a revoked one.
        mark_withdrawn(Published(desk.home), journal.decisions)
