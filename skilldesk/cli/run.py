"""The commands up, run and worker."""

import threading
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
    from skilldesk.cli.demo import enter_demo, seed_demo
    from skilldesk.daily.clock import Clock
    from skilldesk.judge.run import announcement
    from skilldesk.network.origins import http_address, is_loopback
    from skilldesk.registry import decide
    from skilldesk.registry.entries import acknowledgement
    from skilldesk.registry.people import local_user
    from skilldesk.review_app.auth.provider import sign_in_secrets
    from skilldesk.review_app.auth.secret_link import SecretLink
    from skilldesk.review_app.browser import can_open_browser, open_browser
    from skilldesk.server.listening import Server, listen

    if demo and sources:
        raise typer.BadParameter("--demo takes no sources.")
    examples = enter_demo() if demo else None
    desk = open_desk()
    place = desk.settings.app
    listen_at(place, host, port)
    sign_in = sign_in_secrets(desk)
    if not sign_in and not is_loopback(place.host):
        raise SkilldeskError(f"The review app will not listen on {place.host} without sign-in. Fill in [signin].")
    if desk.settings.approval.second != "never" and not sign_in:
        raise SkilldeskError("A second approver must sign in. Fill in [signin], or take approval.second out.")
    # So that a taken port is reported before anything starts.
    listen(place.host, place.port, "app").close()
    if examples:
        sources = [str(examples)]
        seed_demo(desk, examples)
        tell(f"The demo keeps its decisions in {desk.home.folder}. Delete that folder to start again.")
    server = Server(desk)
    # Only the app that approvals are given in may ease the rule.
    if sign_in:
        for decision in decide.record_rule(desk, local_user()):
            tell(acknowledgement(decision))
    tell(announcement(desk))
    page = place.url or http_address(place.host, place.port)
    link = None if demo or sign_in else SecretLink(desk.home, page)
    clock = Clock(desk, occasionally(), tell, sources or ())

    def on_listening() -> None:
        tell(f"Review at {link.url if link else page} and route at {server.url}. Ctrl-C stops both.")
        if not sign_in and can_open_browser():
            open_browser(link.single_use_url() if link else page)
        clock.start()

    # One person's own requests would only bury what the terminal is there to say.
    threading.Thread(target=server.run, kwargs={"logs_requests": server.is_for_a_team}, daemon=True).start()
    # Last, since Streamlit takes a second to import.
    from skilldesk.review_app.launch import run_app

    run_app(desk, clock, sign_in, link, on_listening)


@app.command()
def run(
    if_due: Annotated[bool, typer.Option("--if-due", help="Do nothing unless a run is due; for timers.")] = False,
    as_json: Json = False,
) -> None:
    """Run the daily job once: discover, crawl, judge, publish.

    It polls every watched source and every source of an entry. It then searches for what was pushed, and reads the
    most promising unread repositories, with a quarter of the reads kept for unknown ones. A known repository that
    stays unchanged is looked at ever more rarely, down to every 90 days.
    """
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
        if as_json:
            show_json({"status": "not due"})
        return
    report = report_of(result)
    headline, *problems = summary(result.status, report)
    if as_json:
        show_json({"status": result.status, **result.report})
        tell(headline)
    else:
        show(headline)
    for problem in problems:
        tell(problem)
    if result.status == RunStatus.FAILED:
        raise typer.Exit(1)
    if result.status == RunStatus.PARTIAL or report.failed:
        raise typer.Exit(3)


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
