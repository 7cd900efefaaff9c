"""The commands backup and restore."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import existing_desk, fetch_model, open_desk, publish
from skilldesk.cli.output import Json, Yes, show, show_json, tell
from skilldesk.errors import SkilldeskError
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.store.desk import Desk

app = typer.Typer()


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: Json = False) -> None:
    """Write a consistent copy of the database.

    It is safe while everything runs.
    """
    from skilldesk.health.backup import back_up

    file = back_up(existing_desk().db, file)
    if as_json:
        show_json({"file": str(file)})
    else:
        show(f"Backed up to {file}.")
    tell("It holds the key that signs exports, so keep it secret.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")], yes: Yes = False, as_json: Json = False
) -> None:
    """Bring a backup into an empty SQLite or PostgreSQL database.

    A backup does not hold skilldesk.toml. Restoring into another home leaves the exports alone, so that you can try a
    backup.
    """
    from skilldesk.fleet.kept_cut_offs import cut_off_again
    from skilldesk.health.backup import exports_left_behind, restore

    desk = open_desk()
    counts = restore(desk, file)
    # The history is now shorter, on purpose.
    desk.home.anchor.unlink(missing_ok=True)
    _withdraw_again(desk)
    for address in cut_off_again(desk):
        tell(f"Ended again the tokens and sign-ins that {address} lost after the backup.")
    if as_json:
        show_json(counts)
    else:
        show(f"Restored {counted(counts['decision'], 'decision')} and {counted(counts['candidate'], 'candidate')}.")
    tell("Repeat any other revocation made since the backup. Laptops that heard of one keep to it.")
    if counts["person"]:
        tell("Repeat any other removal of a person or replacement of a token, or the old token works once more.")
    for command in exports_left_behind(desk):
        tell(f"Once this desk replaces the old one, have its export follow it: `{command}`.")
    fetch_model(desk)
    publish(desk)


def _withdraw_again(desk: "Desk") -> None:
    """Repeat the revocations and rollbacks that this machine knows to have come after the backup."""
    from skilldesk.health.backup import lost_withdrawals
    from skilldesk.registry import decide, people

    person = people.local_user()
    reason = "It was withdrawn after this backup was made"
    for lost in lost_withdrawals(desk):
        if lost.fallback:
            # If that version cannot be served again, nothing of the entry is.
            with suppress(SkilldeskError):
                (decision,) = decide.roll_back(desk, person, lost.name, lost.digest, lost.fallback, reason)
                # It may only have been proposed, and that would leave the withdrawn version served.
                if decision.changes_register:
                    tell(f"Rolled {lost.name} back again, as it was after the backup.")
                    continue
        decide.revoke(desk, person, {lost.name: lost.digest}, reason)
        tell(f"Revoked {lost.name} again, as it was after the backup.")
