"""Syncing every folder and repository in the laptop's record, as the timer does each hour."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from skilldesk.errors import NotArriving
from skilldesk.home import Home
from skilldesk.laptop.state.environment import kept_proxies, without
from skilldesk.laptop.state.record import Destination, LaptopRecord
from skilldesk.laptop.state.record_file import read_record
from skilldesk.laptop.sync.destinations import adopt_projects, current_pins, is_served, own_folders
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.sweep import sweep
from skilldesk.network.origins import is_clear_text
from skilldesk.skills.limits import Limits


def resync(home: Home, limits: Limits, options: SyncOptions) -> dict[str, SyncReport]:
    """Return a report for each agent or folder. One's failure holds back no other's revocations."""
    adopt_projects(home)
    record = read_record(home)
    reports = {}
    agents_by_folder = {}
    if connection := record.connection:
        for agent, folders in connection.folders.items():
            destination = Destination(source=connection.source, folders=folders)
            agents_by_folder[destination.first_folder.resolve()] = agent
            reports[agent] = _sync(home, record, connection.source, destination, limits, options)
    for folder, destination in record.destinations.items():
        pins = current_pins(record, destination)
        if folder not in agents_by_folder and is_served(destination, pins):
            own = replace(options, pins=pins, only_revocations=destination.is_pinned)
            # A source that only a repository's file named must not come to count as named by a person.
            reports[str(folder)] = _sync(home, record, "", destination, limits, own)
    for folder, swept in sweep(home, dry_run=options.dry_run).items():
        name = agents_by_folder.get(folder, str(folder))
        reports.setdefault(name, swept).add_removals(swept)
    return reports


def _sync(
    home: Home, record: LaptopRecord, named: str, destination: Destination, limits: Limits, options: SyncOptions
) -> SyncReport:
    # A key or a reset is meant for one register, and must not open another team's folders to it.
    if not record.is_of_main_register(destination.source):
        options = replace(options, trust="", reset=False)
    # With no proxy and no TLS, whoever runs this network could pose as the server.
    proxies = [] if is_clear_text(destination.source) else kept_proxies(record.variables)
    try:
        return _retry_without(proxies, partial(sync, home, named, own_folders(destination), limits, options))
    except Exception as error:  # Nothing in one repository, which may be a stranger's, may stop the others.
        return SyncReport(destination.source, destination.is_pinned, failed=[str(error)])


def _retry_without(proxies: list[str], attempt: Callable[[], SyncReport]) -> SyncReport:
    """A laptop that was connected behind the office's proxy may now be at home."""
    try:
        return attempt()
    except NotArriving as error:
        # Only a failure to read the source has a cause. One to trust it would be the same on any network.
        if proxies and error.__cause__:
            with without(proxies), suppress(NotArriving):
                return attempt()
        raise
