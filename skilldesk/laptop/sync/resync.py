"""Serving every folder and repository in the laptop's record."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from skilldesk.disk import expanded
from skilldesk.errors import NotArriving, SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import AGENTS, folders_of
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.environment import kept_proxies, without
from skilldesk.laptop.state.pins import Pins, pinned_folder, pinned_repository
from skilldesk.laptop.state.record import Destination, LaptopRecord
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.laptop.sync.download import source_address
from skilldesk.laptop.sync.revoked_copies import revoked_copies
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.synced_folder import SyncedFolder, SyncReport
from skilldesk.network.origins import is_clear_text
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits


def resync(home: Home, limits: Limits, options: SyncOptions) -> dict[str, SyncReport]:
    """By agent or folder. One's failure holds back no other's revocations."""
    with suppress(OSError), changing(home) as record:
        _adopt_projects(record)
    record = read_record(home)
    reports = {}
    for name, destination in _destinations(record).items():
        own = options
        # A key or a reset is meant for one register, and must not open another team's folders to it.
        if not record.is_of_main_register(destination.source):
            own = replace(own, trust="", reset=False)
        if destination.is_pinned:
            own = replace(own, pins=_pins_of(record, destination), only_revocations=True)
        # A source that only a repository's file named must not come to count as named by a person.
        named = destination.source if name in AGENTS else ""
        attempt = partial(sync, home, named, destination.folders, limits, own)
        try:
            reports[name] = _on_any_network(attempt, destination.source, record.connection)
        except (SkilldeskError, OSError) as error:
            reports[name] = SyncReport(destination.source, failed=[str(error)])
    names = {folder: agent for agent, folder in _agents_folders(record).items()}
    for folder, swept in sweep(home, dry_run=options.dry_run).items():
        reports.setdefault(names.get(folder, str(folder)), SyncReport(swept.source)).add_removals(swept)
    return reports


def _agents_folders(record: LaptopRecord) -> dict[str, Path]:
    agents = record.connection.agents if record.connection else []
    return {agent: folders_of(agent)[Kind.SKILL].resolve() for agent in agents}


def _destinations(record: LaptopRecord) -> dict[str, Destination]:
    """Each connected agent's, by its name; then the others that are still in use, by their folders."""
    found = {}
    if connection := record.connection:
        found = {agent: Destination(source=connection.source, folders=folders_of(agent)) for agent in connection.agents}
    connected = _agents_folders(record).values()
    for folder, destination in record.destinations.items():
        is_in_use = _pins_of(record, destination) if destination.is_pinned else destination.exists
        if is_in_use and folder not in connected:
            found[str(folder)] = destination
    return found


def _adopt_projects(record: LaptopRecord) -> None:
    """Serve each clone or moved repository that holds what it pins, but only ever from a source known here."""
    newest_first = sorted(record.sources, key=lambda source: -record.sources[source].last_good_sync)
    for root in record.projects:
        with suppress(SkilldeskError, OSError):
            repository = pinned_repository(root)
            if not repository:
                continue
            pins, folders = repository.pins, repository.folders
            first = next(iter(folders.values()))
            sources = [source for source in newest_first if _serves(record, source, pins)]
            has_skills = any((folders[kind] / name).exists() for kind in folders for name in pins.digests_of(kind))
            if sources and has_skills and first not in record.forgotten:
                record.destinations.setdefault(first, Destination(source=sources[0], folders=folders, is_pinned=True))


def _serves(record: LaptopRecord, source: str, pins: Pins) -> bool:
    """A teammate's pins may name the same register by another address."""
    known = record.sources.get(source)
    return bool(known and pins.key and known.key == pins.key) or source_address(pins.source) == source


def _pins_of(record: LaptopRecord, destination: Destination) -> Pins | None:
    """As they are now, after any pull; unless the path has gone to another repository or register."""
    with suppress(SkilldeskError, OSError):
        repository = pinned_folder(next(iter(destination.folders.values())))
        if repository and _serves(record, destination.source, repository.pins):
            return repository.pins.model_copy(update={"source": destination.source})
    return None


def _on_any_network(attempt: Callable[[], SyncReport], source: str, connection: Connection | None) -> SyncReport:
    """A laptop that was connected behind the office's proxy may now be at home."""
    try:
        return attempt()
    except NotArriving as error:
        proxies = kept_proxies(connection.variables) if connection else []
        # With no proxy and no TLS, whoever runs this network could pose as the server.
        if not (proxies and error.__cause__) or is_clear_text(source):
            raise
        with without(proxies), suppress(NotArriving):
            return attempt()
        raise


def sweep(home: Home, *, dry_run: bool = False) -> dict[Path, SyncReport]:
    """Take all that is known to be revoked out of every recorded folder. It needs no source."""
    record = read_record(home)
    reports = {}
    for first, destination in record.destinations.items():
        report = SyncReport(destination.source, is_pinned=destination.is_pinned)
        revoked = record.revoked_by(destination.source)
        for kind, folder in destination.folders.items():
            try:
                if revoked and folder.is_dir():
                    _sweep_folder(SyncedFolder(folder, report, dry_run=dry_run), kind, destination, record)
            except (SkilldeskError, OSError) as error:
                report.failed.append(f"Cannot look for what was revoked in {folder}: {error}")
        if report.removed or report.committed or report.failed:
            reports[first] = report
    return reports


def _sweep_folder(target: SyncedFolder, kind: Kind, destination: Destination, record: LaptopRecord) -> None:
    """Its state is left as it was, so that its own next sync reports the removal and tells the server."""
    revoked = record.revoked_by(destination.source)
    pins = _pins_of(record, destination) if destination.is_pinned else None
    is_in_use = pins if destination.is_pinned else destination.exists
    if not (is_in_use or revoked_copies(target.folder, revoked)):
        return
    with target.held():
        if pins:
            target.adopt(pins.digests_of(kind))
        elif destination.is_pinned:
            # With no pins, nothing says whose a name is. Only its bytes can tell.
            target.state.installed = {}
        elif not target.state.source:
            target.adopt(destination.digests.get(kind, {}))
        installed = target.state.installed
        target.state.installed = {name: installed[name] for name in installed if (target.folder / name).exists()}
        target.withdraw(revoked)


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
        record.forgotten = sorted({*record.forgotten, *meant})


def note_timers_result(home: Home, problem: str) -> None:
    with suppress(OSError), changing(home) as record:
        if record.connection:
            record.connection.timer_problem = problem
