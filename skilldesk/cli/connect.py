"""The commands connect, resync and disconnect."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.hook import HomeFolder, home_at
from skilldesk.cli.output import Collections, Json, Yes, confirm, show, show_json, tell, working
from skilldesk.cli.sync import Trust, change_lines, sweep_other_folders, tell_problems
from skilldesk.errors import SkilldeskError, TokenRefused
from skilldesk.home import Home, default_home
from skilldesk.text.display import one_line

if TYPE_CHECKING:
    from skilldesk.laptop.setup.connect import ConnectOptions, SetUp
    from skilldesk.laptop.setup.connected import RoutedExample
    from skilldesk.laptop.state.connection import Connection
    from skilldesk.laptop.sync.run import SyncOptions
    from skilldesk.laptop.sync.synced_folder import SyncReport
    from skilldesk.settings.routing import RouterSettings
    from skilldesk.skills.limits import Limits

app = typer.Typer()
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]
Reset = Annotated[bool, typer.Option("--reset", help="Accept an older, forked or different register.")]


@app.command()
def connect(
    source: Annotated[str, typer.Argument(help="The team's server, or an export's folder, URL or git URL.")],
    collections: Collections = None,
    names: Annotated[list[str] | None, typer.Option("--name", help="This entry; repeatable.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every entry, whatever was chosen before.")] = False,
    agents: Annotated[list[str] | None, typer.Option("--agent", help="Only this agent; repeatable.")] = None,
    trust: Trust = "",
    band: Annotated[bool, typer.Option(help="The band above Claude Code's prompt box.")] = True,
    timer: Annotated[bool, typer.Option(help="The hourly sync.")] = True,
    dry_run: DryRun = False,
    reset: Reset = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Set up sync, the hook and the band on this laptop.

    It also installs the hourly sync.

    Example: skilldesk connect https://skills.example.com
    """
    from skilldesk.laptop.setup.connect import ConnectOptions
    from skilldesk.laptop.setup.connected import describe_example
    from skilldesk.laptop.sync.wanted import Choice
    from skilldesk.settings.load import load_settings
    from skilldesk.skills.collections import collection_name

    if everything and (collections or names):
        raise typer.BadParameter("Give either --all or what to choose.")
    home, settings = default_home(), load_settings()
    chosen = Choice(sorted(set(map(collection_name, collections or ()))), names or ())
    choice = chosen if everything or collections or names else None
    wishes = ConnectOptions(source, agents or (), choice, trust=trust, reset=reset, band=band, timer=timer)
    set_up, example = _planned(home, settings.limits, wishes), None
    changes = [step.description for step in set_up.steps]
    tell(f"For {', '.join(set_up.connection.agents)}:" if changes else "This laptop is already connected.")
    for line in changes:
        tell(f"- {line}")
    if not dry_run:
        confirm("Go ahead?", [], yes or not changes)
        set_up.carry_out()
        sweep_other_folders(home)
        example = _example(home, set_up.connection, settings.router)
    in_the_way = sorted({name for report in set_up.syncs.values() for name in report.in_the_way})
    failed = list(dict.fromkeys([*set_up.failed, *(line for own in set_up.syncs.values() for line in own.failed)]))
    to_do = [f"Move your own {name} away, if you want the team's." for name in in_the_way] + set_up.left_to_do
    for report in set_up.syncs.values():
        for row in [] if dry_run else report.set_aside:
            tell(f"{row.name} was edited here; that copy is in {row.path}.")
    for line in failed:
        tell(line)
    if as_json:
        done = {"source": set_up.connection.source, "agents": set_up.syncs, "changes": changes, "dry_run": dry_run}
        show_json(done | {"left_to_do": to_do, "failed": failed, "example": example})
    elif not dry_run:
        show("Connected only in part." if failed else f"Connected to {set_up.connection.source}.")
        for line in to_do:
            show(f"Left for you: {line}")
        show(describe_example(example))
    raise typer.Exit(1 if failed else 3 if in_the_way else 0)


def _planned(home: Home, limits: "Limits", wishes: "ConnectOptions") -> "SetUp":
    from skilldesk.laptop.setup.connect import plan
    from skilldesk.laptop.sync.download import source_address
    from skilldesk.network.origins import is_clear_text

    source = source_address(wishes.source)
    try:
        return plan(home, limits, wishes)
    except SkilldeskError as error:
        if not isinstance(error.__cause__, TokenRefused) or not sys.stdin.isatty():
            raise
    if is_clear_text(source):
        tell("This address is http://, so others on the network can read the token.")
    token = typer.prompt(f"The token for {one_line(source)}", hide_input=True, err=True).strip()
    if not (token.isascii() and token.isprintable()):
        raise SkilldeskError("That holds a character that no token has. Copy it again.")
    return plan(home, limits, replace(wishes, token=token))


def _example(home: Home, connection: "Connection", options: "RouterSettings") -> "RoutedExample | None":
    from skilldesk.laptop.setup.connected import routed_example
    from skilldesk.text.embedder import fetch_model

    with working() as progress:
        progress("Fetching the embedding model")
        try:
            fetch_model(options)
        except SkilldeskError as error:
            tell(str(error))
        progress("Indexing")
        try:
            return routed_example(home, connection, options)
        # The keyword index's library raises ValueError on a full disk.
        except (OSError, ValueError) as error:
            tell(f"The index could not be written ({error}). Free some disk space.")
    return None


@app.command()
def resync(
    folder: HomeFolder = None,
    trust: Trust = "",
    reset: Reset = False,
    forget: Annotated[Path | None, typer.Option(metavar="DIR", help="Stop syncing this folder or repository.")] = None,
    timer: Annotated[bool, typer.Option("--timer", hidden=True)] = False,
    as_json: Json = False,
) -> None:
    """Sync all that this laptop has synced before.

    The timer does this every hour.
    """
    from skilldesk.laptop.hook.laptop_status import note_project, read_heard
    from skilldesk.laptop.setup.timers import try_as_the_timer
    from skilldesk.laptop.state.environment import as_connected
    from skilldesk.laptop.state.record_file import read_record
    from skilldesk.laptop.sync.resync import forget_destination, note_timers_result
    from skilldesk.laptop.sync.run import SyncOptions

    home = home_at(folder)
    if forget:
        forget_destination(home, forget)
        return tell(f"{forget} is no longer synced. Its skills stay, and no revocation reaches them.")
    record = read_record(home)
    if not (record.connection or record.destinations):
        raise SkilldeskError("This laptop is not connected. Run `skilldesk connect SOURCE`.")
    if not timer:
        note_project(home, read_heard(home), Path())
    try:
        with as_connected(record.connection.variables if record.connection else {}, is_timer=timer):
            reports = _resync(home, record.connection, SyncOptions(trust=trust, reset=reset), as_json)
    except (SkilldeskError, OSError) as error:
        if timer:
            note_timers_result(home, str(error))
        raise
    if timer:
        note_timers_result(home, next((line for report in reports for line in report.failed), ""))
    codes = {report.exit_code for report in reports}
    # This shell may have what the timer lacks, so only the timer's own run can clear its error.
    retries = not timer and 1 not in codes and record.connection and record.connection.timer_problem
    if retries and (problem := try_as_the_timer(home)):
        tell(f"The hourly sync still fails. {problem} `skilldesk connect` gives it this shell's settings.")
    raise typer.Exit(1 if 1 in codes else max(codes, default=0))


def _resync(home: Home, connection: "Connection | None", options: "SyncOptions", as_json: bool) -> list["SyncReport"]:
    from skilldesk.laptop.setup.connected import renew_band
    from skilldesk.laptop.sync.resync import resync
    from skilldesk.settings.load import load_settings

    settings = load_settings(home.folder)
    reports = resync(home, settings.limits, options)
    if as_json:
        show_json(reports)
    else:
        for name, report in reports.items():
            if lines := list(change_lines(report)):
                show("\n".join([f"{name}:", *lines]))
        tell_problems(*reports.values())
    if connection:
        renew_band(home, connection)
        if any(report.installed or report.updated or report.removed for report in reports.values()):
            _example(home, connection, settings.router)
    return list(reports.values())


@app.command()
def disconnect(dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Undo `connect`, leaving your own files as they were."""
    from skilldesk.laptop.setup.connected import undoing_steps
    from skilldesk.laptop.state.environment import as_connected
    from skilldesk.laptop.state.record_file import read_record

    home = default_home()
    changes = []
    if connection := read_record(home).connection:
        with as_connected(connection.variables):
            steps = list(undoing_steps(home, connection, tell))
            for line in (changes := [step.description for step in steps]):
                tell(f"- {line}")
            confirm("Go ahead?", [], yes or dry_run)
            for step in [] if dry_run else steps:
                step.take()
    if as_json:
        show_json({"changes": changes, "dry_run": dry_run})
    elif not dry_run:
        show("Disconnected." if changes else "This laptop was not connected.")
