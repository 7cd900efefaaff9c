"""Making a change and recording it as a decision, in one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, partial
from typing import TypeVar

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue import lifecycle
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.lifecycle import StateEvent
from skilldesk.queue.revisions import newer_revisions
from skilldesk.queue.revoked_files import findings_to_record
from skilldesk.registry.cases import follow_renames
from skilldesk.registry.decide.holding_back import SecondApproval
from skilldesk.registry.people import Person
from skilldesk.registry.undoing import standing_of
from skilldesk.registry.withdrawals import mark_withdrawn
from skilldesk.router.index.published import Published
from skilldesk.settings.load import Settings
from skilldesk.store import chain
from skilldesk.store.anchors import keep_anchor
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.records import CandidateState
from skilldesk.store.tables import (
    OWNER_PREFIX,
    BlockedOwner,
    Candidate,
    CollectionName,
    Decision,
    DecisionLink,
    Entry,
    EntryFields,
    EntryVersion,
    Skill,
    Source,
    StandingOrBlank,
    now,
)
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, Action, Standing
from skilldesk.text.display import storable

# In characters.
LONGEST_REASON = 2000
Key = TypeVar("Key")
Value = TypeVar("Value")


class Journal:
    """Collects each change with its before and after, until `record` closes them as one decision."""

    def __init__(self, session: Session, settings: Settings, person: Person, reason: str, shares_reason: bool) -> None:
        self.session = session
        self.settings = settings
        self.reason = reason
        self.decisions: list[Decision] = []
        # Whether they are admissions that one undo reverses together.
        self.is_batched = False
        # The link of a decision that was deleted by hand stays as the sign of it, and must not stop a revocation.
        newest = (session.exec(select(func.max(kind.sequence))).one() or 0 for kind in (Decision, DecisionLink))
        self.sequence = max(newest) + 1
        # They all have one time, by which a batch is known and undone together.
        self._new_draft = partial(
            Decision, at=now(), who=person.name, known_by=person.known_by, reason=reason, shares_reason=shares_reason
        )
        self._draft = self._new_draft(sequence=self.sequence)

    @cached_property
    def _freshness(self) -> FreshnessFacts:
        return FreshnessFacts(self.session)

    def candidate_of(self, entry: EntryFields) -> Candidate:
        return self.session.get_one(Candidate, entry.candidate_id)

    def move(self, candidate: Candidate, event: StateEvent, until: datetime | None = None) -> None:
        self.set_state(candidate, CandidateState(lifecycle.after(candidate.state, event), until))

    def move_back(self, candidate: Candidate, before: CandidateState) -> None:
        newer = [revision.state for revision in newer_revisions(self.session, candidate)]
        state = lifecycle.after_undo(before.state, newer=newer)
        self.set_state(candidate, before if state == before.state else CandidateState(state))

    def set_state(self, candidate: Candidate, after: CandidateState) -> None:
        _note(self._draft.candidates, candidate.id, CandidateState(candidate.state, candidate.snoozed_until), after)
        skill = self.session.get_one(Skill, candidate.skill_id)
        if candidate.state in REFUSED_STATES and skill.digest != candidate.digest:
            # Crawls have passed over changes to what it carries, and the next one must not.
            skill.version = ""
            self.session.get_one(Source, candidate.source_id).fingerprint = ""
        candidate.state = after.state
        candidate.snoozed_until = after.until
        if after.state in OPEN_STATES:
            for other in find_all(self.session, Candidate, col(Candidate.state).in_(OPEN_STATES), skill_id=skill.id):
                if other is not candidate:
                    self.move(other, StateEvent.OUTDATE)

    def take_out(self, entry: Entry, event: StateEvent) -> None:
        """Remove the entry from the register, and move its candidate on."""
        self.move(self.candidate_of(entry), event)
        self.remove(entry)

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
        names = sorted(set(collections))
        if names != entry.collections:
            _note(self._draft.entries, entry.name, EntryVersion.of(entry), None)
            entry.collections = names
            self.put(entry)

    def set_collection(self, name: str, *, exists: bool) -> None:
        if self._set_row(CollectionName, name, exists):
            _note(self._draft.collections, name, not exists, exists)

    def set_standing(self, key: str, standing: StandingOrBlank) -> None:
        _note(self._draft.sources, key, standing_of(self.session, key), standing)
        if key.startswith(OWNER_PREFIX):
            self._set_row(BlockedOwner, key.removeprefix(OWNER_PREFIX), standing == Standing.BLOCKED)
        else:
            self.session.get_one(Source, int(key)).standing = Standing(standing)

    def _set_row(self, table: type[CollectionName | BlockedOwner], name: str, exists: bool) -> bool:
        """Add or delete the row that has this name, and return whether that changed anything."""
        row = self.session.get(table, name)
        if bool(row) == exists:
            return False
        if row:
            self.session.delete(row)
        else:
            self.session.add(table(name=name))
        self.session.flush()
        return True

    @property
    def is_blank(self) -> bool:
        """Whether the decision has so far changed nothing in the register."""
        return not self._draft.entries and not self._draft.collections

    def record(
        self,
        action: Action,
        name: str,
        candidate: Candidate | None = None,
        served_digest: str = "",
        undoes: int | None = None,
    ) -> None:
        """Close the changes so far as one decision."""
        decision = self._draft
        decision.served_digest = served_digest
        decision.undoes = undoes
        decision.action = action
        decision.name = name
        if candidate:
            decision.candidate_id = candidate.id
            decision.upstream_digest = candidate.digest
            decision.score = self._freshness.score(candidate)
            decision.judged_by = candidate.judged_by
            decision.findings = findings_to_record(self.session, candidate, served_digest)
        decision.is_batched = self.is_batched
        decision.changes_register = not self.is_blank
        decision.withdraws = [name for name, change in decision.entries.items() if _is_withdrawn(action, *change)]
        self.decisions.append(decision)
        self.sequence += 1
        self._draft = self._new_draft(sequence=self.sequence)


def _note(changes: dict[Key, tuple[Value, Value]], key: Key, before: Value, after: Value) -> None:
    """Note a change. What changes twice in one decision keeps its first `before`."""
    first, _ = changes.get(key, (before, after))
    changes[key] = (first, after)


def _is_withdrawn(action: Action, before: EntryVersion | None, after: EntryVersion | None) -> bool:
    """An approved update may serve its predecessor until the rebuild; whatever else goes, goes at once."""
    if not before or not after:
        return bool(before)
    is_replaced = before.skill_id != after.skill_id or action in (Action.UNDO, Action.ROLLBACK)
    return is_replaced and before.digest != after.digest


@contextmanager
def deciding(
    desk: Desk, person: Person, reason: str, *, shares_reason: bool = False, reads_proposals: bool = True
) -> Iterator[Journal]:
    """Every decision passes through here. All that is recorded inside commits together, or not at all.

    Without `reads_proposals` it is quicker, but repeating another's proposal does not count as approving it.
    """
    if len(reason) > LONGEST_REASON:
        raise SkilldeskError(f"A reason may be at most {LONGEST_REASON:,} characters. Shorten it.")
    with desk.db.write() as session:
        person.must_be_reviewer(desk.settings.signin, session)
        journal = Journal(session, desk.settings, person, storable(reason).strip(), shares_reason)
        first = journal.sequence
        second_approval = SecondApproval(session, desk.settings.approval, reads_proposals=reads_proposals)
        yield journal
        second_approval.enforce(person, journal.decisions)
        for decision in journal.decisions:
            follow_renames(session, decision)
            session.add(decision)
        queue_changed(session)
        session.flush()
        chain.extend(session.connection(), first)
        # Before the commit: a kill between the two then withholds an entry instead of serving a revoked one.
        mark_withdrawn(Published(desk.home), journal.decisions)
    keep_anchor(desk)
