"""The command people."""

from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank, existing_desk
from skilldesk.cli.output import Json, Yes, confirm, show, show_json, show_rows, tell
from skilldesk.text.display import counted

app = typer.Typer()
people_app = typer.Typer(invoke_without_command=True)
app.add_typer(people_app, name="people")
Address = Annotated[str, typer.Argument(help="The person's email address.")]


@people_app.callback()
def people(context: typer.Context, as_json: Json = False) -> None:
    """List, add or remove the people who have a token.

    Example: skilldesk people add ana@example.com
    """
    if context.invoked_subcommand:
        return
    from skilldesk.fleet.people import list_people

    desk = desk_or_blank()
    rows = list_people(desk)
    if as_json:
        show_json(rows)
        return
    shown = [vars(row) | {"last_sync": row.last_sync and desk.settings.daily.local_time(row.last_sync)} for row in rows]
    empty = "Nobody has a token of their own. Try `skilldesk people add ADDRESS`."
    show_rows(shown, ("address", "role", "tokens", "laptops", "last_sync"), False, empty)


@people_app.command()
def add(
    address: Address,
    replace: Annotated[bool, typer.Option("--replace", help="End their other tokens, as when one is lost.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Print a new token for a person, this once.

    It lets a removed person back in. A laptop that has another token takes the new one with SKILLDESK_TOKEN=TOKEN
    skilldesk resync.
    """
    from skilldesk.fleet.laptops import warning_of_no_token
    from skilldesk.fleet.people import checked_address, issue_token, warning_of_return
    from skilldesk.registry.people import local_user

    if replace:
        confirm(
            f"End the other tokens of {address}?",
            ["Their sign-ins end, and each of their laptops needs the new one."],
            yes,
        )
    desk = existing_desk()
    warning = warning_of_return(desk.db, address)
    token = issue_token(desk, local_user(), address, ends_others=replace)
    for sentence in filter(None, (warning, warning_of_no_token(desk.db, desk.settings.fleet))):
        tell(sentence)
    if as_json:
        show_json({"address": checked_address(address), "token": token})
    else:
        show(token)
    tell("It is not shown again. `connect` asks for it, or takes it as SKILLDESK_TOKEN.")


@people_app.command()
def remove(address: Address, yes: Yes = False, as_json: Json = False) -> None:
    """Cut a person off, and have their laptops remove the team's skills."""
    from skilldesk.fleet.laptops import list_laptops
    from skilldesk.fleet.people import checked_address, remove_person, warning_of_issued_tokens
    from skilldesk.registry.approvals import too_few_reviewers
    from skilldesk.registry.people import local_user

    desk = existing_desk()
    address = checked_address(address)
    confirm(f"Remove {address}?", ["Their tokens and their sign-in stop working."], yes)
    ended = remove_person(desk, local_user(), address)
    if as_json:
        show_json({"address": address, "tokens_ended": ended})
    else:
        show(f"Removed {address}, and ended {counted(ended, 'token')}. Their laptops empty at their next sync.")
    if warning := warning_of_issued_tokens(desk.db, address):
        tell(warning)
    with desk.db.read() as session:
        if shortage := too_few_reviewers(session, desk.settings):
            tell(shortage)
    if any(laptop.has_shared_token for laptop in list_laptops(desk.db, desk.settings.fleet)):
        tell("Some laptops still use the shared token, which this does not end. `skilldesk fleet` names them.")
