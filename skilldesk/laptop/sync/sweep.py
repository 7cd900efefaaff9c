"""Taking all that the laptop knows to be revoked out of every recorded folder. It needs no source."""

from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.state.record import Destination, LaptopRecord
from skilldesk.laptop.state.record_file import read_record
from skilldesk.laptop.sync.destinations import current_pins, is_served, own_folders
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.revoked_copies import revoked_copies
from skilldesk.laptop.sync.synced_folder import SyncedFolder
from skilldesk.skills.entry import Kind


def sweep(home: Home, *, dry_run: bool = False) -> dict[Path, SyncReport]:
    """Return a report for each destination in which something was found, by its first folder."""
    record = read_record(home)
    reports = {}
    for first, destination in record.destinations.items():
        report = SyncReport(destination.source, destination.is_pinned)
        for kind, folder in own_folders(destination).items():
            try:
                _sweep_folder(SyncedFolder(folder, report, dry_run=dry_run), kind, destination, record)
            except Exception as error:  # Nothing in one repository may stop the others.
                report.failed.append(f"Cannot look for what was revoked in {folder}: {error}")
        if report.removed or report.committed or report.failed:
            reports[first] = report
    return reports


def _sweep_folder(target: SyncedFolder, kind: Kind, destination: Destination, record: LaptopRecord) -> None:
    """The folder's state is not saved, so that its own next sync reports the removal and tells the server."""
    revoked = record.revoked_by(destination.source)
    if not revoked or not target.folder.is_dir():
        return
    pins = current_pins(record, destination)
    if not is_served(destination, pins) and not revoked_copies(target.folder, revoked):
        return
    with target.locked():
        state = target.state
        if pins:
            target.adopt(pins.digests_of(kind))
        elif destination.is_pinned:
            # With no pins, nothing says whose a name is. Only its bytes can tell.
            state.installed = {}
        elif not state.source:
            target.adopt(destination.digests.get(kind, {}))
        state.installed = {name: own for name, own in state.installed.items() if (target.folder / name).exists()}
        target.withdraw(revoked)
