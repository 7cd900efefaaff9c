"""The commands sync and verify."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.output import FolderArgument, Json, show, show_json, tell
from skilldesk.skills.entry import Kind
from skilldesk.skills.text import one_line

app = typer.Typer()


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
    from skilldesk.laptop.agents import folders_of
    from skilldesk.laptop.sync import sync
    from skilldesk.settings.load import load_settings

    if bool(to) == bool(agent):
        raise typer.BadParameter("Give either --to DIR or --agent NAME.")
    folders = {Kind.SKILL: to} if to else folders_of(agent or "")
    report = sync(source, folders, load_settings().limits, dry_run=dry_run, reset=reset)
    if as_json:
        show_json(asdict(report) | {"dry_run": dry_run})
    else:
        for change in ("installed", "updated", "removed"):
            for name in getattr(report, change):
                show(f"{'would be ' * dry_run}{change}: {name}")
        for row in report.set_aside:
            show(f"{row.name} was edited here; that copy {'would be' if dry_run else 'is'} set aside in {row.path}")
        show(f"{report.unchanged:,} unchanged, at sequence {report.sequence}.")
    for name in report.in_the_way:
        tell(f"{name} was not installed: something that sync did not put there has its name. Move that away.")
    raise typer.Exit(3 if report.in_the_way else 0)


@app.command()
def verify(folder: FolderArgument, as_json: Json = False) -> None:
    """Check a synced folder, or an export, against the approved hashes."""
    from skilldesk.laptop.verify import verify

    problems = verify(folder)
    if as_json:
        show_json({"ok": not problems, "problems": problems})
    else:
        show(
            "\n".join(f"{row.problem}: {one_line(row.path, 1000)}" for row in problems) or "Every file is as approved."
        )
    raise typer.Exit(1 if problems else 0)
