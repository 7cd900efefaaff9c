"""The commands log and insights."""

from datetime import UTC
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.output import MOST_LISTED, Json, show, show_json, show_rows, tell
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.fleet.insights import Insights

app = typer.Typer()


@app.command()
def log(
    text: Annotated[list[str] | None, typer.Argument(help="Only those that hold these words.")] = None,
    last: Annotated[int | None, typer.Option(min=1, max=2**31, metavar="N", help="Only the newest this many.")] = None,
    as_json: Json = False,
) -> None:
    """List the decisions, oldest first.

    Example: skilldesk log revoke
    """
    from skilldesk.registry.log import log_rows

    desk = desk_or_blank()
    decisions = log_rows(desk.db, " ".join(text or ()), last)
    # A program gets UTC, whatever the settings say.
    zone = UTC if as_json else desk.settings.daily.timezone
    rows = [dict(decision, when=f"{decision.at.astimezone(zone):%Y-%m-%d %H:%M}") for decision in decisions]
    columns = ("sequence", "when", "who", "known_by", "action", "name", "change", "reason")
    show_rows(rows, columns, as_json, "No decision matches." if text else "Nothing has been decided yet.")


@app.command()
def insights(as_json: Json = False) -> None:
    """Show how the register is used, and what it costs.

    It gives use and picks by entry and week, what to retire, unmet requests, tokens in every prompt, and spending.
    """
    from skilldesk.fleet.insights import insights
    from skilldesk.judge.predictions import predictions

    desk = desk_or_blank()
    report = insights(desk)
    if as_json:
        show_json({**vars(report), "predictions": predictions(desk.db)})
        return
    _show_use(report)
    show(report.requests_in_words)
    if report.picks:
        _show_picks(report)
    _show_gaps(report)
    _show_costs(report, has_decider=desk.settings.router.decider in ("claude", "judge"))
    for trial in report.trials[:MOST_LISTED]:
        show(f"Trial of {one_line(trial.name)}: {trial.in_words}")
    for entry in report.stale:
        show(entry.notice)
    for prediction in predictions(desk.db):
        show(prediction.in_words)
    if report.unmet and not desk.settings.router.log_requests:
        tell("Set router.log_requests = true to see what the unmet requests were.")


def _show_use(report: "Insights") -> None:
    from skilldesk.fleet.real_use import WHAT_IS_COUNTED

    if report.used:
        show(f"Loaded by agents, by week since {report.weeks[0]}:")
        rows = [vars(row) | {"by_week": " ".join(map(str, row.by_week))} for row in report.used[:MOST_LISTED]]
        show_rows(rows, ("name", "uses", "laptops", "by_week"), False, "")
    else:
        show("No laptop has reported that an agent loaded an entry.")
    if len(report.used) > MOST_LISTED:
        show(f"--json lists all {len(report.used):,}.")
    for row in report.to_retire:
        show(f"Consider retiring {one_line(row.name)}. {row.in_words}")
    show(f"{WHAT_IS_COUNTED}\n")


def _show_picks(report: "Insights") -> None:
    show(f"\nThe router's picks here and on laptops, by week since {report.weeks[0]}:")
    rows = [vars(row) | {"by_week": " ".join(map(str, row.by_week))} for row in report.picks[:MOST_LISTED]]
    show_rows(rows, ("name", "picks", "by_week"), False, "")
    if len(report.picks) > MOST_LISTED:
        show(f"--json lists all {len(report.picks):,}.")
    show()


def _show_gaps(report: "Insights") -> None:
    show(f"Never picked: {', '.join(report.unused) or 'none'}")
    for row in report.descriptions_to_improve:
        show(f"{row.name} was an unsure pick {row.unsure} times of {row.picks}; its description needs work.")
    for unmet in report.unmet_requests:
        show(f"Unmet {counted(unmet.times, 'time')}: {one_line(unmet.request)}")
    for waiting in report.would_serve[:MOST_LISTED]:
        show(f"Candidate {waiting.id} ({one_line(waiting.name)}) is waiting. {waiting.in_words}")


def _show_costs(report: "Insights", has_decider: bool) -> None:
    for cost in report.prompt_tokens:
        subject = f"The collection {cost.collection}" if cost.collection else "The whole register"
        show(f"{subject} ({counted(cost.entries, 'entry', 'entries')}) adds about {cost.tokens:,} tokens to a prompt.")
    spent = report.judge_usd_by_week
    show(f"The judge has spent ${spent[-1]:,.2f} this week, and ${sum(spent):,.2f} since {report.weeks[0]}.")
    if has_decider or any(report.decider_usd_by_week):
        show(report.deciders_in_words)
