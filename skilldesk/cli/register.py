"""The commands list, log and insights."""

from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.output import MOST_LISTED, Collections, Json, show, show_json, show_rows, tell
from skilldesk.text.display import counted, one_line

app = typer.Typer()


@app.command("list")
def list_register(collections: Collections = None, as_json: Json = False) -> None:
    """List the register's entries."""
    from skilldesk.registry.collections import checked_collections
    from skilldesk.registry.entries import list_entries
    from skilldesk.skills.collections import within

    db = desk_or_blank().db
    rows = within(list_entries(db), checked_collections(db, collections or []))
    empty = f"The {'collection' if collections else 'register'} is empty. Admit something from `skilldesk queue`."
    show_rows(rows, ("name", "kind", "description"), as_json, empty)


@app.command()
def log(
    last: Annotated[int | None, typer.Option(min=1, max=2**31, help="Only the newest this many.")] = None,
    as_json: Json = False,
) -> None:
    """List the decisions, oldest first."""
    from skilldesk.registry.entries import decision_log

    rows = [
        dict(
            row,
            when=f"{row.at:%Y-%m-%d %H:%M}",
            action=f"{row.action} {row.undoes}" if row.undoes and not as_json else row.action,
        )
        for row in decision_log(desk_or_blank().db, last)
    ]
    show_rows(rows, ("sequence", "when", "who", "action", "name", "reason"), as_json, "Nothing has been decided yet.")


@app.command()
def insights(as_json: Json = False) -> None:
    """Show how the register is used, and what it costs.

    It gives picks by entry and week, unused entries, unmet requests, tokens in every prompt, and spending.
    """
    from skilldesk.fleet.insights import insights
    from skilldesk.fleet.usage import DAYS_KEPT
    from skilldesk.queue.predictions import predictions

    desk = desk_or_blank()
    found, predicted = insights(desk), predictions(desk.db)
    if as_json:
        return show_json({**vars(found), "predictions": predicted})
    show(f"{counted(found.requests, 'request')} in the last {DAYS_KEPT} days; {found.unmet:,} got no entry.")
    if found.picks:
        show(f"\nPicks here and on laptops, by week since {found.weeks[0]}:")
        rows = [vars(row) | {"by_week": " ".join(map(str, row.by_week))} for row in found.picks[:MOST_LISTED]]
        show_rows(rows, ("name", "picks", "by_week"), False, "")
        show(f"--json lists all {len(found.picks):,}.\n" if len(found.picks) > MOST_LISTED else "")
    show(f"Never picked: {', '.join(found.unused) or 'none'}")
    for row in found.descriptions_to_improve:
        show(f"{row.name} was an unsure pick {row.unsure} times of {row.picks}; its description needs work.")
    for unmet in found.unmet_requests:
        show(f"Unmet {counted(unmet.times, 'time')}: {one_line(unmet.request)}")
    for waiting in found.would_serve[:MOST_LISTED]:
        show(f"Candidate {waiting.id} ({one_line(waiting.name)}) is waiting. {waiting.in_words}")
    for cost in found.prompt_tokens:
        subject = f"The collection {cost.collection}" if cost.collection else "The whole register"
        show(f"{subject} ({counted(cost.entries, 'entry', 'entries')}) adds about {cost.tokens:,} tokens to a prompt.")
    spent = found.judge_usd_by_week
    show(f"The judge has spent ${spent[-1]:,.2f} this week, and ${sum(spent):,.2f} since {found.weeks[0]}.")
    if any(found.decider_usd_by_week) or desk.settings.router.decider in ("claude", "judge"):
        show(found.deciders_in_words)
    for trial in found.trials[:MOST_LISTED]:
        show(f"Trial of {one_line(trial.name)}: {trial.in_words}")
    for entry in found.stale:
        show(entry.notice)
    for prediction in predicted:
        show(prediction.in_words)
    if found.unmet and not desk.settings.router.log_requests:
        tell("Set router.log_requests = true to see what the unmet requests were.")
    return None
