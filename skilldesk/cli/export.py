"""The export command."""

from typing import Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk
from skilldesk.cli.output import FolderArgument, Json, show, show_json, tell, working
from skilldesk.skills.text import counted

app = typer.Typer()


@app.command()
def export(
    folder: FolderArgument,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind; repeatable.")] = None,
    intent: Annotated[list[str] | None, typer.Option(help="Only entries that declare this; repeatable.")] = None,
    name: Annotated[list[str] | None, typer.Option(help="Only this entry; repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Write the register as one tree, for git, a static site, agents and routers."""
    from skilldesk.export.contents import Selection
    from skilldesk.export.folder import export
    from skilldesk.registry.plan import Edits, check_policy

    desk = open_desk()
    check_policy(desk.settings, Edits(intents=intent))
    fetch_model(desk)
    with working() as progress:
        report = export(desk, folder, Selection(kind or (), intent or (), name or ()), progress)
    assert report
    show_json(report) if as_json else show(
        f"Exported {counted(report.entries, 'entry', 'entries')} to {report.folder}."
    )
    for row in report.warnings:
        tell(f"{row.name}: {row.warning}.")
