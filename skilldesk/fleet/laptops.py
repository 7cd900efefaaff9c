"""What the laptops last said: who is current, and who holds an entry."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from enum import StrEnum

from sqlmodel import Session, col, select, update

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.locations import AGENTS
from skilldesk.protocol.check_in import DIGEST_LENGTH, label_parts
from skilldesk.registry.entries import picks_by_machine, register_version, served_versions
from skilldesk.settings.load import FleetSettings
from skilldesk.store.database import Database
from skilldesk.store.tables import Entry, EntryVersion, now
from skilldesk.store.team_tables import LaptopFolder, PersonalToken
from skilldesk.text.display import counted, first_few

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
    FORGOTTEN = "forgotten while holding it"
    EARLIER = "earlier version"
    SERVED = "served version"
    GONE = "gone"


@dataclass(frozen=True)
class LaptopRow:
    id: str
    label: str
    # Whose own token it uses, if any.
    owner: str
    has_ended_token: bool
    has_shared_token: bool
    agents: list[str]
    client_version: str
    status: SyncStatus
    last_sync: datetime
    sequence: int
    collections: list[str]
    entries: int

    @property
    def token_in_words(self) -> str:
        if self.has_ended_token:
            return f"{self.owner} (ended)"
        return "shared token" if self.has_shared_token else self.owner


@dataclass(frozen=True)
class HoldingLaptop(LaptopRow):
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
    laptops: list[HoldingLaptop]

    def in_words(self, zone: tzinfo) -> str:
        if not self.laptops:
            return f"No laptop that checks in has had {self.name}."
        if not self.revoked_at:
            earlier = len(self._with(Possession.EARLIER) + self._with(Possession.REVOKED))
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
        if forgotten := self._with(Possession.FORGOTTEN):
            parts.append(f"{_named(forgotten)} still held it when forgotten")
        return "; ".join(parts) + "."

    def _with(self, possession: Possession) -> list[HoldingLaptop]:
        return [laptop for laptop in self.laptops if laptop.holds == possession]


def _named(laptops: Sequence[LaptopRow]) -> str:
    return first_few([laptop.label for laptop in laptops], _MOST_NAMED)


def _laptops(session: Session, settings: FleetSettings) -> list[tuple[list[LaptopFolder], LaptopRow]]:
    """Return each machine's folders, and what they say of it."""
    newest, _ = register_version(session)
    quiet_since = now() - timedelta(hours=settings.quiet_hours)
    machines = defaultdict(list)
    for folder in session.exec(select(LaptopFolder).order_by(col(LaptopFolder.seen))):
        machines[folder.machine].append(folder)
    ended_tokens = set(session.exec(select(PersonalToken.sha256).where(col(PersonalToken.ended_at).is_not(None))))
    laptops = [(folders, _row(folders, newest, quiet_since, ended_tokens)) for folders in machines.values()]
    return sorted(laptops, key=lambda laptop: (laptop[1].label, laptop[1].id))


def _row(folders: list[LaptopFolder], newest: int, quiet_since: datetime, ended_tokens: set[str]) -> LaptopRow:
    synced = [folder for folder in folders if not folder.retired] or folders
    last = synced[-1]
    # One that is ahead saw a history that a restore has lost, and is no more current than one behind.
    status = SyncStatus.CURRENT if all(folder.sequence == newest for folder in synced) else SyncStatus.BEHIND
    if last.retired or last.seen < quiet_since:
        status = SyncStatus.QUIET
    # An earlier client names its agent only in its label.
    agents = {agent for folder in synced for agent in folder.agents or [label_parts(folder.label)[1]]}
    return LaptopRow(
        id=last.machine,
        label=label_parts(last.label)[0],
        owner=last.owner,
        has_ended_token=last.token_sha256 in ended_tokens,
        has_shared_token=last.has_shared_token,
        agents=sorted(agents & AGENTS.keys()),
        client_version=last.client_version,
        status=status,
        last_sync=last.seen,
        sequence=min(folder.sequence for folder in synced),
        collections=sorted({name for folder in synced for name in folder.collections}),
        entries=len({name for folder in synced for name in folder.held}),
    )


def warning_of_no_token(db: Database, settings: FleetSettings) -> str:
    """Warn of the laptops that the first token shuts out."""
    laptops = list_laptops(db, settings)
    count = len([one for one in laptops if not (one.owner or one.has_shared_token or one.has_ended_token)])
    if not count:
        return ""
    return (
        f"{counted(count, 'laptop')} synced without a token. Once anybody has a token, no revocation reaches such a "
        "laptop until its owner runs `SKILLDESK_TOKEN=THEIR_TOKEN skilldesk resync` there."
    )


def list_laptops(db: Database, settings: FleetSettings) -> list[LaptopRow]:
    """Return those that are still synced, with those that need attention first."""
    with db.read() as session:
        rows = [row for folders, row in _laptops(session, settings) if not all(folder.retired for folder in folders)]
    return sorted(rows, key=lambda row: list(SyncStatus).index(row.status))


def fleet_in_words(rows: Sequence[LaptopRow]) -> str:
    counts = Counter(row.status for row in rows)
    parts = [f"{counts[status]:,} {status}" for status in reversed(SyncStatus)]
    words = f"{counted(len(rows), 'laptop')}: {', '.join(parts)}."
    if sharing := [row for row in rows if row.has_shared_token]:
        words += f" Still on the shared token: {_named(sharing)}."
    if cut_off := [row for row in rows if row.has_ended_token]:
        words += f" Not emptied since their tokens were ended: {_named(cut_off)}."
    return words


def forget_laptop(db: Database, label_or_id: str) -> int:
    """Return how many went. One that checks in again comes back. What it held is kept, since it may hold it still."""
    machines = set()
    with db.write() as session:
        folders = session.exec(select(LaptopFolder).where(~col(LaptopFolder.is_forgotten))).all()
        for folder in folders:
            is_shown = not folder.retired or folder.held
            if is_shown and label_or_id in (folder.machine, folder.label, label_parts(folder.label)[0]):
                machines.add(folder.machine)
        is_meant = col(LaptopFolder.machine).in_(machines)
        session.exec(update(LaptopFolder).where(is_meant).values(retired=True, is_forgotten=True))
    if not machines:
        raise SkilldeskError(f"No laptop is called {label_or_id[:200]!r}. `skilldesk fleet` lists them.")
    return len(machines)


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
    for folders, row in laptops:
        if found := {key: value for folder in folders for key, value in _found_in(folder, possessions).items()}:
            holds = min(found, key=list(Possession).index)
            holders.append(HoldingLaptop(**vars(row), holds=holds, digest=found[holds], picks=picked.get(row.id, 0)))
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


def _found_in(folder: LaptopFolder, possessions: Mapping[tuple[str, str], Possession]) -> dict[Possession, str]:
    """Return all that a folder has of these names and digests, each with the digest."""
    found = {}
    for (name, digest), possession in possessions.items():
        is_held = folder.held.get(name) == digest
        is_revoked = possession == Possession.REVOKED
        if is_held and not folder.retired:
            found[possession] = digest
        elif is_held and is_revoked:
            found[Possession.FORGOTTEN if folder.is_forgotten else Possession.UNKNOWN] = digest
        elif is_revoked and digest in folder.committed and not folder.retired:
            found[Possession.COMMITTED] = digest
        elif not is_held and folder.dropped.get(name) == digest:
            found[Possession.GONE] = ""
    return found
