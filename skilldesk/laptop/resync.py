"""Serving every folder and repository in the laptop's record."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents import folders_of
from skilldesk.laptop.record import Destination, LaptopRecord
from skilldesk.laptop.record_file import changing, read_record
from skilldesk.laptop.sync import SyncOptions, sync
from skilldesk.laptop.synced_folder import SyncedFolder, SyncReport
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits


def destinations(record: LaptopRecord) -> Iterator[tuple[str, Destination]]:
    """Each connected agent's, by its name; then the others that are still on disk, by their folders."""
    others = dict(record.destinations)
    if connection := record.connection:
        for agent in connection.agents:
            folders = folders_of(agent)
            recorded = others.pop(folders[Kind.SKILL].resolve(), None)
            digests = recorded.digests if recorded else {}
            yield agent, Destination(source=connection.source, folders=folders, digests=digests)
    yield from ((str(folder), destination) for folder, destination in others.items() if destination.exists)


def resync(home: Home, limits: Limits, options: SyncOptions) -> dict[str, SyncReport]:
    """One's failure holds back no other's revocations. Pins never move unasked, so a repository gets only those."""
    record = read_record(home)
    agents = record.connection.agents if record.connection else []
    reports = {}
    for name, destination in destinations(record):
        own = replace(options, only_revocations=destination.is_pinned)
        # A key or a reset is meant for one register, and must not open another team's folders to it.
        if not _is_of_main_register(record, destination.source):
            own = replace(own, trust="", reset=False)
        # A source that only a repository's file named must not come to count as named by a person.
        named = destination.source if name in agents else ""
        try:
            reports[name] = sync(home, named, destination.folders, limits, own)
        except (SkilldeskError, OSError) as error:
            reports[name] = SyncReport(destination.source, failed=[str(error)])
    for name, swept in sweep(home, dry_run=options.dry_run).items():
        reports.setdefault(name, SyncReport()).add_removals(swept)
    return reports


def _is_of_main_register(record: LaptopRecord, source: str) -> bool:
    if not record.connection or source == record.connection.source:
        return True
    main, other = record.sources.get(record.connection.source), record.sources.get(source)
    return bool(main and other and main.key == other.key)


def sweep(home: Home, *, dry_run: bool = False) -> dict[str, SyncReport]:
    """Take all that is known to be revoked out of every recorded folder. It needs no source."""
    record = read_record(home)
    reports = {}
    for name, destination in destinations(record):
        reports[name] = report = SyncReport(destination.source)
        revoked = record.revoked_by(destination.source)
        for kind, folder in destination.folders.items():
            if revoked and folder.is_dir():
                _sweep_folder(folder, destination.digests.get(kind, {}), revoked, report, dry_run)
    return reports


def _sweep_folder(
    folder: Path, recorded: dict[str, str], revoked: dict[str, str], report: SyncReport, dry_run: bool
) -> None:
    """Its state is left as it was, so that its own next sync reports the removal and tells the server."""
    try:
        target = SyncedFolder(folder, report, dry_run=dry_run)
        with target.held():
            if not target.state.source:
                target.adopt(recorded)
            installed = target.state.installed
            target.state.installed = {name: installed[name] for name in installed if (folder / name).exists()}
            target.withdraw(revoked)
    except (SkilldeskError, OSError) as error:
        report.failed.append(f"Cannot look for what was revoked in {folder}: {error}")


def forget_destination(home: Home, folder: Path) -> None:
    """Its files stay, and no revocation reaches them. `folder` may be a repository's top."""
    folder = expanded(folder).resolve()
    with changing(home) as record:
        meant = [
            known
            for known, destination in record.destinations.items()
            if known == folder or (destination.is_pinned and known.is_relative_to(folder))
        ]
        if not meant:
            raise SkilldeskError(f"{folder} is not among the folders that this laptop syncs.")
        for known in meant:
            del record.destinations[known]


def note_timers_result(home: Home, problem: str) -> None:
    with suppress(OSError), changing(home) as record:
        if record.connection:
            record.connection.timer_problem = problem
