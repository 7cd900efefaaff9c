"""Comparing what is on disk with what was approved."""

import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from skilldesk.errors import SkilldeskError
from skilldesk.skills.export_format import REGISTER_FILE, ExportedEntry, read_register

STATE_FILE = ".skilldesk-sync.json"
# What the last export wrote and from what, so that nothing else is ever deleted.
RECORD_FILE = ".skilldesk-export.json"
# Each file's path from the folder that holds the entry, with its hash and mode.
Hashes = dict[str, list[str]]


def hash_and_mode(content_hash: str, executable: int) -> list[str]:
    return [content_hash, "755" if executable else "644"]


class ExportRecord(BaseModel):
    made_from: list[JsonValue] | None = None
    files: Hashes = {}


class SyncState(BaseModel):
    version: int = 1
    id: str
    sequence: int
    # For each name, the versions that sync may have left there, the newest last.
    installed: dict[Annotated[str, Field(pattern=r"^[^./][^/]*$")], list[Hashes]]


@dataclass(frozen=True)
class Difference:
    path: str
    problem: Literal["added", "missing", "changed"]


def read_record(folder: Path) -> ExportRecord:
    try:
        return ExportRecord.model_validate_json((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError):
        return ExportRecord()


def expected(entry: ExportedEntry) -> Hashes:
    return {path.partition("/")[2]: [file.sha256, file.mode] for path, file in entry.located()}


def on_disk(folder: Path, name: str) -> Hashes:
    """Links are never followed; they, and anything else but a readable regular file, match no hash."""
    found, pending = {}, [name] if os.path.lexists(folder / name) else []
    while pending:
        path = pending.pop()
        found[path] = ["", ""]
        with suppress(PermissionError):
            mode = (folder / path).lstat().st_mode
            if stat.S_ISDIR(mode):
                pending += [f"{path}/{child.name}" for child in (folder / path).iterdir()]
                del found[path]
            elif stat.S_ISREG(mode):
                with (folder / path).open("rb") as file:
                    found[path] = hash_and_mode(hashlib.file_digest(file, "sha256").hexdigest(), mode & stat.S_IXUSR)
    return found


def differences(approved: Hashes, found: Hashes) -> list[Difference]:
    return [
        Difference(
            path=path, problem="added" if path not in approved else "missing" if path not in found else "changed"
        )
        for path in sorted(approved.keys() | found.keys())
        if approved.get(path) != found.get(path)
    ]


def read_state(folder: Path) -> SyncState:
    try:
        return SyncState.model_validate_json((folder / STATE_FILE).read_bytes())
    except FileNotFoundError:
        return SyncState(id="", sequence=0, installed={})
    except ValueError:
        raise SkilldeskError(
            f"{folder / STATE_FILE} is damaged. Delete it and the skills that sync installed, then sync again."
        ) from None


def verify(folder: Path) -> list[Difference]:
    """The differences in a folder that sync filled, or in an export."""
    if (folder / STATE_FILE).exists():
        installed = read_state(folder).installed
        return [
            d for name, versions in sorted(installed.items()) for d in differences(versions[-1], on_disk(folder, name))
        ]
    if not (folder / REGISTER_FILE).is_file():
        raise SkilldeskError(f"{folder} is neither an export nor a folder that `skilldesk sync` filled.")
    entries = read_register((folder / REGISTER_FILE).read_bytes()).entries
    approved = {path: [file.sha256, file.mode] for entry in entries for path, file in entry.located()}
    # Clients install from the plugin and the zips, which register.json does not list.
    approved = read_record(folder).files | approved
    tops = {"skills", "agents", "tools", "docs", *(path.partition("/")[0] for path in approved)} - {"", ".", ".."}
    found = {path: value for name in tops for path, value in on_disk(folder, name).items()}
    return differences(approved, found)
