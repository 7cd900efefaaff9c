"""The command doctor."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank, open_desk
from skilldesk.cli.output import Json, Yes, confirm, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.home import default_home
from skilldesk.installation import has_desk, require_desk
from skilldesk.laptop.setup.health_check import Check

app = typer.Typer()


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

    if live:
        require_desk("`doctor --live`")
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
            elif not has_desk():
                checks.append(
                    Check("source", "failed", "This laptop is not connected.", "Run `skilldesk connect SOURCE`.")
                )
            if has_desk() and (not is_a_laptop or settings.database_url or home.database.exists()):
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
