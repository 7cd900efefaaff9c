"""Which of the versions that were once served may still be kept, and which may not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import String, cast, select
from sqlmodel import Session, col

from skilldesk.registry.entries import register_version, stamp_of
from skilldesk.store.tables import Decision, EntryChange, EntryVersion
from skilldesk.store.vocabulary import Action


@dataclass(frozen=True)
class RegisterChange:
    """What an export reads of a decision that changed the register."""

    sequence: int
    at: datetime
    who: str
    action: Action
    reason: str
    shares_reason: bool
    undoes: int | None
    entries: Mapping[str, EntryChange]

    @property
    def stamp(self) -> str:
        return stamp_of(self.at, self.who)

    @property
    def shared_reason(self) -> str:
        return self.reason if self.shares_reason else ""


@dataclass(frozen=True)
class Succeeded:
    version: EntryVersion
    at: datetime


@dataclass(frozen=True)
class PastVersions:
    earlier: list[Succeeded]
    # By slug, the digests.
    withdrawn: dict[str, list[str]]
    # By digest, the stamp of each decision that withdrew it or brought it back.
    turns: dict[str, list[str]]


_newest: dict[tuple[int, str], PastVersions] = {}


def register_changes(session: Session) -> dict[int, RegisterChange]:
    """By sequence number, oldest first."""
    columns = select(*(getattr(Decision, item.name) for item in fields(RegisterChange)))
    rows = session.connection().execute(columns.where(col(Decision.changes_register)).order_by(col(Decision.sequence)))
    return {row.sequence: RegisterChange(*row) for row in rows}


def past_versions_now(session: Session) -> PastVersions:
    """Kept until the register changes, since the app asks for every page and a server every second."""
    version = register_version(session)
    if (past := _newest.get(version)) is None:
        past = past_versions(register_changes(session).values())
        _newest.clear()
        _newest[version] = past
    return past


def withdrawn_slugs(session: Session) -> dict[str, str]:
    """By digest. It is quick where nothing was ever withdrawn."""
    withdrawing = select(col(Decision.sequence)).where(
        col(Decision.changes_register), cast(Decision.withdraws, String) != "[]"
    )
    if not session.connection().execute(withdrawing.limit(1)).first():
        return {}
    return {digest: slug for slug, digests in past_versions_now(session).withdrawn.items() for digest in digests}


def past_versions(changes: Iterable[RegisterChange]) -> PastVersions:
    """A skill that leaves takes its earlier versions with it, and only undoing that brings them back."""
    current: dict[int, EntryVersion] = {}
    earlier: dict[int, list[Succeeded]] = defaultdict(list)
    left_with: dict[tuple[int | None, int], list[Succeeded]] = {}
    served: set[tuple[str, str]] = set()
    turns: dict[str, list[str]] = {}

    def kept_digests(skills: set[int]) -> set[str]:
        pasts = {past.version.digest for skill in skills for past in earlier[skill]}
        return pasts | {current[skill].digest for skill in skills if skill in current}

    for change in changes:
        befores = {before.skill_id: before for before, _ in change.entries.values() if before}
        afters = {after.skill_id: after for _, after in change.entries.values() if after}
        touched = befores.keys() | afters.keys()
        kept_before = kept_digests(touched)
        for skill, before in befores.items():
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
        for digest in sorted(kept_before ^ kept_digests(touched)):
            if digest in kept_before or digest in turns:
                turns.setdefault(digest, []).append(change.stamp)
    served -= {_identity(version) for version in current.values()}
    pasts = [past for own in earlier.values() for past in own if _identity(past.version) in served]
    # Bytes that were withdrawn under one name are kept under no other, unless a person has admitted them there.
    refused = {digest for _, digest in served - {_identity(past.version) for past in pasts}}
    refused -= {version.digest for version in current.values()}
    withdrawn = defaultdict(list)
    for slug, digest in sorted(served):
        if digest in refused:
            withdrawn[slug].append(digest)
    return PastVersions([past for past in pasts if past.version.digest not in refused], dict(withdrawn), turns)


def _identity(version: EntryVersion) -> tuple[str, str]:
    return version.slug, version.digest
