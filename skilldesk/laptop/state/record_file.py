"""Reading and changing the laptop's record."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.record import LaptopRecord
from skilldesk.laptop.state.upgrade import upgraded_record
from skilldesk.protocol.export_format import ExportedEntry


def read_record(home: Home) -> LaptopRecord:
    try:
        return LaptopRecord.model_validate_json(home.laptop.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return upgraded_record(home) if home.earlier_laptop_files() else LaptopRecord()
    except ValueError:
        raise SkilldeskError(f"{home.laptop} is damaged. Delete it, then run `skilldesk connect` again.") from None


@contextmanager
def changing(home: Home) -> Iterator[LaptopRecord]:
    """Read the record afresh under its lock and then store it, since the timer and a person may sync at once."""
    home.make_private()
    with FileLock(home.laptop_lock):
        record = read_record(home)
        stored = record.model_dump_json() if home.laptop.exists() else ""
        yield record
        if record.model_dump_json() != stored:
            # It holds tokens, a proxy's password and a copy of the agents' settings.
            write_atomically(home.laptop, record.model_dump_json().encode(), 0o600)
        for file in home.earlier_laptop_files():
            file.unlink()


def save_connection(home: Home, connection: Connection) -> None:
    with changing(home) as record:
        record.connection = connection


def add_project(home: Home, root: Path) -> None:
    """Have the hourly sync look at a repository with pins. A record that cannot be written stops nothing."""
    with suppress(OSError, SkilldeskError), changing(home) as record:
        if root not in record.projects:
            record.projects.append(root)


def synced_entries(record: LaptopRecord) -> list[ExportedEntry]:
    """Return each entry that a synced folder has, once."""
    entries: dict[str, ExportedEntry] = {}
    for destination in record.destinations.values():
        for folder in destination.folders.values():
            entries |= {name: entry for name, entry in read_state(folder).entries.items() if (folder / name).exists()}
    return [entries[name] for name in sorted(entries)]
