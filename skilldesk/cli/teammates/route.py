"""The commands route and languages."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import current_router, desk_if_any, desk_unless_laptop, without_database
from skilldesk.cli.output import Collections, Json, show, show_json, tell
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.installation import require_routing
from skilldesk.text.display import one_line

if TYPE_CHECKING:
    from skilldesk.router.entry import Result
    from skilldesk.settings.load import Settings

_FETCHING = "Fetching the model for other languages, once. The default is 480 MB."

app = typer.Typer()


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

    The router reads the first 32 KiB. Separate asks in one request give a chain, when each would run alone. With
    --json, `candidates` has the top ten. On a connected laptop it answers from what was synced, with the stack of
    this folder.

    Example: skilldesk route "write the release notes for v2"
    """
    require_routing("`skilldesk route`")
    from skilldesk.laptop.hook.project import stack_of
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
    desk = None if is_read_only else desk_unless_laptop()
    if not is_read_only:
        fetch_languages_for(settings, [request, *(task for task, *_ in tasks)])
    if desk:
        from skilldesk.registry.collections import checked_collections

        responder = Responder.of(current_router(desk)).within(checked_collections(desk.db, collections or []))
    else:
        if not (stack or is_read_only):
            stack = stack_of(os.curdir)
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


def fetch_languages_for(settings: "Settings", requests: Iterable[str]) -> None:
    from skilldesk.router.fetching import try_fetching
    from skilldesk.router.query.translation import fetch_language_model, is_surely_foreign, language_folder

    options = settings.router
    if options.language_model and not language_folder(options) and any(map(is_surely_foreign, requests)):
        tell(_FETCHING)
        if problem := try_fetching(Home(settings.home), options, fetch_language_model):
            tell(problem)


@app.command()
def languages(as_json: Json = False) -> None:
    """Fetch the model for languages other than English."""
    require_routing("`skilldesk languages`")
    from skilldesk.router.query.translation import fetch_language_model, language_folder, load_gloss
    from skilldesk.settings.load import load_settings

    options = load_settings().router

    def works() -> bool:
        gloss = load_gloss(options)
        return bool(gloss and gloss("buenos días"))

    if not works():
        if options.language_model:
            tell(_FETCHING)
        fetch_language_model(options, again=language_folder(options) is not None)
        if not works():
            raise SkilldeskError(f"{options.language_model} does not load. Check router.language_model.")
    if desk := desk_if_any():
        current_router(desk)
    if as_json:
        show_json({"model": options.language_model, "folder": str(language_folder(options))})
    else:
        show(f"Other languages are read by {options.language_model}.")
