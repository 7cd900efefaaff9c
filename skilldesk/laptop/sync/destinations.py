"""Which folders and repositories the hourly sync serves."""

import os
from contextlib import suppress
from pathlib import Path

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.state.pins import Pins, pinned_folder, pinned_repository
from skilldesk.laptop.state.record import Destination, LaptopRecord
from skilldesk.laptop.state.record_file import changing
from skilldesk.laptop.sync.download import source_address
from skilldesk.skills.entry import Kind


def adopt_projects(home: Home) -> None:
    """Make a destination of each clone or moved repository that has been seen, and that holds what it pins."""
    with suppress(OSError), changing(home) as record:
        for root in record.projects:
            with suppress(SkilldeskError, OSError):
                _adopt(record, root)


def _adopt(record: LaptopRecord, root: Path) -> None:
    """The repository may be a stranger's, so it is only ever served from a source that this laptop knows."""
    repository = pinned_repository(root)
    if not repository or not repository.holds_pinned_entries():
        return
    sources = [source for source in record.sources if _is_source_of(record, source, repository.pins)]
    if not sources:
        return
    latest = max(sources, key=lambda source: record.sources[source].last_good_sync)
    destination = Destination(source=latest, folders=repository.folders, is_pinned=True)
    if destination.first_folder not in record.forgotten:
        record.destinations.setdefault(destination.first_folder, destination)


def _is_source_of(record: LaptopRecord, source: str, pins: Pins) -> bool:
    """A teammate's pins may name the same register by another address."""
    if pins.key and pins.key == record.source(source).key:
        return True
    return source_address(pins.source) == source


def current_pins(record: LaptopRecord, destination: Destination) -> Pins | None:
    """Read its pins as any pull has left them, unless the path has gone to another repository or register."""
    with suppress(SkilldeskError, OSError):
        repository = destination.is_pinned and pinned_folder(destination.first_folder)
        if repository and _is_source_of(record, destination.source, repository.pins):
            return repository.pins.model_copy(update={"source": destination.source})
    return None


def own_folders(destination: Destination) -> dict[Kind, Path]:
    """Leave out a repository's folder that a pull has made into a link, since that may lead anywhere."""
    if not destination.is_pinned:
        return destination.folders
    return {kind: folder for kind, folder in destination.folders.items() if os.path.realpath(folder) == str(folder)}


def is_served(destination: Destination, pins: Pins | None) -> bool:
    """Whether it is still what was synced. Its path may since have been given a new purpose."""
    return bool(pins and own_folders(destination)) if destination.is_pinned else destination.exists


def forget_destination(home: Home, folder: Path) -> None:
    """Stop serving a folder, or a repository by its top. Its files stay."""
    folder = expanded(folder).resolve()
    with changing(home) as record:
        meant = [
            first
            for first, destination in record.destinations.items()
            if first == folder or (destination.is_pinned and first.is_relative_to(folder))
        ]
        if not meant:
            raise SkilldeskError(f"{folder} is not among the folders that this laptop syncs.")
        for first in meant:
            del record.destinations[first]
        record.forgotten = sorted({*record.forgotten, *meant})
