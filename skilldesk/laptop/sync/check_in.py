"""Telling the team's server what a synced folder holds. A sync never fails for want of it."""

import getpass
import platform
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.installation import client_version
from skilldesk.laptop.agents.locations import CLAUDE_CODE, SYNCED_AGENTS, root_for
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.hook.uses import read_uses
from skilldesk.laptop.state.folder_state import SyncState, read_state
from skilldesk.laptop.state.record import CheckIns, LaptopRecord
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.laptop.sync.identity import identity_for, reported_folder
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.protocol.check_in import DIGEST_LENGTH, MOST_GONE, CheckIn, Departure, monday_of, recent_weeks
from skilldesk.router import picks
from skilldesk.router.decider_cap import spent_by_week
from skilldesk.router.entry import Outcome
from skilldesk.settings.load import FleetSettings, load_settings
from skilldesk.skills.hashes import digest_from

# In characters. It leaves room for the place, within what a check-in allows.
_LONGEST_LABEL = 150


def machine_ids(home: Home) -> set[str]:
    return {known.check_ins.machine for known in read_record(home).sources.values()}


def own_label(settings: FleetSettings) -> str:
    if settings.label:
        return settings.label
    with suppress(KeyError, OSError):  # A container's user often has no name.
        return f"{getpass.getuser()}@{platform.node()}"
    return platform.node() or "unnamed"


def check_in(
    home: Home, server: TeamServer, folders: list[Path], report: SyncReport, last_path_hash: str, zone_name: str
) -> None:
    """`folders` are those of one sync, the skills' first. `last_path_hash` says where that was last synced."""
    settings = load_settings(home.folder).fleet
    if not settings.check_in:
        return
    zone = _zone(zone_name)
    try:
        states = list(map(read_state, folders))
        held = {name: digest[:DIGEST_LENGTH] for name, digest in _held(states)}
        with changing(home) as record:
            identity = identity_for(home, record, server.url)
            # The clock alone could go back, and a count alone would after the disk is restored.
            identity.serial = max(identity.serial + 1, time.time_ns() // 10**6)
            reported = reported_folder(identity, folders[0], last_path_hash)
            picked = {*reported.names, *held}
            reported.names = sorted(held)
        message = CheckIn(
            folder=reported.id,
            machine=identity.machine,
            serial=identity.serial,
            label=own_label(settings)[:_LONGEST_LABEL] + _place_in_words(home, folders[0], report),
            agents=_agents_reading(record, folders[0]),
            client_version=client_version(),
            sequence=min(state.sequence for state in states),
            collections=states[0].collections,
            held=held,
            committed=[digest[:DIGEST_LENGTH] for digest in report.committed_digests],
            picks=_by_week(_picks(home, picked), zone),
            uses=uses_by_week(home, states[0].key, zone),
            gone=list(_no_longer_synced(record, identity))[-MOST_GONE:],
            decider_usd=spent_by_week(home),
        )
        server.post("check-in", message)
    except (SkilldeskError, OSError, ValidationError) as error:
        report.notices.append(f"The server was not told of this sync: {error}")


def _held(states: Iterable[SyncState]) -> Iterator[tuple[str, str]]:
    """Yield each entry's name and digest. Of a clone that was never synced by hand, only the files are known."""
    for state in states:
        for name, versions in state.installed.items():
            if entry := state.entries.get(name):
                yield entry.name, entry.digest
            else:
                yield name.removesuffix(".md"), digest_from(versions[-1])


def _place_in_words(home: Home, folder: Path, report: SyncReport) -> str:
    if report.is_pinned:
        return " (a repository)"
    agents = {root_for(name).resolve(): name for name in SYNCED_AGENTS} | {home.plugin_copy.resolve(): CLAUDE_CODE}
    return f" ({agents[folder.parent]})" if folder.parent in agents else ""


def _no_longer_synced(record: LaptopRecord, identity: CheckIns) -> Iterator[str]:
    """A folder that has only lost its state may still hold what was revoked, and is synced on."""
    for folder, reported in identity.folders.items():
        destination = record.destinations.get(folder)
        if not ((folder / STATE_FILE).exists() or (destination and destination.exists)):
            yield reported.id


def _agents_reading(record: LaptopRecord, folder: Path) -> list[str]:
    roots = record.connection.roots if record.connection else {}
    return [agent for agent, root in roots.items() if root.resolve() == folder.parent]


def _zone(name: str) -> tzinfo:
    with suppress(ValueError, KeyError, OSError):
        return ZoneInfo(name)
    return UTC


def _by_week(events: Iterable[tuple[datetime, str]], zone: tzinfo) -> dict[date, dict[str, int]]:
    weeks = defaultdict[date, Counter[str]](Counter)
    for at, name in events:
        weeks[monday_of(at.astimezone(zone).date())][name] += 1
    return {week: dict(weeks[week]) for week in recent_weeks(datetime.now(zone).date()) if weeks[week]}


def _picks(home: Home, names: Collection[str]) -> Iterator[tuple[datetime, str]]:
    """Yield only these names, since the log also has skills that the user installed alone."""
    for pick in picks.read(home.picks):
        if pick.outcome == Outcome.RUN:
            yield from ((pick.at, name) for name in pick.names if name in names)


def uses_by_week(home: Home, key: str, zone: tzinfo = UTC) -> dict[date, dict[str, int]]:
    """Count the loads of the entries of the register that has this key."""
    return _by_week(((datetime.fromtimestamp(at, UTC), slug) for at, slug in read_uses(home, key)), zone)


def tell_departure(home: Home, server: TeamServer, emptied: Collection[Path], pinned: Collection[Path] = ()) -> None:
    """The server's row for this laptop would otherwise go on showing what those folders held."""
    identity = read_record(home).source(server.url).check_ins
    ids = [reported.id for folder, reported in identity.folders.items() if folder in emptied]
    pinned_ids = [reported.id for folder, reported in identity.folders.items() if folder in pinned]
    if (ids or pinned_ids) and load_settings(home.folder).fleet.check_in:
        with suppress(SkilldeskError):
            server.post("departure", Departure(machine=identity.machine, folders=ids, pinned=pinned_ids))
