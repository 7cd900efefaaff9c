"""Which exports this desk has made, and what each last held.

The home lists this machine's, so that a restore loses none. The database says how each stands, for every machine.
"""

import os
import secrets
import shlex
import socket
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.export.contents import Selection
from skilldesk.home import Home
from skilldesk.skills.collections import collection_name
from skilldesk.skills.files import sha256
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker

_LISTED = TypeAdapter(dict[Path, Selection])
_MARKER = "exports"


@dataclass(frozen=True)
class ExportStatus:
    folder: Path
    # The id of the home that keeps it; and its host's name, which may change.
    machine: str
    host: str = field(default_factory=socket.gethostname)
    selection: Selection = field(default_factory=Selection)
    # The digests of its entries; and of those that git has for it, committed or pushed.
    holds: list[str] = field(default_factory=list)
    git_holds: list[str] = field(default_factory=list)
    # Why it could not be brought up to date.
    problem: str = ""

    @property
    def command(self) -> str:
        """The command that writes it again, or that takes it over from another home."""
        return f"skilldesk export {shlex.quote(str(self.folder))} {self.selection}".strip()

    def is_same_place(self, other: "ExportStatus") -> bool:
        return self.folder == other.folder and (self.machine == other.machine or self.host == other.host)


@dataclass(frozen=True)
class _Statuses:
    exports: list[ExportStatus] = field(default_factory=list)


def this_machine(desk: Desk) -> str:
    if not desk.home.machine_id.exists():
        with lock(desk.home, "the list"):
            if not desk.home.machine_id.exists():
                write_atomically(desk.home.machine_id, secrets.token_hex(8).encode(), 0o600)
    return desk.home.machine_id.read_text("ascii")


def exports_here(desk: Desk) -> dict[Path, Selection]:
    exports = _listed(desk.home)
    if folder := configured_folder(desk):
        exports[folder] = Selection()
    return exports


def configured_folder(desk: Desk) -> Path | None:
    folder = desk.settings.export.folder
    return folder and folder.resolve()


def remember(home: Home, folder: Path, selection: Selection) -> None:
    with lock(home, "the list"):
        write_atomically(home.exports, _LISTED.dump_json(_listed(home) | {folder: selection}))


def forget(desk: Desk, folder: Path) -> None:
    """Stop keeping an export up to date. Its files stay. Another machine that still keeps it reports it again."""
    machines = {status.machine for status in statuses(desk) if status.folder == folder}
    if folder == configured_folder(desk) and machines <= {this_machine(desk)}:
        raise SkilldeskError(f"{folder} is export.folder. Take that setting out first.")
    with lock(desk.home, "the list"):
        listed = _listed(desk.home)
        if not (listed.pop(folder, None) or machines):
            raise SkilldeskError(f"{folder} is not one of this desk's exports. `skilldesk export --list` shows them.")
        write_atomically(desk.home.exports, _LISTED.dump_json(listed))
    with desk.db.write() as session:
        others = [status for status in marker(session, _MARKER, _Statuses).exports if status.folder != folder]
        set_marker(session, _MARKER, _Statuses(others))


def statuses(desk: Desk) -> list[ExportStatus]:
    with desk.db.read() as session:
        return marker(session, _MARKER, _Statuses).exports


def save_status(desk: Desk, status: ExportStatus) -> None:
    with desk.db.write() as session:
        others = [other for other in marker(session, _MARKER, _Statuses).exports if not other.is_same_place(status)]
        set_marker(session, _MARKER, _Statuses([*others, status]))


def lock(home: Home, name: str) -> FileLock:
    return FileLock(home.export_locks / f"export-{sha256(os.fsencode(name))[:16]}")


def _listed(home: Home) -> dict[Path, Selection]:
    with suppress(FileNotFoundError, ValueError):
        listed = _LISTED.validate_json(home.exports.read_bytes())
        # Format 0010 has collections as they were typed.
        return {
            folder: replace(selection, collections=sorted(map(collection_name, selection.collections)))
            for folder, selection in listed.items()
        }
    return {}
