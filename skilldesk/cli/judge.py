"""The judge command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank, open_desk
from skilldesk.cli.output import MOST_LISTED, Json, show, show_json, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.store.desk import Desk

app = typer.Typer()


@app.command()
def judge(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Give the cost, and send nothing.")] = False,
    show_request: Annotated[str | None, typer.Option(metavar="ID", help="Print what would be sent.")] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Test the judge on gutted copies of these skills.")
    ] = None,
    sample: Annotated[int, typer.Option(min=1, metavar="N", help="How many skills --pairs takes.")] = 50,
    again: Annotated[bool, typer.Option("--again", help="Judge today's shortlist, even what failed.")] = False,
    as_json: Json = False,
) -> None:
    """Add findings and verdicts to what waits.

    After HTTP 429 or 5xx a call is tried three times. A skill that the service turns down is set aside, and one that
    the model declines is tried in three runs. If no reply tells a call's cost, the most that it could cost stays set
    aside for the day.
    """
    desk = open_desk() if pairs else desk_or_blank()
    if show_request is not None:
        from skilldesk.judge.estimate import request_body

        show_json(request_body(desk, *candidate_numbers(desk, [show_request])))
    elif dry_run:
        from skilldesk.judge.estimate import estimate

        with working() as progress:
            cost = estimate(desk, progress)
        if as_json:
            show_json(cost)
        else:
            show(cost.in_words)
    elif pairs:
        from skilldesk.judge.pairs import run_pairs
        from skilldesk.judge.run import announcement

        tell(announcement(desk))
        with working() as progress:
            figures = run_pairs(desk, pairs, sample, progress)
        show_json(figures)
    else:
        _judge_waiting(desk, again, as_json)


def _judge_waiting(desk: "Desk", again: bool, as_json: bool) -> None:
    from skilldesk.backends.choice import has_model
    from skilldesk.daily.run import judge_anywhere
    from skilldesk.judge.run import announcement, judge_again

    tell(announcement(desk))
    with working() as progress:
        renews = again and has_model(desk.settings.judge)
        report = judge_again(desk, progress) if renews else judge_anywhere(desk, progress)
    if as_json:
        show_json(report)
    else:
        examined = counted(report.examined, "candidate")
        show(f"{examined} examined by the rules. {report.in_words}".strip())
    if report.over_budget:
        tell("The rest wait for tomorrow, or for a higher judge.daily_budget_usd.")
    if report.error:
        raise SkilldeskError(report.error)
    for failure in report.unjudged[:MOST_LISTED]:
        tell(f"Candidate {failure.id} is unjudged: {failure.reason}")
