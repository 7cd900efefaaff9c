"""Comparing what is on disk with what was approved."""

import sys
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skilldesk.errors import SkilldeskError
from skilldesk.git.working_copy import tracked_files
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


def differences(approved: Hashes, found: Hashes, own: Container[str] = ()) -> list[Difference]:
    rows = []
    for path in sorted(approved | found):
        if path not in found:
            rows.append(Difference(path, "missing"))
        elif path not in approved:
            rows.append(_addition(path, own))
        elif approved[path][_COMPARED] != found[path][_COMPARED]:
            rows.append(Difference(path, "changed"))
    return rows


def own_files(folder: Path, found: Iterable[str], *, is_in_a_repository: bool = False) -> set[str]:
    """Return the settings and packages among one entry's paths. What is committed is everyone's, and not approved."""
    own = set(filter(is_users_own, found))
    if own and is_in_a_repository:
        own -= tracked_files(folder, min(own).partition("/")[0])
    return own


def _addition(path: str, own: Container[str]) -> Difference:
    if path in own:
        return Difference(path, "own")
    return Difference(path, "litter" if is_litter(path) else "added")


def matches(approved: Hashes, found: Hashes, own: Container[str]) -> bool:
    return not any(row.matters for row in differences(approved, found, own))


def verify(folder: Path) -> list[Difference]:
    """Return the differences in a folder that sync filled, or in an export."""
    if (folder / STATE_FILE).exists():
        rows = []
        for name, versions in sorted(read_state(folder).installed.items()):
            found = on_disk(folder, name)
            rows += differences(versions[-1], found, own_files(folder, found))
        return rows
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
    return differences(approved, served_files(folder, approved))
