"""Which exports this desk has made, and what each last held.

The home lists this machine's, so that a restore loses none. The database says how each stands, for every machine.
"""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.export.contents import Selection
from skilldesk.home import Home
from skilldesk.skills.files import sha256
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker

_LISTED = TypeAdapter(dict[Path, Selection])
_MARKER = "exports"


@dataclass(frozen=True)
class ExportStatus:
    folder: Path
    # Empty with SQLite, where there is only one.
    machine: str = ""
    selection: Selection = field(default_factory=Selection)
    # The digests of its entries; and of those that git has for it, committed or pushed.
    holds: list[str] = field(default_factory=list)
    git_holds: list[str] = field(default_factory=list)
    # Why it could not be brought up to date.
    problem: str = ""


@dataclass(frozen=True)
class _Statuses:
    exports: list[ExportStatus] = field(default_factory=list)


def this_machine(desk: Desk) -> str:
    return f"{socket.gethostname()}:{desk.home.folder}" if desk.db.is_postgres else ""


def exports_here(desk: Desk) -> dict[Path, Selection]:
    exports = _listed(desk.home)
    if folder := desk.settings.export.folder:
        exports[folder.resolve()] = Selection()
    return exports


def remember(home: Home, folder: Path, selection: Selection) -> None:
    with lock(home, "the list"):
        write_atomically(home.exports, _LISTED.dump_json(_listed(home) | {folder: selection}))


def forget(desk: Desk, folder: Path) -> None:
    """Its files stay. Another machine that still keeps it up to date reports it again."""
    if desk.settings.export.folder and folder == desk.settings.export.folder.resolve():
        raise SkilldeskError(f"{folder} is export.folder. Take that setting out first.")
    is_reported = any(status.folder == folder for status in statuses(desk))
    with lock(desk.home, "the list"):
        listed = _listed(desk.home)
        if not (listed.pop(folder, None) or is_reported):
            raise SkilldeskError(f"{folder} is not one of this desk's exports. `skilldesk export --list` shows them.")
        write_atomically(desk.home.exports, _LISTED.dump_json(listed))
    with desk.db.write() as session:
        others = [status for status in marker(session, _MARKER, _Statuses).exports if status.folder != folder]
        set_marker(session, _MARKER, _Statuses(others))


def statuses(desk: Desk) -> list[ExportStatus]:
    with desk.db.read() as session:
        return marker(session, _MARKER, _Statuses).exports


def report(desk: Desk, status: ExportStatus) -> None:
    with desk.db.write() as session:
        known = {(other.machine, other.folder): other for other in marker(session, _MARKER, _Statuses).exports}
        known[status.machine, status.folder] = status
        set_marker(session, _MARKER, _Statuses(list(known.values())))


def lock(home: Home, name: str) -> FileLock:
    return FileLock(home.export_locks / f"export-{sha256(os.fsencode(name))[:16]}")


def _listed(home: Home) -> dict[Path, Selection]:
    with suppress(FileNotFoundError, ValueError):
        return _LISTED.validate_json(home.exports.read_bytes())
    return {}
