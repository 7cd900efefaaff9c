"""Gathering into the one record what format 0010 kept in a file each: the connection, token, keys and check-ins."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import AGENTS, folders_of
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.environment import as_connected
from skilldesk.laptop.state.pins import pinned_folder
from skilldesk.laptop.state.record import CheckIns, Destination, KnownSource, LaptopRecord
from skilldesk.laptop.state.verify import read_state
from skilldesk.skills.entry import Kind


def gathered(home: Home) -> LaptopRecord:
    record = LaptopRecord()
    _read_files(home, record)
    with as_connected(record.connection.variables if record.connection else {}):
        _find_folders(record)
    return record


def _read_files(home: Home, record: LaptopRecord) -> None:
    """One that is missing or damaged loses only itself."""
    for file in home.sources.glob("*/known.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            known = json.loads(file.read_bytes())
            record.sources[known["source"]] = KnownSource(key=known["key"], named=known["named"])
    with suppress(OSError, ValueError):
        record.connection = Connection.model_validate_json((home.folder / "connection.json").read_bytes())
    with suppress(OSError, ValueError):
        source, _, token = (home.folder / "token").read_text("utf-8").partition("\n")
        record.sources.setdefault(source, KnownSource(named=True)).token = token.strip()
    with suppress(OSError, ValueError, KeyError, TypeError):
        for source, ids in json.loads((home.folder / "check-ins.json").read_bytes())["servers"].items():
            record.sources.setdefault(source, KnownSource(named=True)).check_ins = CheckIns.model_validate(ids)


def _find_folders(record: LaptopRecord) -> None:
    """Nothing listed them, but each agent has its place, and those synced with a server have checked in."""
    reported = [folder for known in record.sources.values() for folder in known.check_ins.folders]
    places: list[dict[Kind, Path]] = [{Kind.SKILL: folder} for folder in reported]
    places += [folders_of(name) for name, agent in AGENTS.items() if agent.synced]
    for folders in places:
        with suppress(OSError, ValueError, SkilldeskError):
            first = folders[Kind.SKILL].resolve()
            state = read_state(first)
            if known := record.sources.get(state.source):
                repository = pinned_folder(first)
                record.destinations[first] = Destination(
                    source=state.source,
                    folders=repository.folders if repository else folders,
                    is_pinned=bool(repository),
                )
                synced_at = datetime.fromisoformat(state.synced_at).timestamp()
                known.last_good_sync = max(known.last_good_sync, synced_at)
