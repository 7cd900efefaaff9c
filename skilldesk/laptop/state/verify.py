"""Comparing what is on disk with what was approved."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.protocol.export_format import REGISTER_FILE, Register, read_register
from skilldesk.protocol.export_record import served_files, written_files
from skilldesk.protocol.signature import is_signed_by
from skilldesk.skills.hashes import UNKNOWN, Hashes, is_litter, is_users_own, on_disk

# Of a file's hash and mode. Windows has no execute bit, so there only the hash counts.
_COMPARED = slice(1 if sys.platform == "win32" else 2)


@dataclass(frozen=True)
class Difference:
    path: str
    # Litter is what Python and file managers leave behind. It is nobody's edit.
    # Nor are the user's own settings and packages.
    problem: Literal["added", "missing", "changed", "revoked", "litter", "own"]
    cause: str = ""

    @property
    def matters(self) -> bool:
        return self.problem not in ("litter", "own")


def differences(approved: Hashes, found: Hashes) -> list[Difference]:
    rows = []
    for path in sorted(approved | found):
        if path not in found:
            rows.append(Difference(path, "missing"))
        elif path not in approved:
            rows.append(_addition(path))
        elif approved[path][_COMPARED] != found[path][_COMPARED]:
            rows.append(Difference(path, "changed"))
    return rows


def _addition(path: str) -> Difference:
    if is_users_own(path):
        return Difference(path, "own")
    return Difference(path, "litter" if is_litter(path) else "added")


def matches(approved: Hashes, found: Hashes) -> bool:
    return not any(row.matters for row in differences(approved, found))


def verify(folder: Path) -> list[Difference]:
    """Return the differences in a folder that sync filled, or in an export."""
    if (folder / STATE_FILE).exists():
        installed = sorted(read_state(folder).installed.items())
        return [row for name, versions in installed for row in differences(versions[-1], on_disk(folder, name))]
    if not (folder / REGISTER_FILE).is_file():
        raise SkilldeskError(f"{folder} is neither an export nor a folder that `skilldesk sync` filled.")
    data = (folder / REGISTER_FILE).read_bytes()
    register = read_register(data, Register)
    # Clients install from the plugin and the zips too, which only the export's record lists.
    approved = written_files(folder)
    for entry in register.entries:
        approved |= {path: [file.sha256, file.mode] for path, file in entry.located()}
    if not is_signed_by(data, register.key):
        approved[REGISTER_FILE] = UNKNOWN
    # Whatever is in an export is served, so nothing there is anyone's own.
    rows = differences(approved, served_files(folder, approved))
    return [Difference(row.path, "added") if row.problem == "own" else row for row in rows]
