"""The upgrade of a home of format 0010, which kept the connection, token, keys and check-ins in a file each."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import SYNCED_AGENTS, folders_in, root_for
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.environment import kept_environment
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.pins import pinned_folder
from skilldesk.laptop.state.record import CheckIns, Destination, KnownSource, LaptopRecord
from skilldesk.skills.entry import Kind

# A file that is missing or damaged loses only itself.
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, SkilldeskError)


def upgraded_record(home: Home) -> LaptopRecord:
    record = LaptopRecord()
    for file in home.sources.glob("*/known.json"):
        with suppress(*_UNREADABLE):
            known = json.loads(file.read_bytes())
            record.sources[known["source"]] = KnownSource.model_validate(known)
    with suppress(*_UNREADABLE):
        record.connection = Connection.model_validate_json((home.folder / "connection.json").read_bytes())
    with suppress(*_UNREADABLE):
        source, _, token = (home.folder / "token").read_text("utf-8").partition("\n")
        record.sources.setdefault(source, KnownSource(named=True)).token = token.strip()
    with suppress(*_UNREADABLE):
        for source, ids in json.loads((home.folder / "check-ins.json").read_bytes())["servers"].items():
            record.sources.setdefault(source, KnownSource(named=True)).check_ins = CheckIns.model_validate(ids)
    # Nothing listed the synced folders, but those synced with a server have checked in, and each agent has its own.
    places = [{Kind.SKILL: folder} for known in record.sources.values() for folder in known.check_ins.folders]
    with kept_environment(record.variables):
        places += [folders_in(root_for(agent), agent) for agent in SYNCED_AGENTS]
    for folders in places:
        with suppress(*_UNREADABLE):
            _add_destination(record, folders)
    return record


def _add_destination(record: LaptopRecord, folders: dict[Kind, Path]) -> None:
    first = folders[Kind.SKILL].resolve()
    state = read_state(first)
    if known := record.sources.get(state.source):
        repository = pinned_folder(first)
        record.destinations[first] = Destination(
            source=state.source,
            folders=repository.folders if repository else folders,
            is_pinned=bool(repository),
        )
        known.last_good_sync = max(known.last_good_sync, datetime.fromisoformat(state.synced_at).timestamp())
