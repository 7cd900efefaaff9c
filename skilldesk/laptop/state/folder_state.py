"""The file in each synced folder that says where its entries came from, and which of them sync installed."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.protocol.export_format import ExportedEntry
from skilldesk.skills.hashes import Hashes

NameOnDisk = Annotated[str, Field(pattern=r"^[a-z0-9-]+(\.md)?$")]


class SyncState(BaseModel):
    source: str = ""
    key: str = ""
    id: str = ""
    # The newest state of the register that this folder has seen.
    sequence: int = 0
    stamp: str = ""
    link: str = ""
    # What was chosen here, and what the export was limited to. With none of them, it holds everything.
    collections: list[str] = []
    chosen: list[str] = []
    selection: str = ""
    synced_at: str = ""
    # A hash of the folder's path at that time, by which a move is noticed.
    path_hash: str = ""
    # For each name, the versions that sync may have left there, the newest last.
    installed: dict[NameOnDisk, Annotated[list[Hashes], Field(min_length=1)]] = {}
    entries: dict[NameOnDisk, ExportedEntry] = {}


def read_state(folder: Path) -> SyncState:
    file = folder / STATE_FILE
    # In a stranger's repository it may be a link to a device that never ends.
    if not file.is_file():
        return SyncState()
    try:
        return SyncState.model_validate_json(file.read_bytes())
    except ValueError:
        raise SkilldeskError(f"{file} is damaged. Delete it, then sync again.") from None
