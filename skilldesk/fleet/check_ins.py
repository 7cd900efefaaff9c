"""Keeping what laptops say. They are believed, but can harm nothing except their own rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import islice

from sqlalchemy import func
from sqlmodel import Session, select

from skilldesk.errors import NotAllowed, OverLimit
from skilldesk.fleet.holdings import Version, note_holdings
from skilldesk.protocol.check_in import CheckIn, Departure, label_parts, weeks_anywhere
from skilldesk.registry.people import is_removed
from skilldesk.skills.files import sha256
from skilldesk.store.database import Database
from skilldesk.store.queries import find_all
from skilldesk.store.tables import now
from skilldesk.store.team_tables import Holder, LaptopFolder, MachinePicks
from skilldesk.text.display import one_line, storable

# More than one check-in can name, so only a laptop that invents names ever loses any.
_MOST_NAMES = 50_000
_Weekly = Mapping[date, Mapping[str, int]]


def public_id(secret: str) -> str:
    return sha256(secret.encode())[:16]


@dataclass(frozen=True)
class Sender:
    """What the server knows of who sent a check-in."""

    # Empty unless they gave their own token.
    address: str = ""
    token_sha256: str = ""
    has_shared_token: bool = False


def take_check_in(db: Database, check_in: CheckIn, most_laptops: int, sender: Sender) -> bool:
    """Store it, and return True, unless it is no newer than the last."""
    machine = public_id(check_in.machine)
    with db.write() as session:
        folders = {row.id: row for row in find_all(session, LaptopFolder, machine=machine)}
        number = public_id(check_in.folder)
        folder = folders.get(number) or session.get(LaptopFolder, number)
        if folder and check_in.serial <= folder.serial:
            return False
        if not folder and session.exec(select(func.count()).select_from(LaptopFolder)).one() >= most_laptops:
            raise OverLimit(f"The fleet has reached fleet.most_laptops ({most_laptops:,}). Raise it on the server.")
        folder = folders[number] = folder or LaptopFolder(id=number)
        _check_owner(session, folders.values(), sender)
        before = _holdings_of(folders.values())
        _describe(folder, check_in)
        gone = set(map(public_id, check_in.gone))
        for row in folders.values():
            row.retired |= row.id in gone
            row.owner = sender.address
        folder.token_sha256 = sender.token_sha256
        folder.has_shared_token = sender.has_shared_token
        session.add(folder)
        if _holdings_of(folders.values()) != before:
            _note_holdings(session, folder, folders.values())
        if check_in.picks or check_in.uses or check_in.decider_usd:
            _keep_picks(session, folder, check_in)
    return True


def take_departure(db: Database, departure: Departure, sender: Sender) -> None:
    emptied = set(map(public_id, departure.folders))
    pinned = set(map(public_id, departure.pinned))
    with db.write() as session:
        folders = find_all(session, LaptopFolder, machine=public_id(departure.machine))
        for folder in folders:
            if folder.id in emptied | pinned and folder.owner in ("", sender.address):
                if folder.id in emptied:
                    _set_held(folder, {})
                folder.retired = True
                folder.seen = now()
                _note_holdings(session, folder, folders)


def _check_owner(session: Session, folders: Iterable[LaptopFolder], sender: Sender) -> None:
    """Nobody can speak for another's laptop, until it is given up or its owner has been removed."""
    for owner in {folder.owner for folder in folders if not folder.retired} - {"", sender.address}:
        if not is_removed(session, owner):
            raise NotAllowed(
                "This laptop has checked in with another person's token. Use that, or have the curator forget it."
            )


def _describe(folder: LaptopFolder, check_in: CheckIn) -> None:
    _set_held(folder, {storable(name): digest for name, digest in check_in.held.items()})
    folder.machine = public_id(check_in.machine)
    folder.serial = check_in.serial
    folder.sequence = check_in.sequence
    folder.label = one_line(storable(check_in.label))
    folder.agents = check_in.agents
    folder.client_version = check_in.client_version
    folder.seen = now()
    folder.retired = False
    folder.is_forgotten = False
    folder.collections = list(map(storable, check_in.collections))
    folder.committed = check_in.committed


def _set_held(folder: LaptopFolder, held: dict[str, str]) -> None:
    earlier = (item for item in (folder.dropped | folder.held).items() if item[0] not in held)
    folder.dropped = dict(islice(earlier, _MOST_NAMES))
    folder.held = held


def _holdings_of(folders: Iterable[LaptopFolder]) -> set[tuple[str, Version]]:
    """A folder that has vanished may still be somewhere on the machine, so it counts."""
    return {(folder.owner, version) for folder in folders for version in folder.held.items()}


def _note_holdings(session: Session, folder: LaptopFolder, folders: Iterable[LaptopFolder]) -> None:
    laptop = Holder(machine=folder.machine, owner=folder.owner, label=label_parts(folder.label)[0])
    note_holdings(session, laptop, {version for _, version in _holdings_of(folders)}, now())


def _keep_picks(session: Session, folder: LaptopFolder, check_in: CheckIn) -> None:
    row = session.get(MachinePicks, folder.machine) or MachinePicks(machine=folder.machine)
    had = folder.held.keys() | folder.dropped.keys()
    picks = {week: {name: counts[name] for name in counts.keys() & had} for week, counts in check_in.picks.items()}
    row.weeks = _highest(row.weeks, picks)
    row.uses = _highest(row.uses, check_in.uses)
    row.first_use = row.first_use or min(row.uses, default=None)
    row.decider_usd = check_in.decider_usd
    session.add(row)


def _highest(kept: _Weekly, reported: _Weekly) -> dict[date, dict[str, int]]:
    """Each of a machine's folders reports the same totals."""
    weeks = {}
    for week in weeks_anywhere():
        counts = dict(kept.get(week, {}))
        for name, times in sorted(reported.get(week, {}).items()):
            counts[storable(name)] = max(times, counts.get(name, 0))
        if counts:
            weeks[week] = dict(islice(counts.items(), _MOST_NAMES))
    return weeks
