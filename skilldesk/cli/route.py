"""The commands route, languages, eval and cases."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import current_router, desk_or_blank, is_laptop, open_desk, without_database
from skilldesk.cli.output import Collections, Json, show, show_json, show_rows, tell
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.router.entry import Result
    from skilldesk.store.desk import Desk

_FETCHING = "Fetching the model for other languages, once. The default is 480 MB."

app = typer.Typer()
cases_app = typer.Typer(invoke_without_command=True)
app.add_typer(cases_app, name="cases")


@app.command()
def route(
    text: Annotated[list[str] | None, typer.Argument(help="The request.")] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help='Rows of {"task"}; - reads stdin.')] = None,
    context: Annotated[
        str, typer.Option(metavar="TEXT", help="The request before, for a follow-up.", show_default=False)
    ] = "",
    stack: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help='What the project uses, such as "Django 5.1"; repeatable.')
    ] = None,
    collections: Collections = None,
    as_json: Json = False,
) -> None:
    """Route a request to an entry, to a question or to none.

    Example: skilldesk route "write the release notes for v2"
    """
    from skilldesk.laptop.hook.project import stack_of
    from skilldesk.registry.collections import checked_collections
    from skilldesk.router import picks
    from skilldesk.router.responder import Responder
    from skilldesk.settings.load import load_settings
    from skilldesk.skills.reading.row_files import read_rows

    if (text is None) == (batch is None):
        raise typer.BadParameter("Give either the request's TEXT or --batch FILE.")
    settings = load_settings()
    request = " ".join(text or [])
    stack = stack or []
    rows = read_rows(batch, ("task",), settings.limits.table_bytes) if batch else []
    tasks = [
        (row.text("task", required=row.values.get("task") is None), row.text("context"), row.texts("stack"))
        for row in rows
    ]
    # SQLite cannot even be read without writing beside it.
    is_read_only = settings.home.is_dir() and not os.access(settings.home, os.W_OK)
    desk = None if is_read_only else desk_or_blank()
    if desk:
        _fetch_languages_for(desk, [request, *(task for task, *_ in tasks)])
    if desk and is_laptop(desk):
        desk = None
        stack = stack or stack_of(os.curdir)
    if desk:
        responder = Responder.of(current_router(desk)).within(checked_collections(desk.db, collections or []))
    else:
        responder = without_database(collections or [])
    for task, own_context, own_stack in tasks:
        print(json.dumps(responder.route(task, own_context or context, own_stack or stack).result.as_json()))
    if batch:
        return
    answer = responder.route(request, context, stack)
    # A blank desk has a home of its own, which is thrown away.
    home = responder.register.home if responder.register else Home(settings.home)
    picks.record(home, settings.router, request, answer)
    _show_result(answer.result, as_json)
    if desk and not answer.entries:
        from skilldesk.registry.unserved import UnservedRequests

        unserved = UnservedRequests(desk)
        unserved.notice(answer.result, request, context, stack)
        # The answer has been given, and a busy database or a full disk must not turn it into a failure.
        with suppress(SkilldeskError, OSError):
            for row in unserved.count(responder.within([]).router):
                tell(f"Candidate {row.id} ({one_line(row.name)}) is waiting, and would have served it.")


def _show_result(result: "Result", as_json: bool) -> None:
    if as_json:
        show_json(result.as_json())
        return
    headlines = {"run": f"run {', then '.join(result.picks)}", "ask": f"ask: {result.question}", "none": "none"}
    show(f"{headlines[result.outcome]} (confidence {result.confidence:.2f}, decided by {result.decided_by})")
    show(result.why)


def _fetch_languages_for(desk: "Desk", requests: Iterable[str]) -> None:
    from skilldesk.registry.publish import obtain_language_model
    from skilldesk.router.query.translation import is_surely_foreign, language_folder

    options = desk.settings.router
    if options.language_model and not language_folder(options) and any(map(is_surely_foreign, requests)):
        tell(_FETCHING)
        if problem := obtain_language_model(desk):
            tell(problem)


@app.command()
def languages(as_json: Json = False) -> None:
    """Fetch the model for languages other than English."""
    from skilldesk.router.query.translation import fetch_language_model, language_folder, load_gloss

    desk = desk_or_blank()
    options = desk.settings.router

    def works() -> bool:
        gloss = load_gloss(options)
        return bool(gloss and gloss("buenos días"))

    if not works():
        if options.language_model:
            tell(_FETCHING)
        fetch_language_model(options, again=language_folder(options) is not None)
        if not works():
            raise SkilldeskError(f"{options.language_model} does not load. Check router.language_model.")
    current_router(desk)
    if as_json:
        show_json({"model": options.language_model, "folder": str(language_folder(options))})
    else:
        show(f"Other languages are read by {options.language_model}.")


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
    _fetch_languages_for(desk, (case.task for case in given))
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
