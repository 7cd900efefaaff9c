"""The commands doctor, backup and restore."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import desk_or_blank, existing_desk, fetch_model, open_desk, publish
from skilldesk.cli.output import Json, Yes, confirm, show, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.home import default_home
from skilldesk.laptop.setup.health_check import Check
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.store.desk import Desk

app = typer.Typer()


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: Json = False) -> None:
    """Write a consistent copy of the database.

    It is safe while everything runs.
    """
    from skilldesk.health.backup import back_up

    file = back_up(existing_desk().db, file)
    if as_json:
        show_json({"file": str(file)})
    else:
        show(f"Backed up to {file}.")
    tell("It holds the key that signs exports, so keep it secret.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")], yes: Yes = False, as_json: Json = False
) -> None:
    """Bring a backup into an empty SQLite or PostgreSQL database."""
    from skilldesk.health.backup import exports_left_behind, restore

    desk = open_desk()
    counts = restore(desk, file)
    _withdraw_again(desk)
    if as_json:
        show_json(counts)
    else:
        show(f"Restored {counted(counts['decision'], 'decision')} and {counted(counts['candidate'], 'candidate')}.")
    tell("Repeat any other revocation made since the backup. Laptops that heard of one keep to it.")
    for command in exports_left_behind(desk):
        tell(f"Once this desk replaces the old one, have its export follow it: `{command}`.")
    fetch_model(desk)
    publish(desk)


def _withdraw_again(desk: "Desk") -> None:
    """Repeat the revocations and rollbacks that this machine knows to have come after the backup."""
    from skilldesk.health.backup import lost_withdrawals
    from skilldesk.registry import decide, people

    person = people.local_user()
    reason = "It was withdrawn after this backup was made"
    for lost in lost_withdrawals(desk):
        if lost.fallback:
            # If that version cannot be served again, nothing of the entry is.
            with suppress(SkilldeskError):
                decide.roll_back(desk, person, lost.name, lost.digest, lost.fallback, reason)
                tell(f"Rolled {lost.name} back again, as it was after the backup.")
                continue
        decide.revoke(desk, person, {lost.name: lost.digest}, reason)
        tell(f"Revoked {lost.name} again, as it was after the backup.")


@app.command()
def doctor(
    live: Annotated[bool, typer.Option("--live", help="Also make one small real call to each service.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Check the desk or the laptop, and say what to fix.

    Whatever is derived, such as the index, is rebuilt if it is damaged.
    """
    from skilldesk.laptop.setup.doctor import examine_laptop
    from skilldesk.laptop.state.record_file import read_record
    from skilldesk.settings.load import load_settings

    home = default_home()
    checks = []
    try:
        with working() as progress:
            settings = load_settings()
            record = read_record(home)
            is_a_laptop = record.connection or any(synced.exists for synced in record.destinations.values())
            if is_a_laptop:
                home.make_private()
                checks += examine_laptop(home, record, settings, progress)
            if not is_a_laptop or settings.database_url or home.database.exists():
                from skilldesk.health.doctor import examine

                checks += examine(desk_or_blank(), progress)
        if live:
            checks += _live_checks(yes)
    except SkilldeskError as error:
        checks.append(Check("settings and database", "failed", str(error)))
    if not as_json:
        checks = [replace(check, detail=f"{check.detail} {check.fix}") for check in checks]
    show_rows(checks, ("name", "status", "detail"), as_json, "", whole=True)
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(1)


def _live_checks(yes: bool) -> list[Check]:
    from skilldesk.health.live import live_calls

    calls = list(live_calls(open_desk()))
    for call in calls:
        tell(call.notice)
    # In a script, --live is consent enough.
    confirm("Make these calls?", [], yes or not sys.stdin.isatty())
    checks = []
    with working() as progress:
        for call in calls:
            progress(f"Calling: {call.name}")
            checks.append(call.check())
    return checks
