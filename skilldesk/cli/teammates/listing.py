"""The command list."""

import typer

from skilldesk.cli.context import desk_unless_laptop
from skilldesk.cli.output import Collections, Json, show_rows
from skilldesk.home import default_home

app = typer.Typer()
_COLUMNS = ("name", "kind", "description")


@app.command("list")
def list_register(collections: Collections = None, as_json: Json = False) -> None:
    """List the register's entries, or a laptop's."""
    from skilldesk.skills.collections import known_names, within

    if desk := desk_unless_laptop():
        from skilldesk.registry.collections import checked_collections
        from skilldesk.registry.entries import list_entries

        rows = within(list_entries(desk.db), checked_collections(desk.db, collections or []))
        empty = f"The {'collection' if collections else 'register'} is empty. Admit something from `skilldesk queue`."
        show_rows(rows, _COLUMNS, as_json, empty)
        return
    from skilldesk.laptop.state.record_file import read_record, synced_entries

    synced = synced_entries(read_record(default_home()))
    known = {name for entry in synced for name in entry.collections}
    chosen = within(synced, known_names(collections or [], known))
    show_rows(chosen, _COLUMNS, as_json, "Nothing is synced. Try `skilldesk resync`.")
