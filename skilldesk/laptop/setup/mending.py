"""Keeping what `connect` wrote in step with an installation that has been upgraded or moved."""

import subprocess
from contextlib import suppress

from skilldesk.disk import NO_WINDOW
from skilldesk.home import Home
from skilldesk.installation import has_routing
from skilldesk.laptop.hook.launching import PROGRAM, lasting_program, stop_router
from skilldesk.laptop.setup.agent_settings import NOTHING, CannotEdit, with_ours
from skilldesk.laptop.setup.claude_code import band_folder, marketplace_files
from skilldesk.laptop.setup.timers import timer_for
from skilldesk.laptop.setup.written_files import outdated, outdated_band_files, outdated_settings, write_reversibly
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.record_file import read_record, save_connection

_START_SECONDS = 60


def is_this_installation(program: list[str]) -> bool:
    return program in (PROGRAM, lasting_program())


def mend(home: Home, *, is_timer: bool) -> bool:
    """Return whether anything had named an installation that is gone. What the user has taken out stays out."""
    connection = read_record(home).connection
    if not connection:
        return False
    # A connection that names no program was made with this form of it.
    is_new_program = not connection.program
    connection.program = connection.program or PROGRAM
    has_moved = not is_this_installation(connection.program) and not _runs(connection.program)
    if has_moved:
        connection.program = lasting_program()
    if has_moved or is_new_program:
        _mend_hooks(home, connection)
        # A scheduler that is told to drop a job kills it.
        if not is_timer:
            _mend_timer(home, connection)
        save_connection(home, connection)
    _mend_band(home, connection)
    return has_moved


def _runs(program: list[str]) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        ran = subprocess.run(
            [*program, "--version"], capture_output=True, timeout=_START_SECONDS, creationflags=NO_WINDOW
        )
        return ran.returncode == 0
    return False


def _mend_hooks(home: Home, connection: Connection) -> None:
    write_reversibly(home, connection, outdated(marketplace_files(home, connection)))
    for file in connection.hooks_files:
        with suppress(CannotEdit):
            if with_ours(file, NOTHING):
                write_reversibly(home, connection, outdated_settings(home, connection, file))


def _mend_timer(home: Home, connection: Connection) -> None:
    if connection.scheduler:
        timer = timer_for(connection, home)
        if timer.definition() and not timer.is_current():
            write_reversibly(home, connection, outdated(timer.files))
            timer.switch_on()


def _mend_band(home: Home, connection: Connection) -> None:
    """After an upgrade the band must match the router."""
    folder = band_folder(home, connection)
    if folder and folder.is_dir() and has_routing() and (files := outdated_band_files(home, connection)):
        write_reversibly(home, connection, files)
        stop_router(home)
