"""The commands export and key."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import existing_desk, fetch_model, publish, tell_not_arrived
from skilldesk.cli.output import Collections, Json, Yes, confirm, show, show_json, show_rows, tell, working
from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.store.desk import Desk

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="The folder to write.")] = None,
    kind: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this kind; repeatable.")] = None,
    intent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only entries that declare this; repeatable.")
    ] = None,
    name: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this entry; repeatable.")] = None,
    collections: Collections = None,
    listing: Annotated[bool, typer.Option("--list", help="Every export, and any revocation that it lacks.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Stop keeping DIR up to date.")] = False,
    as_json: Json = False,
) -> None:
    """Write the register to a folder, and keep it current.

    The folder serves git, a static site, agents and routers.

    The same register and release give the same bytes. A collection's export names nothing outside it.

    Example: skilldesk export ../team-skills
    """
    from skilldesk.export import tracking
    from skilldesk.export.contents import Selection, checked
    from skilldesk.export.folder import export
    from skilldesk.registry.plan import Edits, check_policy

    if listing == bool(folder):
        raise typer.BadParameter("Give either the export's DIR or --list.")
    desk = existing_desk()
    if not folder:
        _list_exports(desk, as_json)
        return
    if forget:
        tracking.forget(desk, expanded(folder).resolve())
        tell(f"{folder} is forgotten. Its files stay, and no revocation reaches them.")
        return
    check_policy(desk.settings, Edits(intents=intent))
    with desk.db.read() as session:
        selection = checked(session, Selection(kind or [], intent or [], name or [], collections or []))
    fetch_model(desk)
    with working() as progress:
        report = export(desk, folder, selection, progress)
    if as_json:
        show_json(report)
    else:
        show(f"Exported {counted(report.entries, 'entry', 'entries')} to {report.folder}.")
    for row in report.warnings:
        tell(f"{row.name}: {row.warning}.")
    tell_not_arrived(desk)


def _list_exports(desk: "Desk", as_json: bool) -> None:
    from skilldesk.export import tracking
    from skilldesk.export.folder import refresh_exports

    # Each failure is in its row.
    with suppress(SkilldeskError):
        refresh_exports(desk, looks_again=True)
    rows = [
        {
            "folder": str(status.folder),
            "host": status.host,
            "selection": str(status.selection),
            "entries": len(status.holds),
            "problem": status.problem,
        }
        for status in tracking.statuses(desk)
    ]
    show_rows(rows, ("folder", "host", "selection", "entries", "problem"), as_json, "There is no export.", whole=True)
    tell_not_arrived(desk)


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
    from skilldesk.protocol.signature import public_key

    desk = existing_desk()
    if replace:
        confirm("Replace the key?", ["Until a laptop trusts the new key, no revocation reaches it."], yes)
    public = public_key(signing_secret(desk.db, replace=replace))
    if as_json:
        show_json({"key": public})
    else:
        show(public)
    if replace:
        tell(f"Each laptop must now sync once with `--trust {public}`. Make a new backup.")
        publish(desk)
