"""Which of the versions that were once served may still be kept, and which may not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property

from sqlalchemy import String, cast, select
from sqlmodel import Session, col

from skilldesk.protocol.revocations import slugs_by_digest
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
    # By name, whether each that it touched existed before, and after.
    collections: Mapping[str, tuple[bool, bool]]

    @property
    def stamp(self) -> str:
        return stamp_of(self.at, self.who)

    @property
    def shared_reason(self) -> str:
        return self.reason if self.shares_reason else ""

    @cached_property
    def befores(self) -> dict[int, EntryVersion]:
        """The entries as it found them, by skill."""
        return {before.skill_id: before for before, _ in self.entries.values() if before}

    @cached_property
    def afters(self) -> dict[int, EntryVersion]:
        """The entries as it left them, by skill."""
        return {after.skill_id: after for _, after in self.entries.values() if after}


@dataclass(frozen=True)
class EarlierVersion:
    version: EntryVersion
    replaced_at: datetime


@dataclass(frozen=True)
class PastVersions:
    # Those that an update replaced, and that a pin may still need.
    earlier: list[EarlierVersion]
    # By slug, the digests.
    withdrawn: dict[str, list[str]]
    # By digest, the stamp of each decision that withdrew it or brought it back.
    stamps: dict[str, list[str]]


_newest: dict[tuple[int, str], PastVersions] = {}


def register_changes(session: Session) -> dict[int, RegisterChange]:
    """Return them by sequence number, oldest first."""
    columns = select(*(getattr(Decision, item.name) for item in fields(RegisterChange)))
    rows = session.connection().execute(columns.where(col(Decision.changes_register)).order_by(col(Decision.sequence)))
    return {row.sequence: RegisterChange(*row) for row in rows}


def past_versions_now(session: Session) -> PastVersions:
    """The answer is kept until the register changes, since the app asks for every page and a server every second."""
    version = register_version(session)
    past = _newest.get(version)
    if past is None:
        past = past_versions(register_changes(session).values())
        _newest.clear()
        _newest[version] = past
    return past


def withdrawn_slugs(session: Session) -> dict[str, str]:
    """Return them by digest. It is quick where nothing was ever withdrawn."""
    withdrawing = select(col(Decision.sequence)).where(
        col(Decision.changes_register), cast(Decision.withdraws, String) != "[]"
    )
    if not session.connection().execute(withdrawing.limit(1)).first():
        return {}
    return slugs_by_digest(past_versions_now(session).withdrawn)


def past_versions(changes: Iterable[RegisterChange]) -> PastVersions:
    replay = _Replay()
    for change in changes:
        replay.apply(change)
    return replay.result()


class _Replay:
    """A skill that leaves takes its earlier versions with it, and only undoing that brings them back."""

    def __init__(self) -> None:
        # These two are by skill.
        self.current: dict[int, EntryVersion] = {}
        self.earlier: dict[int, list[EarlierVersion]] = defaultdict(list)
        # By the decision that took a skill out, and that skill.
        self.left_with: dict[tuple[int | None, int], list[EarlierVersion]] = {}
        self.ever_served: set[tuple[str, str]] = set()
        self.stamps: dict[str, list[str]] = {}

    def apply(self, change: RegisterChange) -> None:
        kept_before = self._kept_digests(change)
        for skill, before in change.befores.items():
            self.current.pop(skill, None)
            after = change.afters.get(skill)
            if not after:
                self.left_with[change.sequence, skill] = self.earlier.pop(skill, [])
            elif change.action not in (Action.UNDO, Action.ROLLBACK) and _identity(before) != _identity(after):
                self.earlier[skill].append(EarlierVersion(before, change.at))
        for skill, after in change.afters.items():
            kept = self.left_with.get((change.undoes, skill), self.earlier[skill])
            self.earlier[skill] = [past for past in kept if _identity(past.version) != _identity(after)]
            self.current[skill] = after
            self.ever_served.add(_identity(after))
        for digest in sorted(kept_before ^ self._kept_digests(change)):
            if digest in kept_before or digest in self.stamps:
                self.stamps.setdefault(digest, []).append(change.stamp)

    def _kept_digests(self, change: RegisterChange) -> set[str]:
        """Return those that may be kept now, of the skills that this change touches."""
        skills = change.befores | change.afters
        earlier = {past.version.digest for skill in skills for past in self.earlier[skill]}
        return earlier | {self.current[skill].digest for skill in skills if skill in self.current}

    def result(self) -> PastVersions:
        not_served = self.ever_served - set(map(_identity, self.current.values()))
        earlier = [past for own in self.earlier.values() for past in own if _identity(past.version) in not_served]
        # Bytes that were withdrawn under one name are kept under no other, unless a person has admitted them there.
        refused = {digest for _, digest in not_served - {_identity(past.version) for past in earlier}}
        refused -= {version.digest for version in self.current.values()}
        withdrawn: dict[str, list[str]] = {}
        for slug, digest in sorted(not_served):
            if digest in refused:
                withdrawn.setdefault(slug, []).append(digest)
        return PastVersions([past for past in earlier if past.version.digest not in refused], withdrawn, self.stamps)


def _identity(version: EntryVersion) -> tuple[str, str]:
    return version.slug, version.digest
