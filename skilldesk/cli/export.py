"""The commands export and key."""

from typing import Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk, publish
from skilldesk.cli.output import Collections, FolderArgument, Json, Yes, confirm, show, show_json, tell, working
from skilldesk.skills.text import counted

app = typer.Typer()


@app.command()
def export(
    folder: FolderArgument,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind; repeatable.")] = None,
    intent: Annotated[list[str] | None, typer.Option(help="Only entries that declare this; repeatable.")] = None,
    name: Annotated[list[str] | None, typer.Option(help="Only this entry; repeatable.")] = None,
    collections: Collections = None,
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
        report = export(desk, folder, Selection(kind or [], intent or [], name or [], collections or []), progress)
    show_json(report) if as_json else show(
        f"Exported {counted(report.entries, 'entry', 'entries')} to {report.folder}."
    )
    for row in report.warnings:
        tell(f"{row.name}: {row.warning}.")


@app.command()
def key(
    replace: Annotated[
        bool, typer.Option("--replace", help="Make a new key, which every laptop must be given.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Print the public half of the key that signs exports."""
    from skilldesk.export.key import signing_secret
    from skilldesk.skills.signature import public_key

    desk = open_desk()
    if replace:
        confirm("Replace the key?", ["Until a laptop trusts the new key, no revocation reaches it."], yes)
    public = public_key(signing_secret(desk.db, replace=replace))
    show_json({"key": public}) if as_json else show(public)
    if replace:
        tell(f"Each laptop must now sync once with `--trust {public}`. Make a new backup.")
        publish(desk)
