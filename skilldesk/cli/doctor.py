"""The commands doctor, backup and restore."""

from dataclasses import asdict
from pathlib import Path

import typer

from skilldesk.cli.context import desk_or_blank, existing_desk, fetch_model, open_desk, publish
from skilldesk.cli.output import Json, Yes, show, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.home import default_home
from skilldesk.skills.text import counted

app = typer.Typer()


@app.command()
def backup(file: Path, as_json: Json = False) -> None:
    """Write a consistent copy of the database, while everything runs."""
    from skilldesk.health.backup import back_up

    file = back_up(existing_desk().db, file)
    show_json({"file": str(file)}) if as_json else show(f"Backed up to {file}.")
    tell("It holds the key that signs exports, so keep it secret.")


@app.command()
def restore(file: Path, yes: Yes = False, as_json: Json = False) -> None:
    """Bring a backup into an empty SQLite or PostgreSQL database."""
    from skilldesk.health.backup import restore, revoked_since, take_over_exports
    from skilldesk.registry import decide, people

    desk = open_desk()
    counts = restore(desk, file)
    take_over_exports(desk)
    if revoked := revoked_since(desk):
        decide.revoke(desk, people.local_user(), revoked, "It was revoked after this backup was made")
        tell(f"Revoked again, as they were after the backup: {', '.join(revoked)}. `skilldesk undo` brings one back.")
    words = f"Restored {counted(counts['decision'], 'decision')} and {counted(counts['candidate'], 'candidate')}."
    show_json(counts) if as_json else show(words)
    tell("Repeat any other revocation made since the backup. Laptops that heard of one keep to it.")
    fetch_model(desk)
    publish(desk)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check the installation or the connected laptop, say how to fix each fault, and rebuild whatever is derived."""
    from skilldesk.health.check import Check
    from skilldesk.health.laptop import examine_laptop
    from skilldesk.laptop.record_file import read_record
    from skilldesk.settings.load import load_settings

    home, checks = default_home(), []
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
    except SkilldeskError as error:
        checks.append(Check("settings and database", "failed", str(error)))
    rows = [asdict(check) | ({} if as_json else {"detail": f"{check.detail} {check.fix}"}) for check in checks]
    show_rows(rows, ("name", "status", "detail"), as_json, "", whole=True)
    raise typer.Exit(1 if any(check.status == "failed" for check in checks) else 0)
