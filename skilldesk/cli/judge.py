"""The judge command."""

from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank, open_desk
from skilldesk.cli.output import MOST_LISTED, Json, show, show_json, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.text.display import counted

app = typer.Typer()


@app.command()
def judge(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Give the cost, and send nothing.")] = False,
    show_request: Annotated[str | None, typer.Option(metavar="ID", help="Print what would be sent.")] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Test the judge on gutted copies of these skills.")
    ] = None,
    sample: Annotated[int, typer.Option(min=1, help="How many skills --pairs takes.")] = 50,
    again: Annotated[bool, typer.Option("--again", help="Renew older verdicts on today's shortlist.")] = False,
    as_json: Json = False,
) -> None:
    """Add findings and verdicts to what waits."""
    from skilldesk.backends.choice import has_model
    from skilldesk.daily.run import judge_anywhere
    from skilldesk.judge import estimate, run
    from skilldesk.judge import pairs as pair_test
    from skilldesk.judge.llm.model_judge import ModelJudge

    desk = open_desk() if pairs else desk_or_blank()
    if show_request is not None:
        model_judge, (number,) = ModelJudge(desk), candidate_numbers(desk, [show_request])
        return show_json(model_judge.model.backend.body(estimate.request_of(model_judge, number).prompt))
    if dry_run:
        with working() as progress:
            cost = estimate.estimate(desk, progress)
        words = (
            "{skills:,} to judge with {model}: about ${likely_usd:.4f}, at most ${at_most_usd:.4f}. "
            "About {fit_today:,} fit the ${left_today_usd:.2f} left today."
        )
        return show_json(cost) if as_json else show(words.format(**vars(cost)))
    tell(run.announcement(desk))
    if pairs:
        with working() as progress:
            score = pair_test.model_score(desk) if has_model(desk.settings.judge) else pair_test.local_score
            return show_json(pair_test.run_pairs(desk, pairs, score, sample, progress))
    with working() as progress:
        renews = again and has_model(desk.settings.judge)
        report = run.judge_again(desk, progress) if renews else judge_anywhere(desk, progress)
    if as_json:
        show_json(report)
    else:
        show(
            f"{counted(report.examined, 'candidate')} examined and scored by the local judge. {report.in_words}".strip()
        )
    for failure in [] if report.error else report.unjudged[:MOST_LISTED]:
        tell(f"Candidate {failure.id} is unjudged: {failure.reason}")
    if report.over_budget:
        tell("The daily cap is reached. The rest wait for tomorrow, or for a higher judge.daily_budget_usd.")
    if report.error:
        raise SkilldeskError(report.error)
    return None
