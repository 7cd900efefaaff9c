"""The command that reverses any decision."""

from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.deciding import finish
from skilldesk.cli.output import Json, Reason, Yes, confirm
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def undo(
    decision: Annotated[
        int | None, typer.Argument(help="Its number in `log`; by default, all that your last command did.")
    ] = None,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Reverse a decision with a new one."""
    from skilldesk.registry import decide, dependencies, people, undoing

    desk = desk_or_blank()
    person = people.local_user()
    undone = undoing.last_undoable(desk.db, person.name) if decision is None else undoing.undone_with(desk.db, decision)
    if not undone:
        raise SkilldeskError("None of your decisions can be undone. `skilldesk log` lists them.")
    lines = [f"Decision {old.sequence}: {old.action} {old.name}, by {old.who}." for old in undone]
    if decision is None or undone[0].is_batched:
        lines += undoing.left_standing(desk.db, undone)
    confirm("Undo it?", lines + dependencies.left_in_need(desk.db, undone), yes)
    finish(desk, decide.undo(desk, person, [old.sequence for old in undone], reason), as_json)
