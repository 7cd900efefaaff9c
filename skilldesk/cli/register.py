"""The commands list, log and insights."""

from typing import Annotated

import typer

from skilldesk.cli.context import open_desk
from skilldesk.cli.output import Collections, Json, show, show_json, show_rows, tell
from skilldesk.skills.text import counted, one_line

app = typer.Typer()


@app.command("list")
def list_register(collections: Collections = None, as_json: Json = False) -> None:
    """The register."""
    from skilldesk.registry.collections import checked_collections
    from skilldesk.registry.entries import list_entries
    from skilldesk.skills.collections import within

    db = open_desk().db
    rows = within(list_entries(db), checked_collections(db, collections or []))
    empty = f"The {'collection' if collections else 'register'} is empty. Admit something from `skilldesk queue`."
    show_rows(rows, ("name", "kind", "description"), as_json, empty)


@app.command()
def log(
    last: Annotated[int | None, typer.Option(min=1, max=2**31, help="Only the newest this many.")] = None,
    as_json: Json = False,
) -> None:
    """The decisions, oldest first."""
    from skilldesk.registry.entries import decision_log

    rows = [
        dict(
            row,
            when=f"{row.at:%Y-%m-%d %H:%M}",
            action=f"{row.action} {row.undoes}" if row.undoes and not as_json else row.action,
        )
        for row in decision_log(open_desk().db, last)
    ]
    show_rows(rows, ("sequence", "when", "who", "action", "name", "reason"), as_json, "Nothing has been decided yet.")


@app.command()
def insights(as_json: Json = False) -> None:
    """Unused entries, descriptions that need work, unmet requests, and how well scores predict decisions."""
    from skilldesk.queue.predictions import predictions
    from skilldesk.registry import usage

    desk = open_desk()
    found, predicted = usage.insights(desk), predictions(desk.db)
    if as_json:
        return show_json({**vars(found), "predictions": predicted})
    show(f"{counted(found.requests, 'request')} in the last {usage.DAYS_KEPT} days; {found.unmet:,} got no entry.")
    show(f"Never picked: {', '.join(found.unused) or 'none'}")
    for row in found.descriptions_to_improve:
        show(f"{row.name} was an unsure pick {row.unsure} times of {row.picks}; its description needs work.")
    for unmet in found.unmet_requests:
        show(f"Unmet {counted(unmet.times, 'time')}: {one_line(unmet.request)}")
    for prediction in predicted:
        show(prediction.in_words)
    if found.unmet and not desk.settings.router.log_requests:
        tell("Set router.log_requests = true to see what the unmet requests were.")
    return None
