"""The commands connect, resync and disconnect."""

import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.hook import HomeFolder, home_at
from skilldesk.cli.output import Collections, Json, Yes, confirm, show, show_json, tell, working
from skilldesk.cli.sync import Trust, show_report
from skilldesk.errors import NotArriving, SkilldeskError, TokenRefused
from skilldesk.home import Home, default_home
from skilldesk.skills.text import one_line

if TYPE_CHECKING:
    from skilldesk.laptop.connect import SetUp, Wishes
    from skilldesk.laptop.connected import RoutedExample
    from skilldesk.laptop.connection import Connection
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
    """Set this laptop up: sync, the hook, the band and the hourly sync."""
    from skilldesk.laptop.connect import Wishes
    from skilldesk.laptop.connected import describe_example
    from skilldesk.laptop.sync import Choice
    from skilldesk.settings.load import load_settings
    from skilldesk.skills.collections import collection_name

    if everything and (collections or names):
        raise typer.BadParameter("Give either --all or what to choose.")
    home, settings = default_home(), load_settings()
    chosen = Choice(sorted(set(map(collection_name, collections or ()))), names or ())
    choice = chosen if everything or collections or names else None
    wishes = Wishes(source, agents or (), choice, trust=trust, reset=reset, band=band, timer=timer)
    set_up, example = _planned(home, settings.limits, wishes), None
    changes = [step.description for step in set_up.steps]
    tell(f"For {', '.join(set_up.connection.agents)}:" if changes else "This laptop is already connected.")
    for line in changes:
        tell(f"- {line}")
    if not dry_run:
        confirm("Go ahead?", [], yes or not changes)
        set_up.carry_out()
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


def _planned(home: Home, limits: "Limits", wishes: "Wishes") -> "SetUp":
    from skilldesk.laptop.connect import plan
    from skilldesk.laptop.connection import token_for
    from skilldesk.laptop.download import is_web, source_address

    source = source_address(wishes.source)
    try:
        return plan(home, limits, replace(wishes, token=token_for(home, source) if is_web(source) else ""))
    except NotArriving as error:
        if not isinstance(error.__cause__, TokenRefused) or not sys.stdin.isatty():
            raise
    token = typer.prompt(f"The token for {one_line(source)}", hide_input=True, err=True).strip()
    if not (token.isascii() and token.isprintable()):
        raise SkilldeskError("That holds a character that no token has. Copy it again.")
    return plan(home, limits, replace(wishes, token=token))


def _example(home: Home, connection: "Connection", options: "RouterSettings") -> "RoutedExample | None":
    from skilldesk.laptop.connected import routed_example
    from skilldesk.router.model import fetch_model

    with working() as progress:
        progress("Fetching the embedding model")
        try:
            fetch_model(options)
        except SkilldeskError as error:
            tell(str(error))
        progress("Indexing")
        return routed_example(home, connection, options)


def _connection(home: Home) -> "Connection":
    from skilldesk.laptop.connection import read_connection

    if not (connection := read_connection(home)):
        raise SkilldeskError("This laptop is not connected. Run `skilldesk connect SOURCE`.")
    return connection


@app.command()
def resync(folder: HomeFolder = None, trust: Trust = "", reset: Reset = False, as_json: Json = False) -> None:
    """Sync a connected laptop now, as its timer does every hour."""
    from skilldesk.laptop.connected import resync
    from skilldesk.settings.load import load_settings

    connection = _connection(home := home_at(folder))
    settings = load_settings(home.folder)
    with connection.as_connected():
        reports = resync(home, connection, settings.limits, trust=trust, reset=reset)
        if as_json:
            show_json({agent: asdict(report) for agent, report in reports.items()})
        for agent, report in {} if as_json else reports.items():
            if report.failed and not report.sequence:
                tell(f"{agent}: {report.failed[0]}")
            else:
                show(f"{agent}:")
                show_report(report, as_json=False)
        if any(report.installed or report.updated or report.removed for report in reports.values()):
            _example(home, connection, settings.router)
    is_blocked = any(report.in_the_way for report in reports.values())
    raise typer.Exit(1 if any(report.failed for report in reports.values()) else 3 if is_blocked else 0)


@app.command()
def disconnect(dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Undo `connect`, leaving your own files as they were."""
    from skilldesk.laptop.connected import undoing_steps
    from skilldesk.laptop.connection import read_connection

    changes = []
    if connection := read_connection(home := default_home()):
        with connection.as_connected():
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
