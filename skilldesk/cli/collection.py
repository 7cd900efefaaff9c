"""The command collection."""

from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.deciding import finish
from skilldesk.cli.output import Json, Reason, Yes, confirm, show_json, show_rows
from skilldesk.text.display import counted

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="collection")
CollectionName = Annotated[str, typer.Argument(help="The collection.")]


@group.callback(invoke_without_command=True)
def collection(
    context: typer.Context,
    suggested: Annotated[bool, typer.Option("--suggested", help="Those that the profile suggests.")] = False,
    as_json: Json = False,
) -> None:
    """List or change named sets of entries.

    They give each group its own skills. They are not access control.

    Example: skilldesk collection add office slides pdf-forms
    """
    from skilldesk.registry.collections import list_collections
    from skilldesk.registry.suggested_collections import suggested_collections

    if context.invoked_subcommand:
        return
    db = desk_or_blank().db
    rows = suggested_collections(db) if suggested else list_collections(db)
    if suggested:
        empty = "The profile suggests none. It takes admitted entries for what the team uses: see `skilldesk profile`."
    else:
        empty = "There are no collections. Make one with `skilldesk collection add NAME ENTRY…`, or see --suggested."
    if as_json:
        show_json(rows)
    else:
        shown = [{"name": row.name, "size": len(row.entries), "entries": ", ".join(row.entries)} for row in rows]
        show_rows(shown, ("name", "size", "entries"), False, empty)


@group.command()
def add(
    name: CollectionName,
    names: Annotated[list[str], typer.Argument(metavar="ENTRY", help="Entries to put in it.")],
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Make a collection, or extend one."""
    from skilldesk.registry import decide, entries, people
    from skilldesk.skills.collections import collection_name

    desk = desk_or_blank()
    name = collection_name(name)
    seen = entries.served_digests(desk.db, names)
    confirm(f"Add {counted(len(seen), 'entry', 'entries')} to {name}?", seen, yes)
    finish(desk, decide.add_to_collection(desk, people.local_user(), name, seen, reason), as_json)


@group.command()
def remove(
    name: CollectionName,
    names: Annotated[list[str] | None, typer.Argument(metavar="ENTRY", help="Entries to take out of it.")] = None,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take entries out of a collection, or remove it.

    With no entry named, the collection is removed. Its entries stay in the register.

    To rename one, add its entries to the new name and then remove the old. Plugins and laptops follow.
    """
    from skilldesk.registry import decide, entries, people
    from skilldesk.registry.collections import checked_collections, list_collections

    desk = desk_or_blank()
    (name,) = checked_collections(desk.db, [name])
    if names:
        members = list(entries.served_digests(desk.db, names))
        question = f"Take {counted(len(members), 'entry', 'entries')} out of {name}"
    else:
        members = next(row.entries for row in list_collections(desk.db) if row.name == name)
        question = f"Remove {name}"
    confirm(f"{question}? Laptops that have them only through it lose them at their next sync.", members, yes)
    decisions = decide.remove_from_collection(desk, people.local_user(), name, members, reason, whole=not names)
    finish(desk, decisions, as_json)
