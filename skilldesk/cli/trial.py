"""The trial command."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank
from skilldesk.cli.output import Json, Yes, confirm, show, show_json, tell, working
from skilldesk.text.display import visible

if TYPE_CHECKING:
    from skilldesk.store.trial_tables import Trial

app = typer.Typer()


@app.command()
def trial(
    named: Annotated[str, typer.Argument(metavar="ID", help="A number from `queue` or `search`, or a name.")],
    against_admitted: Annotated[
        bool, typer.Option("--against-admitted", help="Compare an update with the version in the register.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Give the cost, and send nothing.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Measure whether a skill helps a model.

    The model does the same tasks with and without the skill, and compares its answers blind.
    """
    from skilldesk.judge.trials.plan import plan_trial
    from skilldesk.judge.trials.run import run_trial
    from skilldesk.queue.details import details_of
    from skilldesk.queue.trial_results import result_of

    desk = desk_or_blank()
    (number,) = candidate_numbers(desk, [named])
    plan = plan_trial(desk, details_of(desk.db, number), against_admitted=against_admitted)
    if dry_run:
        if as_json:
            show_json(plan.cost)
        else:
            show(plan.cost.in_words)
        return
    plan.cost.require_affordable()
    if not plan.cost.cannot_tell:
        tell(plan.cost.in_words)
        confirm("Run the trial?", [], yes)
    with working() as progress:
        done = run_trial(plan, progress)
    result = result_of(done)
    if as_json:
        show_json({**vars(result), "pairs": done.pairs})
    else:
        _side_by_side(done)
        show(f"{result.in_words} It cost ${done.cost:.4f}.")


def _side_by_side(done: "Trial") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 160, color_system=None)
    for pair in done.pairs:
        show(f"{pair.result.capitalize()}: {pair.task}")
        headings = ("With the skill", "With the admitted version" if done.against else "Without it")
        table = Table(*(Column(heading, ratio=1, overflow="fold") for heading in headings), expand=True)
        table.add_row(Text(visible(pair.with_skill)), Text(visible(pair.baseline)))
        console.print(table)
