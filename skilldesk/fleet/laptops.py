"""What the laptops last said: who is current, and who holds an entry."""

from collections import Counter
from collections.abc import Sequence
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
    QUIET = "quiet"
    BEHIND = "behind"
    CURRENT = "current"


class Possession(StrEnum):
    """Most pressing first."""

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
            earlier = sum(laptop.holds == Possession.EARLIER for laptop in self.laptops)
            return (
                f"{self.name} is on {counted(self.holding, 'laptop')}, {earlier:,} with an earlier version, "
                f"and was picked {counted(self.picks, 'time')} there."
            )
        holders = [laptop for laptop in self.laptops if laptop.holds == Possession.REVOKED]
        late = [laptop for laptop in holders if laptop.last_sync <= self.revoked_at]
        parts = [f"{self.name} is gone from {self.gone:,} of {len(self.laptops):,}"]
        if late:
            since = max(laptop.last_sync for laptop in late).astimezone(zone)
            verb = "has" if len(late) == 1 else "have"
            parts.append(f"{_named(late)} {verb} not synced since {since:%A %Y-%m-%d %H:%M}")
        if stuck := [laptop for laptop in holders if laptop not in late]:
            parts.append(f"it is still on {_named(stuck)} after a sync")
        if uncommitted := [laptop for laptop in self.laptops if laptop.holds == Possession.COMMITTED]:
            parts.append(f"its removal is not committed yet on {_named(uncommitted)}")
        if vanished := [laptop for laptop in self.laptops if laptop.holds == Possession.UNKNOWN]:
            parts.append(f"{_named(vanished)} held it in a folder that has since been moved or deleted")
        return "; ".join(parts) + "."


def _named(laptops: Sequence[LaptopRow]) -> str:
    others = len(laptops) - _MOST_NAMED
    return ", ".join(laptop.label for laptop in laptops[:_MOST_NAMED]) + (f" and {others:,} more" if others > 0 else "")


def _laptops(session: Session, settings: FleetSettings) -> list[tuple[Laptop, LaptopRow]]:
    newest, quiet_since = register_version(session)[0], now() - timedelta(hours=settings.quiet_hours)

    def row(laptop: Laptop) -> LaptopRow:
        # One that is ahead saw a history that a restore has lost, and is no more current than one behind.
        status = SyncStatus.CURRENT if laptop.sequence == newest else SyncStatus.BEHIND
        status = SyncStatus.QUIET if laptop.retired or laptop.seen < quiet_since else status
        return LaptopRow(
            laptop.id, laptop.label, status, laptop.seen, laptop.sequence, laptop.collections, len(laptop.held)
        )

    synced = select(Laptop).order_by(col(Laptop.label), col(Laptop.id))
    return [(laptop, row(laptop)) for laptop in session.exec(synced)]


def list_laptops(db: Database, settings: FleetSettings) -> list[LaptopRow]:
    """Those that need attention first."""
    with db.read() as session:
        return sorted(
            (row for laptop, row in _laptops(session, settings) if not laptop.retired),
            key=lambda row: list(SyncStatus).index(row.status),
        )


def fleet_in_words(rows: Sequence[LaptopRow]) -> str:
    counts = Counter(row.status for row in rows)
    return f"{counted(len(rows), 'laptop')}: {', '.join(f'{counts[s]:,} {s}' for s in reversed(SyncStatus))}."


def forget_laptop(db: Database, label_or_id: str) -> int:
    """Returns how many went. One that checks in again comes back."""
    meant = (col(Laptop.label) == label_or_id) | (col(Laptop.id) == label_or_id)
    with db.write() as session:
        is_listed = ~col(Laptop.retired) | (cast(Laptop.held, String) != "{}")
        retire = update(Laptop).where(meant, is_listed).values(retired=True, held={})
        if label_or_id.isprintable() and (count := session.exec(retire).rowcount):
            return int(count)
    raise SkilldeskError(f"No laptop is called {label_or_id[:200]!r}. `skilldesk fleet` lists them.")


def served_versions(session: Session) -> list[tuple[EntryVersion, datetime]]:
    """Every entry as each decision found or left it, with that decision's time. Oldest first."""
    decisions = select(Decision.entries, Decision.at).where(col(Decision.changes_register))
    return [
        (version, at)
        for changes, at in session.exec(decisions.order_by(col(Decision.sequence)))
        for side in (0, 1)
        for change in changes.values()
        if (version := change[side])
    ]


def spread_of(db: Database, settings: FleetSettings, name: str) -> Spread:
    """By any name or slug that it has had. It may have been revoked."""
    with db.read() as session:
        ever, laptops, picks = served_versions(session), _laptops(session, settings), picks_by_machine(session)
        # A name that another skill took over has meant both, and whoever has the first must still be found.
        skills = {version.skill_id for version, _ in ever if name in (version.name, version.slug)}
        served = session.exec(select(Entry).where(col(Entry.skill_id).in_(skills))).all()
    if not (own := [(version, at) for version, at in ever if version.skill_id in skills]):
        raise SkilldeskError(f"{name[:200]!r} has never been in the register. `skilldesk log` shows what has.")
    states = {
        (version.name, version.digest[:DIGEST_LENGTH]): (
            Possession.REVOKED
            if not (entry := next((entry for entry in served if entry.skill_id == version.skill_id), None))
            else Possession.SERVED
            if entry.digest == version.digest
            else Possession.EARLIER
        )
        for version, _ in own
    }
    names = {known for known, _ in states}
    picked = {
        machine: sum(counts.get(known, 0) for counts in weeks.values() for known in names)
        for machine, weeks in picks.items()
    }
    holders, order = [], list(Possession).index
    for laptop, row in laptops:
        found = [(states[key], key[1]) for known in names if (key := (known, laptop.held.get(known, ""))) in states]
        if laptop.retired:
            found = [(Possession.UNKNOWN, digest) for holds, digest in found if holds == Possession.REVOKED]
            if not found:
                continue
        else:
            revoked = {digest for (_, digest), holds in states.items() if holds == Possession.REVOKED}
            found += [(Possession.COMMITTED, digest) for digest in laptop.committed if digest in revoked]
        if found or any((known, laptop.dropped.get(known)) in states for known in names):
            holds, digest = min(found, key=lambda item: order(item[0]), default=(Possession.GONE, ""))
            holders.append(Holder(**vars(row), holds=holds, digest=digest, picks=picked.get(laptop.machine, 0)))
    gone = sum(holder.holds == Possession.GONE for holder in holders)
    entry = next((entry for entry in served if name in (entry.name, entry.slug)), served[0] if served else None)
    last, changed_at = own[-1]
    return Spread(
        name=entry.name if entry else last.name,
        digest=entry.digest if entry else "",
        revoked_at=None if entry else changed_at,
        holding=len(holders) - gone,
        gone=gone,
        picks=sum(picked.values()),
        laptops=sorted(holders, key=lambda holder: order(holder.holds)),
    )
