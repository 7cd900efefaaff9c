"""What each decision did to each entry, as the changelog and the feed tell it."""

from collections.abc import Iterator
from dataclasses import dataclass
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
    REVOKED = "revoked"


@dataclass(frozen=True)
class RegisterEvent:
    sequence: int
    at: datetime
    kind: EventKind
    # As the decision left it; or, if it was revoked, as it was before.
    entry: EntryVersion
    reason: str


def events_of(change: RegisterChange) -> Iterator[RegisterEvent]:
    at = change.at.astimezone(UTC)
    for before, after in change.entries.values():
        if after and not (before and before.matches(after)):
            kind = _kind(change.action, change.befores.get(after.skill_id, before), after)
            yield RegisterEvent(change.sequence, at, kind, after, change.shared_reason)
        elif before and before.skill_id not in change.afters:
            yield RegisterEvent(change.sequence, at, EventKind.REVOKED, before, change.shared_reason)


def _kind(action: Action, before: EntryVersion | None, after: EntryVersion) -> EventKind:
    if not before:
        return EventKind.RESTORED if action == Action.UNDO else EventKind.ADMITTED
    if action in (Action.ROLLBACK, Action.UNDO):
        return EventKind.ROLLED_BACK
    if before.skill_id != after.skill_id:
        return EventKind.REPLACED
    if action != Action.EDIT:
        return EventKind.UPDATED
    return EventKind.EDITED if before.name == after.name else EventKind.RENAMED
