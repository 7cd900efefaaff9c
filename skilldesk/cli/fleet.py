"""The command fleet."""

from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.output import Json, show, show_json, show_rows, tell
from skilldesk.text.display import counted

app = typer.Typer()


@app.command()
def fleet(
    name: Annotated[str | None, typer.Argument(help="An entry, or one that was revoked.")] = None,
    forget: Annotated[
        str | None, typer.Option(metavar="LAPTOP", help="Drop a laptop that is out of use, by label or id.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List laptops, or those that hold one entry.

    It says how current each laptop is, and how often the entry was picked.

    A laptop is one account on one machine. A repository counts as clear of a revoked entry once its removal is
    committed.
    """
    from skilldesk.fleet.laptops import fleet_in_words, forget_laptop, list_laptops, spread_of

    desk = desk_or_blank()
    if forget:
        tell(f"Forgot {counted(forget_laptop(desk.db, forget), 'laptop')}.")
    spread = spread_of(desk.db, desk.settings.fleet, name) if name else None
    rows = spread.laptops if spread else list_laptops(desk.db, desk.settings.fleet)
    if as_json:
        show_json(spread or rows)
        return
    if spread:
        show(spread.in_words(desk.settings.daily.timezone))
    elif rows:
        show(fleet_in_words(rows))
    shown = []
    for row in rows:
        last_sync = desk.settings.daily.local_time(row.last_sync)
        about = {"owner": row.token_in_words, "agents": ", ".join(row.agents), "client": row.client_version}
        shown.append(vars(row) | {"last_sync": last_sync, "collections": ", ".join(row.collections)} | about)
    columns = ("holds", "digest", "picks") if spread else ("agents", "client", "entries", "id", "collections")
    empty = "A laptop appears here once it has synced with `skilldesk serve` or `up`."
    show_rows(shown, ("label", "owner", "status", "last_sync", *columns), False, empty)
