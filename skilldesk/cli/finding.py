"""Commands that find and judge skills: crawl, judge, want, sources."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import open_desk, publish
from skilldesk.cli.output import Json, Reason, Yes, confirm, show, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.skills.text import counted

app = typer.Typer()
sources_app = typer.Typer(invoke_without_command=True)
app.add_typer(sources_app, name="sources")
Sources = Annotated[list[str], typer.Argument(help="owner/repo, a git URL or a folder.")]
SourceOrOwner = Annotated[str, typer.Argument(help="A source, its number in the list, or a GitHub owner's name.")]
_SKIPS_SHOWN = 20


@app.command()
def crawl(sources: Sources, as_json: Json = False) -> None:
    """Crawl these sources, and watch them from now on."""
    from skilldesk.crawler.crawl import crawl_named

    with working() as progress:
        report = crawl_named(open_desk(), sources, progress)
    if as_json:
        show_json(asdict(report))
    elif report.sources:
        counts = f"{report.new:,} new, {report.changed:,} changed, {report.unchanged:,} unchanged"
        show(f"{counts}, {len(report.skipped):,} skipped.")
        for skip in report.skipped[:_SKIPS_SHOWN]:
            place = filter(None, (skip["source"] if len(sources) > 1 or not skip["path"] else "", skip["path"]))
            tell(f"Skipped {'/'.join(place)}: {skip['reason']}.")
        if len(report.skipped) > _SKIPS_SHOWN:
            tell("--json lists every skip.")
    for failure in report.failed:
        tell(f"{failure['source']}: {failure['reason']}")
    raise typer.Exit(0 if not report.failed else 3 if report.sources else 1)


@app.command()
def judge(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Give the cost, and send nothing.")] = False,
    show_request: Annotated[int | None, typer.Option(metavar="ID", help="Print what would be sent.")] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Test the judge on gutted copies of these skills.")
    ] = None,
    sample: Annotated[int, typer.Option(min=1, help="How many skills --pairs takes.")] = 50,
    as_json: Json = False,
) -> None:
    """Add findings and verdicts to what waits."""
    from skilldesk.daily.run import judge_anywhere
    from skilldesk.judge import pairs as pair_test
    from skilldesk.judge import run
    from skilldesk.judge.claude import Claude, has_key

    desk = open_desk()
    if show_request is not None:
        return show_json(run.request_of(Claude(desk), show_request).body)
    if dry_run:
        with working() as progress:
            cost = run.estimate(desk, progress)
        words = (
            "{skills:,} to judge with {model}: about ${likely_usd:.4f}, at most ${at_most_usd:.4f}. "
            "About {fit_today:,} fit the ${left_today_usd:.2f} left today."
        )
        return show_json(cost) if as_json else show(words.format(**cost))
    tell(run.announcement(desk))
    if pairs:
        with working() as progress:
            score = pair_test.claude_score(desk) if has_key() else pair_test.local_score
            return show_json(pair_test.run_pairs(desk, pairs, score, sample, progress))
    with working() as progress:
        report = judge_anywhere(desk, progress)
    if as_json:
        show_json(report.as_json())
    else:
        by_claude = f" Claude judged {report.judged:,} for ${report.cost:.4f}; {report.left:,} wait." * has_key()
        show(f"{counted(report.examined, 'candidate')} examined and scored by the local judge.{by_claude}")
    for failure in [] if report.error else report.unjudged[:_SKIPS_SHOWN]:
        tell(f"Candidate {failure['id']} is unjudged: {failure['reason']}")
    if report.over_budget:
        tell("The daily cap is reached. The rest wait for tomorrow, or for a higher judge.daily_budget_usd.")
    if report.error:
        raise SkilldeskError(report.error)
    return None


@app.command()
def want(
    text: Annotated[list[str] | None, typer.Argument(help="What the register cannot do yet.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove this want, by its words or id.")] = False,
    as_json: Json = False,
) -> None:
    """Record a need, whose words join the searches until it is met; or list them."""
    from skilldesk.queue import wants
    from skilldesk.registry.publish import local_router

    desk = open_desk()
    if text:
        (wants.remove_want if remove else wants.add_want)(desk, " ".join(text))
        publish(desk)
        wants.check_wants(desk, local_router(desk))
    rows = [row.model_dump(mode="json") for row in wants.list_wants(desk)]
    show_rows(rows, ("id", "met_by", "text"), as_json, "Nothing is wanted.")


@sources_app.callback()
def sources(context: typer.Context, as_json: Json = False) -> None:
    """List, add, remove, block and purge sources."""
    if not context.invoked_subcommand:
        list_sources(as_json)


@sources_app.command("list")
def list_sources(as_json: Json = False) -> None:
    """Each source with its last result."""
    from skilldesk.crawler.sources import list_sources

    columns = ("id", "source", "standing", "skills", "admitted", "result", "detail")
    show_rows(list_sources(open_desk()), columns, as_json, "There are no sources. Try `skilldesk crawl owner/repo`.")


@sources_app.command()
def add(sources: Sources) -> None:
    """Watch these from the next run on. An owner's name adds that owner's skill repositories."""
    from skilldesk.crawler import sources as known
    from skilldesk.crawler.discover import Search
    from skilldesk.crawler.github import GitHub

    desk = open_desk()
    for text in sources:
        if known.is_owner(text):
            tell(f"Found {counted(Search(desk, GitHub(desk)).owner(text), 'repository', 'repositories')} of {text}.")
        else:
            tell(f"Watching {known.watch(desk, GitHub(desk), text).location}.")


@sources_app.command()
def remove(source: SourceOrOwner) -> None:
    """Stop following a source, or all of an owner's. What was found stays in the queue."""
    from skilldesk.crawler import sources as known

    desk = open_desk()
    for found in known.sources_named(desk, source):
        known.remove(desk, found.id)
        tell(f"No longer following {found.location}.")


def _set_blocked(source: str, reason: str, blocked: bool) -> None:
    from skilldesk.crawler import sources as known
    from skilldesk.registry import decide
    from skilldesk.registry.people import local_user

    desk = open_desk()
    target = source if known.is_owner(source) else known.find_source(desk, source, add=blocked).id
    (decision,) = decide.block(desk, local_user(), target, reason, blocked=blocked)
    tell(
        f"Blocked {decision.name}. What was admitted from it stays until revoked."
        if blocked
        else f"Unblocked {decision.name}."
    )


@sources_app.command()
def block(source: SourceOrOwner, reason: Reason = "", yes: Yes = False) -> None:
    """Never crawl it, and keep its candidates off the shortlist."""
    _set_blocked(source, reason, True)


@sources_app.command()
def unblock(source: SourceOrOwner, reason: Reason = "", yes: Yes = False) -> None:
    """Lift a block."""
    _set_blocked(source, reason, False)


@sources_app.command()
def purge(source: SourceOrOwner, yes: Yes = False) -> None:
    """Delete whatever was never admitted from it. Remove or block it too, or the next run fetches it again."""
    from skilldesk.crawler import sources as known

    desk = open_desk()
    found = known.sources_named(desk, source)
    confirm("Delete their unadmitted content?", (item.location for item in found), yes)
    tell(f"Deleted {counted(sum(known.purge(desk, item.id) for item in found), 'revision')}.")
