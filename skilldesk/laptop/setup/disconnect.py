"""Undoing `connect`, and leaving the user's own files as they were."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.hook.launching import stop_router
from skilldesk.laptop.setup.agent_settings import OWN_MARKETPLACE
from skilldesk.laptop.setup.claude_code import band_folder, own_plugins
from skilldesk.laptop.setup.connect import Step
from skilldesk.laptop.setup.timers import timer_for
from skilldesk.laptop.setup.written_files import put_back, put_back_settings
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.record_file import changing
from skilldesk.laptop.sync.check_in import tell_departure
from skilldesk.laptop.sync.synced_folder import uninstall
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.laptop.sync.tokens import login_for
from skilldesk.skills.entry import Kind
from skilldesk.text.display import counted


def disconnection_steps(home: Home, connection: Connection, tell: Callable[[str], None]) -> Iterator[Step]:
    """The record goes last, so that a disconnection that is cut short can be run again."""
    if connection.scheduler:
        timer = timer_for(connection, home)
        yield Step(f"Stop the hourly sync in {connection.scheduler}.", timer.switch_off)
    others = dict(connection.written)
    for file in connection.hooks_files:
        if written := others.pop(file, None):
            yield Step(f"Take skilldesk out of {file}.", partial(put_back_settings, file, written))
    if own_plugins(home, connection):
        yield Step("Have Claude Code forget this laptop's plugins.", _forget_plugins)
    if others:
        wholes = (home.marketplace, band_folder(home, connection))
        places = dict.fromkeys(next((whole for whole in wholes if whole in path.parents), path) for path in others)
        yield Step(f"Remove {', '.join(map(str, places))}.", partial(put_back, others))
    for folders in connection.folders.values():
        for folder in folders.values():
            if folder in connection.synced_before:
                tell(f"{folder} was synced before this laptop was connected, so it stays. Keep syncing it yourself.")
            elif (folder / STATE_FILE).exists():
                entries = counted(len(read_state(folder).installed), "synced entry", "synced entries")
                yield Step(f"Remove {entries} from {folder}.", partial(_uninstall, folder, tell))
    yield Step(f"Forget {connection.source} and any token for it.", partial(_forget, home, connection))


def _forget_plugins() -> None:
    """Its settings no longer name them, but it keeps a list and a copy of its own."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if program := shutil.which("claude"):
            subprocess.run(
                [program, "plugin", "marketplace", "remove", OWN_MARKETPLACE], capture_output=True, timeout=60
            )


def _uninstall(folder: Path, tell: Callable[[str], None]) -> None:
    report = uninstall(folder)
    for row in report.set_aside:
        tell(row.in_words)
    if report.failed:
        raise SkilldeskError(report.failed[0])


def _forget(home: Home, connection: Connection) -> None:
    stop_router(home)
    synced = [folders[Kind.SKILL] for folders in connection.folders.values()]
    emptied = [folder.resolve() for folder in synced if folder not in connection.synced_before]
    tell_departure(home, TeamServer(connection.source, login_for(home, connection.source)), emptied)
    band = band_folder(home, connection)
    if band and band in connection.made_folders:
        # Claude Code writes its API's types there.
        shutil.rmtree(band, ignore_errors=True)
    with changing(home) as record:
        record.connection = None
        record.source(connection.source).token = ""
        record.source(connection.source).removal = ""
        for folder in emptied:
            record.destinations.pop(folder, None)
    # What was revoked must stay so if this laptop is connected again.
    is_in_use = (
        record.destinations or record.revoked_by(connection.source) or any(home.plugin_copy.glob(".*/set-aside"))
    )
    if home.folder in connection.made_folders and not (is_in_use or home.database.exists() or home.settings.exists()):
        shutil.rmtree(home.folder, ignore_errors=True)
    for folder in sorted(connection.made_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
