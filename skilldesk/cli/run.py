"""The commands up, run and worker."""

import threading
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import fetch_model, listen_at, open_desk
from skilldesk.cli.output import Host, Json, Port, occasionally, show, show_json, tell, working
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def up(
    sources: Annotated[list[str] | None, typer.Argument(help="Crawl these now, and do not search.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Use packaged examples in a home of their own.")] = False,
    host: Host = None,
    port: Port = None,
) -> None:
    """Start the review app, the daily clock and the server.

    --host and --port are the app's.

    Example: skilldesk up --demo
    """
    import webbrowser

    from skilldesk.cli.demo import enter_demo, give_it_a_past
    from skilldesk.daily.clock import Clock
    from skilldesk.judge.run import announcement
    from skilldesk.network.origins import is_loopback
    from skilldesk.review_app import launch
    from skilldesk.review_app.auth.secret_link import SecretLink
    from skilldesk.server.listening import Server, address, listen

    if demo and sources:
        raise typer.BadParameter("--demo takes no sources.")
    if demo:
        sources = [str(enter_demo())]
    desk = open_desk()
    listen_at(place := desk.settings.app, host, port)
    secrets = launch.sign_in_secrets(desk)
    if not secrets and not is_loopback(place.host):
        raise SkilldeskError(f"The review app will not listen on {place.host} without sign-in. Fill in [signin].")
    listen(place.host, place.port, "app").close()
    if demo and sources:
        give_it_a_past(desk, Path(sources[0]))
        tell(f"The demo keeps its decisions in {desk.home.folder}. Delete that folder to start again.")
    server = Server(desk)
    tell(announcement(desk))
    page = place.url or address(place.host, place.port)
    link = None if demo or secrets else SecretLink(desk.home, page)
    clock = Clock(desk, occasionally(), tell, sources or ())

    def on_listening() -> None:
        tell(f"Review at {link.url if link else page} and route at {server.url}. Ctrl-C stops both.")
        if not secrets and launch.can_open_browser():
            # Some browsers' commands return only when the browser is closed.
            url = link.single_use_url() if link else page
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        clock.start()

    threading.Thread(target=server.run, daemon=True).start()
    launch.run(desk, clock, secrets, link, on_listening)


@app.command()
def run(
    if_due: Annotated[bool, typer.Option("--if-due", help="Do nothing unless a run is due; for timers.")] = False,
    as_json: Json = False,
) -> None:
    """Run the daily job once: discover, crawl, judge, publish."""
    from skilldesk.daily.report import report_of
    from skilldesk.daily.run import next_run, run_daily
    from skilldesk.daily.summary import summary
    from skilldesk.judge.run import announcement
    from skilldesk.store.leases import Busy
    from skilldesk.store.tables import now
    from skilldesk.store.vocabulary import RunStatus

    desk = open_desk()
    if not if_due or next_run(desk) <= now():
        tell(announcement(desk))
        fetch_model(desk)
    try:
        with working() as progress:
            result = run_daily(desk, progress, if_due=if_due)
    except Busy:
        if not if_due:
            raise
        result = None
    if not result:
        return show_json({"status": "not due"}) if as_json else None
    headline, *problems = summary(result.status, report_of(result))
    show_json({"status": result.status, **result.report}) if as_json else show(headline)
    for problem in problems:
        tell(problem)
    raise typer.Exit(
        1
        if result.status == RunStatus.FAILED
        else 3
        if result.status == RunStatus.PARTIAL or report_of(result).failed
        else 0
    )


@app.command()
def worker() -> None:
    """Take crawling and judging jobs from daily runs.

    It needs PostgreSQL.
    """
    from skilldesk.judge.run import announcement

    desk = open_desk()
    try:
        from skilldesk.daily.workers import work
    except ImportError:
        raise SkilldeskError("Workers need the postgres extra. Install skilldesk again as '.[postgres]'.") from None
    if desk.db.is_postgres:
        tell(f"Waiting for jobs. {announcement(desk)}")
    work(desk, tell)
