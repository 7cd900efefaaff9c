"""The command suggest."""

from typing import Annotated

import typer

from skilldesk.cli.context import open_desk
from skilldesk.cli.output import Json, Yes, confirm, show, show_json, show_rows
from skilldesk.errors import SkilldeskError

app = typer.Typer()


def _answer(help_text: str) -> object:
    return typer.Option(metavar="ID", min=1, max=2**31 - 1, help=help_text, show_default=False)


@app.command()
def suggest(
    source: Annotated[str | None, typer.Argument(help="owner/repo, or the address of a skill's folder.")] = None,
    reason: Annotated[str, typer.Option(help="Why the team should have it.", show_default=False)] = "",
    server: Annotated[
        str, typer.Option(metavar="URL", help="By default, the one that you sync from.", show_default=False)
    ] = "",
    everyone: Annotated[bool, typer.Option("--all", help="List everyone's suggestions.")] = False,
    waiting: Annotated[bool, typer.Option("--waiting", help="At the desk: list those that may be private.")] = False,
    allow: Annotated[int | None, _answer("At the desk: read this one with the desk's credentials.")] = None,
    decline: Annotated[int | None, _answer("At the desk: leave this one unread.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put a skill at the front of the curator's queue.

    With no source, it says what became of your suggestions.

    Example: skilldesk suggest acme/kit/skills/payroll --reason "We run payroll"
    """
    if sum([source is not None, waiting, allow is not None, decline is not None]) > 1:
        raise typer.BadParameter("Give only one of a source, --waiting, --allow and --decline.")
    if waiting:
        _list_waiting(as_json)
    elif allow:
        _allow(allow, yes, as_json)
    elif decline:
        _decline(decline, as_json)
    else:
        _ask_server(source, reason, server, everyone, as_json)


def _list_waiting(as_json: bool) -> None:
    from skilldesk.queue.suggested import awaiting_curator

    rows = awaiting_curator(open_desk().db)
    if as_json:
        return show_json(rows)
    shown = [dict(row, at=f"{row.at:%Y-%m-%d}") for row in rows]
    return show_rows(shown, ("id", "at", "by", "source", "reason"), False, "No suggestion waits for you.", whole=True)


def _allow(number: int, yes: bool, as_json: bool) -> None:
    from skilldesk.crawler import consent
    from skilldesk.daily.suggested import read_suggestions
    from skilldesk.queue.suggested import suggestion_row

    desk = open_desk()
    confirm(f"Read {suggestion_row(desk.db, number).source}?", [consent.WHAT_READING_DOES], yes)
    consent.allow(desk.db, number)
    read_suggestions(desk)
    row = suggestion_row(desk.db, number)
    return show_json(row) if as_json else show(row.outcome)


def _decline(number: int, as_json: bool) -> None:
    from skilldesk.crawler import consent
    from skilldesk.queue.suggested import suggestion_row

    desk = open_desk()
    consent.decline(desk.db, number)
    row = suggestion_row(desk.db, number)
    return show_json(row) if as_json else show(row.outcome)


def _ask_server(source: str | None, reason: str, server: str, everyone: bool, as_json: bool) -> None:
    from pydantic import TypeAdapter, ValidationError

    from skilldesk.laptop.sync.check_in import own_label
    from skilldesk.laptop.sync.team_server import find_server
    from skilldesk.protocol.suggestion import Proposal, SuggestionRow
    from skilldesk.settings.load import load_settings
    from skilldesk.text.display import storable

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
    columns = ("id", "at", "by", "source", "outcome") if everyone else ("id", "at", "source", "outcome")
    return show_rows(shown, columns, False, "Nothing has been suggested.", whole=True)
