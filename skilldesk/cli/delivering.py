"""Commands that deliver and keep: export, sync, verify, backup, restore, doctor."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk, publish
from skilldesk.cli.output import Json, Yes, show, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.skills.text import counted, one_line

app = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR")]


@app.command()
def export(
    folder: Folder,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind; repeatable.")] = None,
    intent: Annotated[list[str] | None, typer.Option(help="Only entries that declare this; repeatable.")] = None,
    name: Annotated[list[str] | None, typer.Option(help="Only this entry; repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Write the register as one tree, for git, a static site, agents and routers."""
    from skilldesk.registry.export import export
    from skilldesk.registry.export.contents import Selection
    from skilldesk.registry.plan import Edits, check_policy

    desk = open_desk()
    check_policy(desk.settings, Edits(intents=intent))
    fetch_model(desk)
    with working() as progress:
        report = export(desk, folder, Selection(kind or (), intent or (), name or ()), progress)
    show_json(report) if as_json else show(
        f"Exported {counted(report['entries'], 'entry', 'entries')} to {report['folder']}."
    )
    for row in report["warnings"]:
        tell(f"{row['name']}: {row['warning']}.")


@app.command()
def sync(
    source: Annotated[str, typer.Argument(help="An export's folder or URL.")],
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Install skills as DIR/SLUG.")] = None,
    agent: Annotated[str | None, typer.Option(help="claude-code, codex, cursor, copilot or gemini.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Accept an older or a different register.")] = False,
    as_json: Json = False,
) -> None:
    """Install an export, checking every hash first and removing what was revoked."""
    from skilldesk.registry.sync import folders_of, sync
    from skilldesk.settings import load_settings

    if bool(to) == bool(agent):
        raise typer.BadParameter("Give either --to DIR or --agent NAME.")
    folders = {"skill": to} if to else folders_of(agent or "")
    report = sync(source, folders, load_settings().limits, dry_run=dry_run, reset=reset)
    if as_json:
        show_json(asdict(report) | {"dry_run": dry_run})
    else:
        for change in ("installed", "updated", "removed"):
            for name in getattr(report, change):
                show(f"{'would be ' * dry_run}{change}: {name}")
        for row in report.set_aside:
            show(
                f"{row['name']} was edited here; that copy {'would be' if dry_run else 'is'} set aside in {row['path']}"
            )
        show(f"{report.unchanged:,} unchanged, at sequence {report.sequence}.")
    for name in report.in_the_way:
        tell(f"{name} was not installed: something that sync did not put there has its name. Move that away.")
    raise typer.Exit(3 if report.in_the_way else 0)


@app.command()
def verify(folder: Folder, as_json: Json = False) -> None:
    """Check a synced folder, or an export, against the approved hashes."""
    from skilldesk.registry.verify import verify

    problems = verify(folder)
    if as_json:
        show_json({"ok": not problems, "problems": problems})
    else:
        show(
            "\n".join(f"{row['problem']}: {one_line(row['path'], 1000)}" for row in problems)
            or "Every file is as approved."
        )
    raise typer.Exit(1 if problems else 0)


@app.command()
def backup(file: Path, as_json: Json = False) -> None:
    """Write a consistent copy of the database, while everything runs."""
    from skilldesk.store.backup import back_up
    from skilldesk.store.tables import now

    file = file / f"skilldesk-{now():%Y%m%dT%H%M%S}.db" if file.is_dir() else file
    back_up(open_desk(), file)
    show_json({"file": str(file)}) if as_json else show(f"Backed up to {file}.")


@app.command()
def restore(file: Path, yes: Yes = False, as_json: Json = False) -> None:
    """Bring a backup into an empty SQLite or PostgreSQL database."""
    from skilldesk.store.backup import restore

    desk = open_desk()
    counts = restore(desk, file)
    words = f"Restored {counted(counts['decision'], 'decision')} and {counted(counts['candidate'], 'candidate')}."
    show_json(counts) if as_json else show(words)
    fetch_model(desk)
    publish(desk)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check the installation, say how to fix each fault, and rebuild whatever is derived."""
    from skilldesk.registry.doctor import Check, examine

    try:
        with working() as progress:
            checks = examine(open_desk(), progress)
    except SkilldeskError as error:
        checks = [Check("settings and database", "failed", str(error))]
    rows = [asdict(check) | ({} if as_json else {"detail": f"{check.detail} {check.fix}"}) for check in checks]
    show_rows(rows, ("name", "status", "detail"), as_json, "", whole=True)
    raise typer.Exit(1 if any(check.status == "failed" for check in checks) else 0)
