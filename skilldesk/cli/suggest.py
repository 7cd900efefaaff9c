"""The command suggest."""

from typing import Annotated

import typer

from skilldesk.cli.output import Json, show, show_json, show_rows
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def suggest(
    source: Annotated[str | None, typer.Argument(help="owner/repo, or the address of a skill's folder.")] = None,
    reason: Annotated[str, typer.Option(help="Why the team should have it.", show_default=False)] = "",
    server: Annotated[
        str, typer.Option(metavar="URL", help="By default, the one that you sync from.", show_default=False)
    ] = "",
    everyone: Annotated[bool, typer.Option("--all", help="List everyone's suggestions.")] = False,
    as_json: Json = False,
) -> None:
    """Put a skill at the front of the curator's queue. With no source, see what became of your suggestions."""
    from pydantic import TypeAdapter, ValidationError

    from skilldesk.laptop.check_in import own_label
    from skilldesk.laptop.team_server import find_server
    from skilldesk.settings.load import load_settings
    from skilldesk.skills.suggestion import Proposal, SuggestionRow
    from skilldesk.skills.text import storable

    if source is not None and not reason.strip():
        raise typer.BadParameter("Say why with --reason; the curator reads it first.")
    settings = load_settings()
    if not (team := find_server(settings, server)):
        raise SkilldeskError("No server is known. Name the team's with --server URL.")
    me = own_label(settings.fleet)
    try:
        if source is None:
            rows = TypeAdapter(list[SuggestionRow]).validate_json(team.get("suggestions", by="" if everyone else me))
        else:
            proposal = Proposal(source=storable(source), reason=storable(reason), by=me)
            rows = [SuggestionRow.model_validate_json(team.post("suggestions", proposal))]
    except ValidationError as error:
        first = error.errors()[0]
        raise SkilldeskError(
            f"{first['loc'][0]}: {first['msg']}."
            if error.title == "Proposal"
            else f"{team.url} is no skilldesk server."
        ) from None
    if as_json:
        return show_json(rows if source is None else rows[0])
    if source is not None:
        return show(f"Suggestion {rows[0].id} is with the curator. `skilldesk suggest` tells what becomes of it.")
    shown = [dict(row, outcome=row.outcome, at=f"{row.at:%Y-%m-%d}") for row in rows]
    columns = ("id", "at", *["by"] * everyone, "source", "outcome")
    return show_rows(shown, columns, False, "Nothing has been suggested.", whole=True)
