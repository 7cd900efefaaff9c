"""Telling the team's server what a synced folder holds. A sync never fails for want of it."""

import getpass
import platform
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import AGENTS
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.state.record import CheckIns, KnownSource, LaptopRecord, ReportedFolder
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.laptop.state.verify import read_state
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.protocol.check_in import DIGEST_LENGTH, CheckIn, monday_of, recent_weeks
from skilldesk.router import picks
from skilldesk.router.deciders.allowance import spent_by_week
from skilldesk.router.entry import Outcome
from skilldesk.settings.load import FleetSettings, load_settings


def machine_ids(home: Home) -> set[str]:
    return {known.check_ins.machine for known in read_record(home).sources.values()}


def own_label(settings: FleetSettings) -> str:
    if settings.label:
        return settings.label
    with suppress(KeyError, OSError):  # A container's user often has no name.
        return f"{getpass.getuser()}@{platform.node()}"
    return platform.node() or "unnamed"


def check_in(home: Home, server: TeamServer, folders: Collection[Path], *, is_pinned: bool) -> list[str]:
    """`folders` are those of one sync, the skills' first. Returns why the server was not told, if it was not."""
    if not (settings := load_settings(home.folder).fleet).check_in:
        return []
    try:
        server.post("check-in", _next_check_in(home, settings, server.url, list(folders), is_pinned))
    except (SkilldeskError, OSError) as error:
        return [f"The server was not told of this sync: {error}"]
    return []


def _next_check_in(home: Home, settings: FleetSettings, server: str, folders: list[Path], is_pinned: bool) -> CheckIn:
    states, folder = [read_state(folder) for folder in folders], folders[0].resolve()
    held = {entry.name: entry.digest[:DIGEST_LENGTH] for state in states for entry in state.entries.values()}
    with changing(home) as record:
        identity = record.sources.setdefault(server, KnownSource()).check_ins
        # The clock alone could go back, and a count alone would after the disk is restored.
        identity.serial = max(identity.serial + 1, time.time_ns() // 10**6)
        reported = identity.folders.setdefault(folder, ReportedFolder())
        told, reported.names = {*reported.names, *held}, sorted(held)
    agents = (name for name, agent in AGENTS.items() if folder.parent == agent.root.resolve())
    place = "a repository" if is_pinned else next(agents, "")
    return CheckIn(
        folder=reported.id,
        machine=identity.machine,
        serial=identity.serial,
        label=own_label(settings)[:150] + (f" ({place})" if place else ""),
        sequence=min(state.sequence for state in states),
        collections=states[0].collections,
        held=held,
        picks=_picks_by_week(home, told),
        gone=list(_no_longer_synced(record, identity))[-100:],
        decider_usd=spent_by_week(home),
    )


def _no_longer_synced(record: LaptopRecord, identity: CheckIns) -> Iterator[str]:
    """A folder that has only lost its state may still hold what was revoked, and is synced on."""
    for folder, reported in identity.folders.items():
        destination = record.destinations.get(folder)
        if not ((folder / STATE_FILE).exists() or (destination and destination.exists)):
            yield reported.id


def _picks_by_week(home: Home, names: Collection[str]) -> dict[date, dict[str, int]]:
    """Only of the register's entries: the log also names skills that the user installed alone."""
    weeks = defaultdict[date, Counter[str]](Counter)
    for pick in picks.read(home.picks):
        if pick.outcome == Outcome.RUN:
            weeks[monday_of(pick.at.date())].update(name for name in pick.names if name in names)
    return {week: dict(weeks[week]) for week in recent_weeks(datetime.now(UTC).date()) if weeks.get(week)}
