"""A connected laptop: its band, an example of its routing, and undoing the connection."""

import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import folders_of
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.hook.launching import stop_router
from skilldesk.laptop.hook.request import Workplace
from skilldesk.laptop.setup import hook_install, timers
from skilldesk.laptop.setup.connect import SetUpStep, band_files, band_folder, differing, write_noting
from skilldesk.laptop.state.connection import Connection, Written
from skilldesk.laptop.state.record_file import changing
from skilldesk.laptop.state.verify import read_state
from skilldesk.laptop.sync.run import uninstall
from skilldesk.router.entry import Outcome
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.text.display import counted, one_line
from skilldesk.text.words import first_sentence

_TRIES = 5


@dataclass(frozen=True)
class RoutedExample:
    request: str
    outcome: Outcome
    picks: list[str]
    decided_by: str


def renew_band(home: Home, connection: Connection) -> None:
    """After an upgrade the band must match the router. One that the user has deleted stays so."""
    if connection.has_band and band_folder().is_dir() and (files := differing(band_files(home))):
        write_noting(home, connection, files)
        stop_router(home)


def routed_example(home: Home, connection: Connection, options: RouterSettings) -> RoutedExample | None:
    """Builds each agent's index too, so that no prompt waits for it. None when nothing is on offer."""
    # Imported here because disconnecting needs no ranking.
    from skilldesk.laptop.hook.routable import Offers

    offers, agents = Offers(home, replace(options, decider="local")), list(connection.hooks_files.values())
    offer, *_ = [offers.best(Workplace(str(home.folder), agent), math.inf) for agent in agents or connection.agents[:1]]
    entries = sorted(filter(offer.router.policy.suggests, offer.router.entries()), key=lambda entry: not entry.examples)
    example = None
    for entry in entries[:_TRIES]:
        request = entry.examples[0] if entry.examples else first_sentence(entry.description)
        result = offer.route(request).result
        example = RoutedExample(request, result.outcome, result.picks, result.decided_by)
        if result.outcome == Outcome.RUN:
            break
    return example


def describe_example(example: RoutedExample | None) -> str:
    if not example:
        return "There is nothing to route to yet."
    picks = one_line((" or " if example.outcome == "ask" else ", then ").join(example.picks)) or "nothing"
    return f"“{one_line(example.request)}” routes to {picks}, decided on this laptop by {example.decided_by}."


def undoing_steps(home: Home, connection: Connection, tell: Callable[[str], None]) -> Iterator[SetUpStep]:
    """The record goes last, so that a disconnection that is cut short can be run again."""
    if connection.scheduler:
        timer = timers.timer_for(connection.scheduler, home, connection.timer_name)
        yield SetUpStep(f"Stop the hourly sync in {timer.scheduler}.", timer.switch_off)
    for file in connection.hooks_files:
        if written := connection.written.get(file):
            yield SetUpStep(f"Take the hook out of {file}.", partial(_put_back_settings, file, written))
    others = {path: written for path, written in connection.written.items() if path not in connection.hooks_files}
    if others:
        places = dict.fromkeys(band_folder() if band_folder() in path.parents else path for path in others)
        yield SetUpStep(f"Remove {', '.join(map(str, places))}.", partial(_put_back, others))
    for folder in (folder for agent in connection.agents for folder in folders_of(agent).values()):
        if folder in connection.synced_before:
            tell(f"{folder} was synced before this laptop was connected, so it stays. Keep syncing it yourself.")
        elif (folder / STATE_FILE).exists():
            entries = counted(len(read_state(folder).installed), "synced entry", "synced entries")
            yield SetUpStep(f"Remove {entries} from {folder}.", partial(_uninstall, folder, tell))
    yield SetUpStep(f"Forget {connection.source} and any token for it.", partial(_forget, home, connection))


def _put_back_settings(file: Path, written: Written) -> None:
    if not file.exists():
        return
    if sha256(file.read_bytes()) == written.sha256:
        _put_back({file: written})
    else:
        hook_install.set_hook(file, "")


def _put_back(files: dict[Path, Written]) -> None:
    for path, written in files.items():
        if written.before is None:
            path.resolve().unlink(missing_ok=True)
        else:
            hook_install.rewrite(path, written.before)


def _uninstall(folder: Path, tell: Callable[[str], None]) -> None:
    report = uninstall(folder)
    for row in report.set_aside:
        tell(f"{row.name} was edited here; that copy is in {row.path}.")
    if report.failed:
        raise SkilldeskError(report.failed[0])


def _forget(home: Home, connection: Connection) -> None:
    stop_router(home)
    if connection.has_band and band_folder() in connection.made_folders:
        # Claude Code writes its API's types there.
        shutil.rmtree(band_folder(), ignore_errors=True)
    with changing(home) as record:
        record.connection = None
        for agent in connection.agents:
            if (folder := folders_of(agent)[Kind.SKILL]) not in connection.synced_before:
                record.destinations.pop(folder.resolve(), None)
        if known := record.sources.get(connection.source):
            known.token = ""
    # What was revoked must stay so if this laptop is connected again.
    is_in_use = record.destinations or record.revoked_by(connection.source)
    if home.folder in connection.made_folders and not (is_in_use or home.database.exists() or home.settings.exists()):
        shutil.rmtree(home.folder, ignore_errors=True)
    for folder in sorted(connection.made_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
