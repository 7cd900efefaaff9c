"""What the laptops last said: who is current, and who holds an entry."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from enum import StrEnum

from sqlalchemy import String, cast
from sqlmodel import Session, col, select, update

from skilldesk.errors import SkilldeskError
from skilldesk.protocol.check_in import DIGEST_LENGTH
from skilldesk.registry.entries import picks_by_machine, register_version
from skilldesk.settings.load import FleetSettings
from skilldesk.store.database import Database
from skilldesk.store.tables import Decision, Entry, EntryVersion, now
from skilldesk.store.team_tables import Laptop
from skilldesk.text.display import counted

_MOST_NAMED = 5


class SyncStatus(StrEnum):
    """In the order that they are listed, the most pressing first."""

    QUIET = "quiet"
    BEHIND = "behind"
    CURRENT = "current"


class Possession(StrEnum):
    """What a laptop has of an entry, the most pressing first."""

    REVOKED = "revoked version"
    COMMITTED = "removal not committed"
    # Its folder was moved or deleted while it held the entry.
    UNKNOWN = "not seen"
    EARLIER = "earlier version"
    SERVED = "served version"
    GONE = "gone"


@dataclass(frozen=True)
class LaptopRow:
    id: str
    label: str
    status: SyncStatus
    last_sync: datetime
    sequence: int
    collections: list[str]
    entries: int


@dataclass(frozen=True)
class Holder(LaptopRow):
    holds: Possession
    digest: str
    picks: int


@dataclass(frozen=True)
class Spread:
    """Every laptop that holds one entry, or once did."""

    name: str
    # Empty once it has left the register.
    digest: str
    revoked_at: datetime | None
    holding: int
    gone: int
    picks: int
    laptops: list[Holder]

    def in_words(self, zone: tzinfo) -> str:
        if not self.laptops:
            return f"No laptop that checks in has had {self.name}."
        if not self.revoked_at:
            earlier = len(self._with(Possession.EARLIER))
            return (
                f"{self.name} is on {counted(self.holding, 'laptop')}, {earlier:,} with an earlier version, "
                f"and was picked {counted(self.picks, 'time')} there."
            )
        parts = [f"{self.name} is gone from {self.gone:,} of {len(self.laptops):,}"]
        holders = self._with(Possession.REVOKED)
        if late := [laptop for laptop in holders if laptop.last_sync <= self.revoked_at]:
            since = max(laptop.last_sync for laptop in late).astimezone(zone)
            verb = "has" if len(late) == 1 else "have"
            parts.append(f"{_named(late)} {verb} not synced since {since:%A %Y-%m-%d %H:%M}")
        if stuck := [laptop for laptop in holders if laptop.last_sync > self.revoked_at]:
            parts.append(f"it is still on {_named(stuck)} after a sync")
        if uncommitted := self._with(Possession.COMMITTED):
            parts.append(f"its removal is not committed yet on {_named(uncommitted)}")
        if vanished := self._with(Possession.UNKNOWN):
            parts.append(f"{_named(vanished)} held it in a folder that has since been moved or deleted")
        return "; ".join(parts) + "."

    def _with(self, possession: Possession) -> list[Holder]:
        return [laptop for laptop in self.laptops if laptop.holds == possession]


def _named(laptops: Sequence[LaptopRow]) -> str:
    labels = ", ".join(laptop.label for laptop in laptops[:_MOST_NAMED])
    others = laptops[_MOST_NAMED:]
    return f"{labels} and {len(others):,} more" if others else labels


def _laptops(session: Session, settings: FleetSettings) -> list[tuple[Laptop, LaptopRow]]:
    newest, _ = register_version(session)
    quiet_since = now() - timedelta(hours=settings.quiet_hours)
    laptops = []
    for laptop in session.exec(select(Laptop).order_by(col(Laptop.label), col(Laptop.id))):
        # One that is ahead saw a history that a restore has lost, and is no more current than one behind.
        status = SyncStatus.CURRENT if laptop.sequence == newest else SyncStatus.BEHIND
        if laptop.retired or laptop.seen < quiet_since:
            status = SyncStatus.QUIET
        row = LaptopRow(
            laptop.id, laptop.label, status, laptop.seen, laptop.sequence, laptop.collections, len(laptop.held)
        )
        laptops.append((laptop, row))
    return laptops


def list_laptops(db: Database, settings: FleetSettings) -> list[LaptopRow]:
    """Return those that are still synced, with those that need attention first."""
    with db.read() as session:
        rows = [row for laptop, row in _laptops(session, settings) if not laptop.retired]
    return sorted(rows, key=lambda row: list(SyncStatus).index(row.status))


def fleet_in_words(rows: Sequence[LaptopRow]) -> str:
    counts = Counter(row.status for row in rows)
    parts = [f"{counts[status]:,} {status}" for status in reversed(SyncStatus)]
    return f"{counted(len(rows), 'laptop')}: {', '.join(parts)}."


def forget_laptop(db: Database, label_or_id: str) -> int:
    """Return how many went. One that checks in again comes back."""
    is_meant = (col(Laptop.label) == label_or_id) | (col(Laptop.id) == label_or_id)
    # A folder that has vanished is still shown for what it held.
    is_shown = ~col(Laptop.retired) | (cast(Laptop.held, String) != "{}")
    retire = update(Laptop).where(is_meant, is_shown).values(retired=True, held={})
    with db.write() as session:
        count = session.exec(retire).rowcount if label_or_id.isprintable() else 0
    if not count:
        raise SkilldeskError(f"No laptop is called {label_or_id[:200]!r}. `skilldesk fleet` lists them.")
    return count


def served_versions(session: Session) -> list[tuple[EntryVersion, datetime]]:
    """Return every entry as each decision found or left it, with that decision's time, oldest first."""
    decisions = select(Decision.entries, Decision.at).where(col(Decision.changes_register))
    versions = []
    for changes, at in session.exec(decisions.order_by(col(Decision.sequence))):
        versions += [(before, at) for before, _ in changes.values() if before]
        versions += [(after, at) for _, after in changes.values() if after]
    return versions


def spread_of(db: Database, settings: FleetSettings, name: str) -> Spread:
    """Find an entry by any name or slug that it has had. It may have been revoked."""
    with db.read() as session:
        history = served_versions(session)
        laptops = _laptops(session, settings)
        picks = picks_by_machine(session)
        # A name that another skill took over has meant both, and whoever has the first must still be found.
        skills = {version.skill_id for version, _ in history if name in (version.name, version.slug)}
        served = session.exec(select(Entry).where(col(Entry.skill_id).in_(skills))).all()
    if not skills:
        raise SkilldeskError(f"{name[:200]!r} has never been in the register. `skilldesk log` shows what has.")
    history = [(version, at) for version, at in history if version.skill_id in skills]
    possessions = {}
    for version, _ in history:
        # A clone that was never synced by hand knows only slugs.
        for label in (version.name, version.slug):
            possessions[label, version.digest[:DIGEST_LENGTH]] = _possession(version, served)
    names = {version.name for version, _ in history}
    picked = {
        machine: sum(counts.get(name, 0) for counts in weeks.values() for name in names)
        for machine, weeks in picks.items()
    }
    holders = []
    for laptop, row in laptops:
        if found := _found_on(laptop, possessions):
            holds = min(found, key=list(Possession).index)
            holders.append(Holder(**vars(row), holds=holds, digest=found[holds], picks=picked.get(laptop.machine, 0)))
    holders.sort(key=lambda holder: list(Possession).index(holder.holds))
    gone = [holder.holds for holder in holders].count(Possession.GONE)
    entry = min(served, key=lambda entry: name not in (entry.name, entry.slug), default=None)
    last, changed_at = history[-1]
    return Spread(
        name=(entry or last).name,
        digest=entry.digest if entry else "",
        revoked_at=None if entry else changed_at,
        holding=len(holders) - gone,
        gone=gone,
        picks=sum(picked.values()),
        laptops=holders,
    )


def _possession(version: EntryVersion, served: Sequence[Entry]) -> Possession:
    for entry in served:
        if entry.skill_id == version.skill_id:
            return Possession.SERVED if entry.digest == version.digest else Possession.EARLIER
    return Possession.REVOKED


def _found_on(laptop: Laptop, possessions: Mapping[tuple[str, str], Possession]) -> dict[Possession, str]:
    """Return all that a laptop has of these names and digests, each with the digest."""
    found = {}
    for (name, digest), possession in possessions.items():
        is_held = laptop.held.get(name) == digest
        is_revoked = possession == Possession.REVOKED
        if laptop.retired:
            if is_held and is_revoked:
                found[Possession.UNKNOWN] = digest
        elif is_held:
            found[possession] = digest
        elif is_revoked and digest in laptop.committed:
            found[Possession.COMMITTED] = digest
        elif laptop.dropped.get(name) == digest:
            found[Possession.GONE] = ""
    return found
