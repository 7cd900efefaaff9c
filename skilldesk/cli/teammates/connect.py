"""The commands connect, resync and disconnect."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.output import Collections, Json, Yes, confirm, show, show_json, tell, working
from skilldesk.cli.teammates.hook import HomeFolder, home_at
from skilldesk.cli.teammates.sync import (
    DryRun,
    Everything,
    Names,
    Reset,
    Trust,
    change_lines,
    sweep_other_folders,
    tell_problems,
    typed_choice,
)
from skilldesk.errors import Removed, SkilldeskError, TokenRefused
from skilldesk.home import Home, default_home
from skilldesk.installation import has_routing
from skilldesk.laptop.agents.overridden import overridden_pins
from skilldesk.laptop.sync.report import FAILED, NEEDS_A_PERSON, SyncReport
from skilldesk.text.display import one_line

if TYPE_CHECKING:
    from skilldesk.laptop.setup.connect import ConnectPlan
    from skilldesk.laptop.setup.example import RoutedExample
    from skilldesk.laptop.state.connection import Connection
    from skilldesk.laptop.sync.run import SyncOptions
    from skilldesk.settings.routing import RouterSettings

app = typer.Typer()


@app.command()
def connect(
    source: Annotated[str, typer.Argument(help="The team's server, or an export's folder, URL or git URL.")],
    collections: Collections = None,
    names: Names = None,
    everything: Everything = False,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="NAME", help="Only this agent; repeatable.")
    ] = None,
    trust: Trust = "",
    hook: Annotated[
        bool | None, typer.Option("--hook/--no-hook", help="Routing notes, the band's too. It is remembered.")
    ] = None,
    band: Annotated[bool, typer.Option(help="The band above Claude Code's prompt box.")] = True,
    timer: Annotated[bool, typer.Option(help="The hourly sync.")] = True,
    dry_run: DryRun = False,
    reset: Reset = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Set up sync, the hook and the band on this laptop.

    It also installs the hourly sync.

    Agents that read one folder share one copy, though Cursor finds two beside Claude Code and Codex.
    CLAUDE_CONFIG_DIR, CODEX_HOME, COPILOT_HOME and GEMINI_CLI_HOME are honoured. A settings file that is read-only or
    has comments is left alone, and that agent gets no hooks.

    Notes and the band need the client's `routing` extra. They start a local router, which takes about 150 MB, or 700
    MB once it has read another language, and leaves after 30 idle minutes. On Windows the band stays off behind a
    proxy until NO_PROXY holds 127.0.0.1.

    Example: skilldesk connect https://skills.example.com
    """
    from skilldesk.laptop.setup.connect import ConnectOptions, ConnectPlan
    from skilldesk.laptop.setup.example import describe_example
    from skilldesk.laptop.sync.run import SyncOptions
    from skilldesk.settings.load import load_settings

    sync_options = SyncOptions(typed_choice(collections, names, everything), trust=trust, reset=reset)
    home = default_home()
    settings = load_settings()
    make_plan = partial(ConnectPlan, home, settings.limits, ConnectOptions(source, agents or (), band, timer, hook))
    plan = _plan_with_token(make_plan, sync_options, source)
    changes = [step.description for step in plan.steps]
    tell(f"For {', '.join(plan.connection.agents)}:" if changes else "This laptop is already connected.")
    for line in changes:
        tell(f"- {line}")
    example = None
    if not dry_run:
        confirm("Go ahead?", [], yes or not changes)
        plan.carry_out()
        tell_problems(*sweep_other_folders())
        example = _build_index_and_try_example(home, plan.connection, settings.router)
        for row in plan.set_aside:
            tell(row.in_words)
        _tell_overridden_pins(home)
    in_the_way = sorted({name for report in plan.syncs.values() for name in report.in_the_way})
    to_do = [f"Move your own {name} away, if you want the team's." for name in in_the_way]
    to_do += plan.obstacles + plan.left_to_do
    failed = list(dict.fromkeys(plan.failed + [line for report in plan.syncs.values() for line in report.failed]))
    for line in failed:
        tell(line)
    if as_json:
        planned = {"source": plan.connection.source, "agents": plan.syncs, "changes": changes, "dry_run": dry_run}
        show_json(planned | {"left_to_do": to_do, "failed": failed, "example": example})
    elif dry_run:
        for line in plan.obstacles:
            tell(line)
    else:
        show("Connected only in part." if failed or plan.obstacles else f"Connected to {plan.connection.source}.")
        for line in to_do:
            show(f"Left for you: {line}")
        show(describe_example(example))
    if failed or in_the_way or plan.obstacles:
        raise typer.Exit(FAILED if failed else NEEDS_A_PERSON)


def _tell_overridden_pins(home: Home) -> None:
    from skilldesk.laptop.state.pins import repository_root
    from skilldesk.laptop.state.record_file import read_record

    pinned = [folder for folder, destination in read_record(home).destinations.items() if destination.is_pinned]
    for root in dict.fromkeys(map(repository_root, [Path(), *pinned])):
        for line in overridden_pins(root):
            tell(line)


def _plan_with_token(
    make_plan: Callable[["SyncOptions"], "ConnectPlan"], options: "SyncOptions", source: str
) -> "ConnectPlan":
    """Make the plan, asking for the token if the server wants one and there is a terminal."""
    from skilldesk.laptop.sync.download import source_address
    from skilldesk.network.origins import is_clear_text

    try:
        return make_plan(options)
    except SkilldeskError as error:
        wants_a_token = isinstance(error, Removed) or isinstance(error.__cause__, TokenRefused)
        if not wants_a_token or not sys.stdin.isatty():
            raise
    source = source_address(source)
    if is_clear_text(source):
        tell("This address is http://, so others on the network can read the token.")
    token = typer.prompt(f"The token for {one_line(source)}", hide_input=True, err=True).strip()
    if not (token.isascii() and token.isprintable()):
        raise SkilldeskError("The token has an invalid character. Copy it again.")
    return make_plan(replace(options, token=token))


def _build_index_and_try_example(
    home: Home, connection: "Connection", options: "RouterSettings"
) -> "RoutedExample | None":
    if not has_routing():
        return None
    from skilldesk.laptop.setup.example import routed_example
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

    A cloned or moved repository with pins joins in once the hook, `doctor` or this has run in it. After skilldesk has
    moved, this mends the hooks and the timer.
    """
    from skilldesk.laptop.hook.laptop_status import note_project, read_status
    from skilldesk.laptop.setup.mending import mend
    from skilldesk.laptop.setup.timers import note_timers_problem, try_as_the_timer
    from skilldesk.laptop.state.environment import kept_environment
    from skilldesk.laptop.state.record_file import read_record
    from skilldesk.laptop.sync.destinations import forget_destination
    from skilldesk.laptop.sync.run import SyncOptions

    home = home_at(folder)
    if forget:
        forget_destination(home, forget)
        tell(f"{forget} is no longer synced. Its skills stay, and no revocation reaches them.")
        return
    record = read_record(home)
    if not (record.connection or record.destinations):
        raise SkilldeskError("This laptop is not connected. Run `skilldesk connect SOURCE`.")
    if not timer:
        note_project(home, read_status(home), Path())
    try:
        with kept_environment(record.variables, is_timer=timer):
            reports = _resync(home, record.connection, SyncOptions(trust=trust, reset=reset), as_json)
            if mend(home, is_timer=timer):
                tell(
                    "skilldesk has moved, and the hooks and the timer now run it from here. In Codex, trust them again."
                )
    except (SkilldeskError, OSError) as error:
        if timer:
            note_timers_problem(home, str(error))
        raise
    failure = next((line for report in reports for line in report.failed), "")
    connection = read_record(home).connection
    if timer:
        note_timers_problem(home, failure)
    elif not failure and connection and connection.timer_problem:
        # This shell may have what the timer lacks, so only the timer's own run can clear its error.
        problem = try_as_the_timer(connection, home)
        if problem:
            tell(f"The hourly sync still fails. {problem} `skilldesk connect` gives it this shell's settings.")
    raise typer.Exit(FAILED if failure else max((report.exit_code for report in reports), default=0))


def _resync(home: Home, connection: "Connection | None", options: "SyncOptions", as_json: bool) -> list[SyncReport]:
    from skilldesk.laptop.agents.claude_policy import managed_settings
    from skilldesk.laptop.hook.uses import drop_old_uses
    from skilldesk.laptop.setup import claude_code
    from skilldesk.laptop.sync.resync import resync
    from skilldesk.router import picks
    from skilldesk.settings.load import load_settings

    picks.drop_old(home.picks)
    drop_old_uses(home)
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
        if claude_code.has_changed(managed_settings(), home, connection):
            tell(f"{claude_code.CHANGED} Run `skilldesk connect {connection.source}` again.")
        if any(report.changes for report in reports.values()):
            _build_index_and_try_example(home, connection, settings.router)
    return list(reports.values())


@app.command()
def disconnect(dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Undo `connect`, leaving your own files as they were."""
    from skilldesk.laptop.setup.disconnect import disconnection_steps
    from skilldesk.laptop.state.environment import kept_environment
    from skilldesk.laptop.state.record_file import read_record

    home = default_home()
    record = read_record(home)
    with kept_environment(record.variables):
        steps = list(disconnection_steps(home, record.connection, tell)) if record.connection else []
        for step in steps:
            tell(f"- {step.description}")
        if steps and not dry_run:
            confirm("Go ahead?", [], yes)
            for step in steps:
                step.take()
    if as_json:
        show_json({"changes": [step.description for step in steps], "dry_run": dry_run})
    elif not dry_run:
        show("Disconnected." if steps else "This laptop was not connected.")
