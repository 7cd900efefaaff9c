"""What each decision did to each entry, as the changelog and the feed tell it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

from skilldesk.export.versions import RegisterChange
from skilldesk.store.tables import EntryVersion
from skilldesk.store.vocabulary import Action


class EventKind(StrEnum):
    ADMITTED = "admitted"
    RESTORED = "restored"
    ROLLED_BACK = "rolled back"
    REPLACED = "replaced"
    UPDATED = "updated"
    EDITED = "edited"
    RENAMED = "renamed"
    REGROUPED = "regrouped"
    REVOKED = "revoked"
    UNDONE = "admission undone"


@dataclass(frozen=True)
class RegisterEvent:
    sequence: int
    at: datetime
    kind: EventKind
    # As the decision left it; or, if it was revoked, as it was before.
    entry: EntryVersion
    reason: str
    # Only if it was renamed.
    old_name: str = ""
    # The collections that it joined and left.
    joined: Sequence[str] = ()
    left: Sequence[str] = ()

    @property
    def is_withdrawal(self) -> bool:
        return self.kind in (EventKind.REVOKED, EventKind.UNDONE)

    @property
    def detail(self) -> str:
        parts = {"It was": [self.old_name] if self.old_name else [], "It joins": self.joined, "It leaves": self.left}
        return " ".join(f"{start} {', '.join(names)}." for start, names in parts.items() if names)

    def within(self, collections: Collection[str]) -> "RegisterEvent":
        """A collection's export names no other."""
        joined = [name for name in self.joined if name in collections]
        return replace(self, joined=joined, left=[name for name in self.left if name in collections])


def events_of(change: RegisterChange, changes: Mapping[int, RegisterChange]) -> Iterator[RegisterEvent]:
    at = change.at.astimezone(UTC)
    for replaced, after in change.entries.values():
        if after:
            before = change.befores.get(after.skill_id)
            earlier = set(before.collections if before else ())
            yield RegisterEvent(
                change.sequence,
                at,
                _kind(change.action, before or replaced, after),
                after,
                change.shared_reason,
                old_name=before.name if before and before.name != after.name else "",
                joined=sorted(set(after.collections) - earlier),
                left=sorted(earlier - set(after.collections)),
            )
        elif replaced and replaced.skill_id not in change.afters:
            # Undoing a restoration revokes the entry again.
            is_admission_undone = change.undoes is not None and changes[change.undoes].action != Action.UNDO
            kind = EventKind.UNDONE if is_admission_undone else EventKind.REVOKED
            yield RegisterEvent(change.sequence, at, kind, replaced, change.shared_reason)


def _kind(action: Action, before: EntryVersion | None, after: EntryVersion) -> EventKind:
    if not before:
        return EventKind.RESTORED if action == Action.UNDO else EventKind.ADMITTED
    if before.matches(after):
        return EventKind.REGROUPED
    if action in (Action.ROLLBACK, Action.UNDO):
        return EventKind.ROLLED_BACK
    if before.skill_id != after.skill_id:
        return EventKind.REPLACED
    if action != Action.EDIT:
        return EventKind.UPDATED
    return EventKind.EDITED if before.name == after.name else EventKind.RENAMED
