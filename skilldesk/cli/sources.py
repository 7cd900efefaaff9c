"""The commands crawl and sources."""

from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import desk_or_blank, open_desk
from skilldesk.cli.output import MOST_LISTED, Json, Reason, Yes, confirm, show, show_json, show_rows, tell, working
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.crawler.report import CrawlReport

app = typer.Typer()
sources_app = typer.Typer(invoke_without_command=True)
app.add_typer(sources_app, name="sources")
Sources = Annotated[list[str], typer.Argument(help="owner/repo[@ref], a git URL, a folder's web page or a folder.")]
SourceOrOwner = Annotated[str, typer.Argument(help="A source, its number in the list, or a GitHub owner's name.")]


@app.command()
def crawl(sources: Sources, as_json: Json = False) -> None:
    """Crawl these sources, and watch them from now on.

    The page of a folder on GitHub, GitLab, Bitbucket, Azure DevOps or Gitea is understood. Naming another folder adds
    it, and naming the repository follows all of it. A plugin or a submodule that lies in another repository is listed
    as skipped, and is read when you name it.

    Example: skilldesk crawl anthropics/skills ./our-skills
    """
    from skilldesk.crawler.crawl import crawl_named

    with working() as progress:
        report = crawl_named(open_desk(), sources, progress)
    if as_json:
        show_json(report)
    elif report.sources:
        _show_crawled(report, names_sources=len(sources) > 1)
    for failure in report.failed:
        tell(f"{failure.source}: {failure.reason}")
    if report.failed:
        raise typer.Exit(3 if report.sources else 1)


def _show_crawled(report: "CrawlReport", names_sources: bool) -> None:
    counts = f"{report.new:,} new, {report.changed:,} changed, {report.unchanged:,} unchanged"
    show(f"{counts}, {len(report.skipped):,} skipped.")
    if report.nested:
        tell(f"{counted(report.nested, 'SKILL.md file')} inside another skill's folder came with that skill, as files.")
    for skip in report.skipped[:MOST_LISTED]:
        place = f"{skip.source}/{skip.path}" if names_sources and skip.path else skip.path
        tell(f"Skipped {place or skip.source}: {skip.reason}.")
    for found in report.candidates[:MOST_LISTED]:
        show(f"{found.id} {one_line(found.name)} ({found.state})")
    if len(report.candidates) > MOST_LISTED:
        tell("--json lists every candidate.")
    if len(report.skipped) > MOST_LISTED:
        tell("--json lists every skip.")


@sources_app.callback()
def sources(context: typer.Context, as_json: Json = False) -> None:
    """List, add, mark, remove, block and purge sources."""
    if context.invoked_subcommand:
        return
    from skilldesk.crawler.sources import list_sources

    rows = list_sources(desk_or_blank().db)
    if as_json:
        show_json(rows)
        return
    shown = [dict(row, folders=", ".join(row.folders) or "all", standing=row.standing_in_words) for row in rows]
    columns = ("id", "source", "folders", "standing", "skills", "admitted", "result", "detail")
    show_rows(shown, columns, False, "There are no sources. Try `skilldesk crawl owner/repo`.")


@sources_app.command()
def add(sources: Sources) -> None:
    """Watch sources from the next run on.

    An owner's name adds that owner's skill repositories, and those that it publishes later.
    """
    from skilldesk.crawler.addresses import is_owner
    from skilldesk.crawler.discovery.search import Search
    from skilldesk.crawler.hosts.github_api import GitHubApi
    from skilldesk.crawler.watching import watch

    desk = open_desk()
    github = GitHubApi(desk)
    for text in sources:
        if is_owner(text):
            count = Search(desk, github).watch_owner(text)
            later = " Runs pick up its later ones." if count else " It is not watched."
            tell(f"Found {counted(count, 'repository', 'repositories')} of {text}.{later}")
        else:
            source, _ = watch(desk, github, text, with_login=True)
            folders = f"{', '.join(source.folders)} in " if source.folders else ""
            tell(f"Watching {folders}{source.location}.")


@sources_app.command()
def team(
    source: Annotated[str, typer.Argument(help="owner/repo[@ref], a git URL, a folder's web page or a folder.")],
    collection: Annotated[
        str, typer.Option(metavar="NAME", help="What is admitted from it joins this.", show_default=False)
    ] = "",
    off: Annotated[bool, typer.Option("--off", help="Treat it like any other source again.")] = False,
) -> None:
    """Mark a source as the team's own, and crawl it.

    What is merged there comes first for review, with its commit and author, and needs no licence.

    Example: skilldesk sources team acme/skills --collection backend
    """
    from skilldesk.crawler import sources
    from skilldesk.crawler.hosts.github_api import GitHubApi
    from skilldesk.crawler.watching import watch
    from skilldesk.skills.collections import collection_name

    if off == bool(collection):
        raise typer.BadParameter("Give either --collection NAME or --off.")
    desk = open_desk()
    if off:
        unmarked = sources.set_team_collection(desk.db, sources.find_source(desk, source).id, "")
        tell(f"{unmarked.location} is no longer marked as the team's. Its entries stay in their collections.")
        return
    collection = collection_name(collection)
    watched, _ = watch(desk, GitHubApi(desk), source, with_login=True)
    sources.set_team_collection(desk.db, watched.id, collection)
    tell(f"{watched.location} is the team's own. What you admit from it joins {collection}.")
    crawl([source])


@sources_app.command()
def remove(source: SourceOrOwner) -> None:
    """Stop following a source, or all of an owner's.

    What was found stays in the queue.
    """
    from skilldesk.crawler import sources

    for name in sources.remove_named(desk_or_blank(), source):
        tell(f"No longer following {name}.")


def _set_blocked(source: str, reason: str, blocked: bool) -> str:
    """Returns the name of what was blocked or unblocked."""
    from skilldesk.crawler import sources
    from skilldesk.crawler.addresses import is_owner
    from skilldesk.registry import decide
    from skilldesk.registry.people import local_user

    desk = open_desk()
    target = source if is_owner(source) else sources.find_source(desk, source, add=blocked).id
    (decision,) = decide.block(desk, local_user(), target, reason, blocked=blocked)
    return decision.name


@sources_app.command()
def block(source: SourceOrOwner, reason: Reason = "") -> None:
    """Never crawl a source, and keep it off the shortlist."""
    tell(f"Blocked {_set_blocked(source, reason, blocked=True)}. What was admitted from it stays until revoked.")


@sources_app.command()
def unblock(source: SourceOrOwner, reason: Reason = "") -> None:
    """Lift a block."""
    tell(f"Unblocked {_set_blocked(source, reason, blocked=False)}.")


@sources_app.command()
def purge(source: SourceOrOwner, yes: Yes = False) -> None:
    """Delete whatever was never admitted from a source.

    Remove or block it too, or the next run fetches it again.
    """
    from skilldesk.crawler import sources

    desk = desk_or_blank()
    found = sources.sources_named(desk, source)
    confirm("Delete their unadmitted content?", (item.location for item in found), yes)
    tell(f"Deleted {counted(sum(sources.purge(desk.db, item.id) for item in found), 'revision')}.")
