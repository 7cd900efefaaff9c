"""The command suggest."""

from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import open_desk
from skilldesk.cli.output import Json, Yes, confirm, show, show_json, show_rows
from skilldesk.errors import SkilldeskError
from skilldesk.installation import require_desk

if TYPE_CHECKING:
    from skilldesk.protocol.suggestion import Proposal, SuggestionRow

app = typer.Typer()


def _number_option(help_text: str) -> object:
    return typer.Option(metavar="ID", min=1, max=2**31 - 1, help=help_text, show_default=False)


@app.command()
def suggest(
    source: Annotated[str | None, typer.Argument(help="owner/repo, or the address of a skill's folder.")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the team should have it.", show_default=False)] = "",
    server: Annotated[
        str, typer.Option(metavar="URL", help="By default, the one that you sync from.", show_default=False)
    ] = "",
    waiting: Annotated[bool, typer.Option("--waiting", help="At the desk: list those that may be private.")] = False,
    allow: Annotated[int | None, _number_option("At the desk: read this one with the desk's credentials.")] = None,
    decline: Annotated[int | None, _number_option("At the desk: leave this one unread.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put a skill at the front of the curator's queue.

    With no source, it says what became of your suggestions.

    A whole repository lifts only its best three, and suggestions take at most half the list. A suggestion is read
    once. If one of its skills is admitted, that skill's folder is followed for updates.

    Example: skilldesk suggest acme/kit/skills/payroll --reason "We run payroll"
    """
    if [source is not None, waiting, allow is not None, decline is not None].count(True) > 1:
        raise typer.BadParameter("Give only one of a source, --waiting, --allow and --decline.")
    if waiting or allow or decline:
        require_desk("Answering suggestions")
    if waiting:
        from skilldesk.queue.suggested import awaiting_curator

        columns = ("id", "at", "by", "source", "reason")
        _list(awaiting_curator(open_desk().db), columns, as_json, "No suggestion waits for you.")
    elif number := allow or decline:
        _give_answer(number, is_allowed=bool(allow), yes=yes, as_json=as_json)
    else:
        _ask_server(source, reason, server, as_json)


def _list(rows: "list[SuggestionRow]", columns: tuple[str, ...], as_json: bool, empty: str) -> None:
    if as_json:
        show_json(rows)
    else:
        shown = [dict(row, outcome=row.outcome, at=f"{row.at:%Y-%m-%d}") for row in rows]
        show_rows(shown, columns, False, empty, whole=True)


def _give_answer(number: int, *, is_allowed: bool, yes: bool, as_json: bool) -> None:
    from skilldesk.crawler import consent
    from skilldesk.daily.suggested import read_suggestions
    from skilldesk.queue.suggested import suggestion_row

    desk = open_desk()
    if is_allowed:
        confirm(f"Read {suggestion_row(desk.db, number).source}?", [consent.WHAT_READING_DOES], yes)
        consent.allow(desk.db, number)
        read_suggestions(desk)
    else:
        consent.decline(desk.db, number)
    row = suggestion_row(desk.db, number)
    if as_json:
        show_json(row)
    else:
        show(row.outcome)


def _ask_server(source: str | None, reason: str, server: str, as_json: bool) -> None:
    """Sends a suggestion; or, with no source, lists this person's."""
    from pydantic import TypeAdapter, ValidationError

    from skilldesk.laptop.sync.check_in import own_label
    from skilldesk.laptop.sync.team_server import find_server
    from skilldesk.protocol.suggestion import SuggestionRow
    from skilldesk.settings.load import load_settings

    if source is not None and not reason.strip():
        raise typer.BadParameter("Say why with --reason; the curator reads it first.")
    settings = load_settings()
    team = find_server(settings, server)
    if not team:
        raise SkilldeskError("No server is known. Name the team's with --server URL.")
    me = own_label(settings.fleet)
    try:
        if source is None:
            rows = TypeAdapter(list[SuggestionRow]).validate_json(team.get("suggestions", by=me))
            _list(rows, ("id", "at", "source", "outcome"), as_json, "Nothing has been suggested.")
            return
        row = SuggestionRow.model_validate_json(team.post("suggestions", _proposal(source, reason, me)))
    except ValidationError:
        raise SkilldeskError(f"{team.url} is no skilldesk server.") from None
    if as_json:
        show_json(row)
    else:
        show(f"Suggestion {row.id} is with the curator. `skilldesk suggest` tells what becomes of it.")


def _proposal(source: str, reason: str, by: str) -> "Proposal":
    from pydantic import ValidationError

    from skilldesk.protocol.suggestion import Proposal
    from skilldesk.text.display import storable

    try:
        return Proposal(source=storable(source), reason=storable(reason), by=by)
    except ValidationError as error:
        first = error.errors()[0]
        raise SkilldeskError(f"{first['loc'][0]}: {first['msg']}.") from None
