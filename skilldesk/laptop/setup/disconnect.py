"""Undoing `connect`, and leaving the user's own files as they were."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import folders_of
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.hook.launching import stop_router
from skilldesk.laptop.setup.connect import Step
from skilldesk.laptop.setup.timers import timer_for
from skilldesk.laptop.setup.written_files import band_folder, put_back, put_back_settings
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.record_file import changing
from skilldesk.laptop.sync.synced_folder import uninstall
from skilldesk.skills.entry import Kind
from skilldesk.text.display import counted


def disconnection_steps(home: Home, connection: Connection, tell: Callable[[str], None]) -> Iterator[Step]:
    """The record goes last, so that a disconnection that is cut short can be run again."""
    if connection.scheduler:
        timer = timer_for(connection.scheduler, home, connection.timer_name)
        yield Step(f"Stop the hourly sync in {connection.scheduler}.", timer.switch_off)
    others = dict(connection.written)
    for file in connection.hooks_files:
        if written := others.pop(file, None):
            yield Step(f"Take the hook out of {file}.", partial(put_back_settings, file, written))
    if others:
        places = dict.fromkeys(band_folder() if band_folder() in path.parents else path for path in others)
        yield Step(f"Remove {', '.join(map(str, places))}.", partial(put_back, others))
    for agent in connection.agents:
        for folder in folders_of(agent).values():
            if folder in connection.synced_before:
                tell(f"{folder} was synced before this laptop was connected, so it stays. Keep syncing it yourself.")
            elif (folder / STATE_FILE).exists():
                entries = counted(len(read_state(folder).installed), "synced entry", "synced entries")
                yield Step(f"Remove {entries} from {folder}.", partial(_uninstall, folder, tell))
    yield Step(f"Forget {connection.source} and any token for it.", partial(_forget, home, connection))


def _uninstall(folder: Path, tell: Callable[[str], None]) -> None:
    report = uninstall(folder)
    for row in report.set_aside:
        tell(f"{row.name} was edited here; that copy is in {row.path}.")
    if report.failed:
        raise SkilldeskError(report.failed[0])


def _forget(home: Home, connection: Connection) -> None:
    stop_router(home)
    if connection.has_band and band_folder() in connection.made_folders:
        # Claude Code writes its API's types there.
        shutil.rmtree(band_folder(), ignore_errors=True)
    with changing(home) as record:
        record.connection = None
        record.source(connection.source).token = ""
        for agent in connection.agents:
            folder = folders_of(agent)[Kind.SKILL]
            if folder not in connection.synced_before:
                record.destinations.pop(folder.resolve(), None)
    # What was revoked must stay so if this laptop is connected again.
    is_in_use = record.destinations or record.revoked_by(connection.source)
    if home.folder in connection.made_folders and not (is_in_use or home.database.exists() or home.settings.exists()):
        shutil.rmtree(home.folder, ignore_errors=True)
    for folder in sorted(connection.made_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
