"""Which of the versions that were once served may still be kept, and which may not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from skilldesk.store.tables import EntryChange, EntryVersion
from skilldesk.store.vocabulary import Action


@dataclass(frozen=True)
class RegisterChange:
    """What an export reads of a decision that changed the register."""

    sequence: int
    at: datetime
    who: str
    action: Action
    reason: str
    undoes: int | None
    entries: Mapping[str, EntryChange]


@dataclass(frozen=True)
class Succeeded:
    version: EntryVersion
    at: datetime


@dataclass(frozen=True)
class PastVersions:
    earlier: list[Succeeded]
    # By slug, the digests.
    withdrawn: dict[str, list[str]]


def past_versions(changes: Iterable[RegisterChange]) -> PastVersions:
    """A skill that leaves takes its earlier versions with it, and only undoing that brings them back."""
    current: dict[int, EntryVersion] = {}
    earlier: dict[int, list[Succeeded]] = defaultdict(list)
    left_with: dict[tuple[int | None, int], list[Succeeded]] = {}
    served: set[tuple[str, str]] = set()
    for change in changes:
        afters = {after.skill_id: after for _, after in change.entries.values() if after}
        for skill, before in {before.skill_id: before for before, _ in change.entries.values() if before}.items():
            current.pop(skill, None)
            if not (after := afters.get(skill)):
                left_with[change.sequence, skill] = earlier.pop(skill, [])
            elif change.action not in (Action.UNDO, Action.ROLLBACK) and _identity(before) != _identity(after):
                earlier[skill].append(Succeeded(before, change.at))
        for skill, after in afters.items():
            kept = left_with.get((change.undoes, skill), earlier[skill])
            earlier[skill] = [past for past in kept if _identity(past.version) != _identity(after)]
            current[skill] = after
            served.add(_identity(after))
    served -= {_identity(version) for version in current.values()}
    pasts = [past for own in earlier.values() for past in own if _identity(past.version) in served]
    # Bytes that were withdrawn under one name are kept under no other.
    refused = {digest for _, digest in served - {_identity(past.version) for past in pasts}}
    withdrawn = defaultdict(list)
    for slug, digest in sorted(served):
        if digest in refused:
            withdrawn[slug].append(digest)
    return PastVersions([past for past in pasts if past.version.digest not in refused], dict(withdrawn))


def _identity(version: EntryVersion) -> tuple[str, str]:
    return version.slug, version.digest
