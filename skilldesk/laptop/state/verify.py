"""Comparing what is on disk with what was approved."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.protocol.export_format import REGISTER_FILE, ExportedEntry, Register, read_register
from skilldesk.protocol.signature import is_signed_by
from skilldesk.skills.hashes import UNKNOWN, Hashes, is_litter, on_disk

# What the last export wrote and from what, so that nothing else is ever deleted.
RECORD_FILE = ".skilldesk-export.json"
NameOnDisk = Annotated[str, Field(pattern=r"^[a-z0-9-]+(\.md)?$")]


class ExportRecord(BaseModel):
    made_from: list[JsonValue] | None = None
    files: Hashes = {}


class SyncState(BaseModel):
    version: int = 1
    source: str = ""
    key: str = ""
    id: str = ""
    # The newest state of the register that this folder has seen.
    sequence: int = 0
    stamp: str = ""
    # What was chosen here, and what the export was limited to. With none of them, it holds everything.
    collections: list[str] = []
    chosen: list[str] = []
    selection: str = ""
    synced_at: str = ""
    # A hash of the folder's path at that time, by which a move is noticed.
    path_hash: str = ""
    # For each name, the versions that sync may have left there, the newest last.
    installed: dict[NameOnDisk, list[Hashes]] = {}
    entries: dict[NameOnDisk, ExportedEntry] = {}


@dataclass(frozen=True)
class Difference:
    path: str
    # Litter is what Python and file managers leave behind. It is nobody's edit.
    problem: Literal["added", "missing", "changed", "revoked", "litter"]


def read_record(folder: Path) -> ExportRecord:
    try:
        return ExportRecord.model_validate_json((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError):
        return ExportRecord()


def expected(entry: ExportedEntry) -> Hashes:
    return {path.partition("/")[2]: [file.sha256, file.mode] for path, file in entry.located()}


def served_from(export: Path, paths: Iterable[str]) -> Hashes:
    """All that is at these paths of an export or beside them, where a client would find it."""
    tops = {"skills", "agents", "tools", "docs", *(path.partition("/")[0] for path in paths)} - {"", ".", "..", ".git"}
    return {path: value for name in tops for path, value in on_disk(export, name).items()}


def differences(approved: Hashes, found: Hashes) -> list[Difference]:
    # Windows has no execute bit.
    compared = slice(1 if sys.platform == "win32" else 2)
    rows = [Difference(path, "litter" if is_litter(path) else "added") for path in found.keys() - approved.keys()]
    rows += [Difference(path, "missing") for path in approved.keys() - found.keys()]
    rows += [Difference(p, "changed") for p in approved if p in found and approved[p][compared] != found[p][compared]]
    return sorted(rows, key=lambda row: row.path)


def matches(approved: Hashes, found: Hashes) -> bool:
    return all(row.problem == "litter" for row in differences(approved, found))


def read_state(folder: Path) -> SyncState:
    # In a stranger's repository it may be a link to a device that never ends.
    if not (folder / STATE_FILE).is_file():
        return SyncState()
    try:
        return SyncState.model_validate_json((folder / STATE_FILE).read_bytes())
    except ValueError:
        raise SkilldeskError(f"{folder / STATE_FILE} is damaged. Delete it, then sync again.") from None


def verify(folder: Path) -> list[Difference]:
    """The differences in a folder that sync filled, or in an export."""
    if (folder / STATE_FILE).exists():
        installed = read_state(folder).installed
        return [
            d for name, versions in sorted(installed.items()) for d in differences(versions[-1], on_disk(folder, name))
        ]
    if not (folder / REGISTER_FILE).is_file():
        raise SkilldeskError(f"{folder} is neither an export nor a folder that `skilldesk sync` filled.")
    register = read_register(data := (folder / REGISTER_FILE).read_bytes(), Register)
    approved = {path: [file.sha256, file.mode] for entry in register.entries for path, file in entry.located()}
    # Clients install from the plugin and the zips, which register.json does not list.
    approved = read_record(folder).files | approved
    if register.key and not is_signed_by(data, register.key):
        approved[REGISTER_FILE] = UNKNOWN
    return differences(approved, served_from(folder, approved))
