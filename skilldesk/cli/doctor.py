"""The commands doctor, backup and restore."""

from dataclasses import asdict
from pathlib import Path

import typer

from skilldesk.cli.context import fetch_model, open_desk, publish
from skilldesk.cli.output import Json, Yes, show, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.home import default_home
from skilldesk.skills.text import counted

app = typer.Typer()


@app.command()
def backup(file: Path, as_json: Json = False) -> None:
    """Write a consistent copy of the database, while everything runs."""
    from skilldesk.health.backup import back_up

    file = back_up(open_desk().db, file)
    show_json({"file": str(file)}) if as_json else show(f"Backed up to {file}.")
    tell("It holds the key that signs exports, so keep it secret.")


@app.command()
def restore(file: Path, yes: Yes = False, as_json: Json = False) -> None:
    """Bring a backup into an empty SQLite or PostgreSQL database."""
    from skilldesk.health.backup import lost_revocations, restore

    desk = open_desk()
    counts = restore(desk, file)
    words = f"Restored {counted(counts['decision'], 'decision')} and {counted(counts['candidate'], 'candidate')}."
    show_json(counts) if as_json else show(words)
    tell(lost_revocations(desk))
    fetch_model(desk)
    publish(desk)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check the installation or the connected laptop, say how to fix each fault, and rebuild whatever is derived."""
    from skilldesk.health.check import Check
    from skilldesk.health.laptop import examine_laptop
    from skilldesk.laptop.connection import read_connection
    from skilldesk.settings.load import load_settings

    home, checks = default_home(), []
    try:
        with working() as progress:
            settings = load_settings()
            if connection := read_connection(home):
                checks += examine_laptop(home, connection, settings, progress)
            if not connection or settings.database_url or home.database.exists():
                from skilldesk.health.doctor import examine

                checks += examine(open_desk(), progress)
    except SkilldeskError as error:
        checks.append(Check("settings and database", "failed", str(error)))
    rows = [asdict(check) | ({} if as_json else {"detail": f"{check.detail} {check.fix}"}) for check in checks]
    show_rows(rows, ("name", "status", "detail"), as_json, "", whole=True)
    raise typer.Exit(1 if any(check.status == "failed" for check in checks) else 0)
