"""The commands eval and cases."""

from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import current_router, desk_or_blank, open_desk
from skilldesk.cli.output import Json, show, show_json, show_rows, tell
from skilldesk.cli.teammates.route import fetch_languages_for
from skilldesk.errors import SkilldeskError
from skilldesk.text.display import counted

app = typer.Typer()
cases_app = typer.Typer(invoke_without_command=True)
app.add_typer(cases_app, name="cases")


def _minimum(text: str) -> tuple[str, float]:
    """Reads one --min as a figure's name and its least share."""
    name, _, number = text.rpartition("=")
    try:
        share = float(number.removesuffix("%"))
    except ValueError:
        share = -1
    if name not in ("", "hit@1", "hit@3", "hit@5", "right") or not 0 <= share <= 100:
        raise typer.BadParameter("--min is a share such as 0.9 or 90%, alone or as hit@1=, hit@3=, hit@5= or right=.")
    if share > 1 or number.endswith("%"):
        share /= 100
    return name or "hit@1", share


@app.command("eval")
def evaluate(
    cases: Annotated[Path | None, typer.Argument(help='Rows of {"task", "expect"}; by default, the team\'s.')] = None,
    least: Annotated[
        list[str] | None, typer.Option("--min", metavar="SHARE", help="Fail under this hit@1, or FIGURE=SHARE.")
    ] = None,
    fit: Annotated[bool, typer.Option("--fit", help="Also find the thresholds that suit these cases.")] = False,
    as_json: Json = False,
) -> None:
    """Measure the router on test cases."""
    from skilldesk.cli.describe import evaluation_lines
    from skilldesk.registry.cases import stored_cases
    from skilldesk.router import evaluate

    minimums = dict(map(_minimum, least or []))
    desk = desk_or_blank()
    if cases:
        given = evaluate.read_cases(cases, desk.settings.limits.table_bytes)
    else:
        given = list(stored_cases(desk.db).values())
    if not given:
        raise SkilldeskError(
            "There are no cases. Name a file that has some, or keep some with `skilldesk cases add FILE`."
        )
    fetch_languages_for(desk.settings, (case.task for case in given))
    router = current_router(desk).current()
    tests = [case for case in given if not evaluate.is_own_example(router, case)]
    if left_out := len(given) - len(tests):
        tell(f"Left out {counted(left_out, 'case')} that the expected entry has as an example request.")
    measured = evaluate.summarise((case, router.route(case.task)) for case in tests)
    unknown = evaluate.unknown_names(router, tests)
    fitted = evaluate.fit_thresholds(router, tests) if fit else {}
    if as_json:
        lists = {"failures": measured.failures, "confused": measured.confused, "unknown_names": unknown}
        show_json({**measured.figures, "left_out": left_out, **lists, **({"fitted": fitted} if fit else {})})
    else:
        show("\n".join(evaluation_lines(measured, unknown, fitted)))
    for name, share in minimums.items():
        figure = measured.figures[name] or 0
        if figure < share:
            raise SkilldeskError(f"{name} is {figure:.1%}, under the minimum of {share:.1%}.")


@cases_app.callback()
def cases(context: typer.Context, as_json: Json = False) -> None:
    """List or change the team's routing test cases.

    Every reindex is measured on them.
    """
    from skilldesk.registry.cases import stored_cases

    if not context.invoked_subcommand:
        rows = [
            {"id": number, "task": case.task, "expect": case.expect if as_json else ", ".join(case.expect)}
            for number, case in stored_cases(desk_or_blank().db).items()
        ]
        show_rows(rows, ("id", "expect", "task"), as_json, "There are no cases. Try `skilldesk cases add FILE`.")


@cases_app.command()
def add(file: Annotated[Path, typer.Argument(help='Rows of {"task", "expect"}.')]) -> None:
    """Keep the cases in a JSON Lines, JSON or CSV file."""
    from skilldesk.registry.cases import keep_cases, record_figures
    from skilldesk.router.evaluate import read_cases, unknown_names

    desk = open_desk()
    tests = read_cases(file, desk.settings.limits.table_bytes)
    keep_cases(desk.db, tests)
    router = current_router(desk).current().without_decider()
    record_figures(desk.db, router)
    if unknown := unknown_names(router, tests):
        tell(f"Expected, but not in the register: {', '.join(unknown)}")
    tell(f"Kept {counted(len(tests), 'case')}.")


@cases_app.command()
def remove(number: Annotated[int, typer.Argument(metavar="ID", help="A number from `cases`.")]) -> None:
    """Forget a case."""
    from skilldesk.registry.cases import forget_case

    forget_case(desk_or_blank().db, number)
