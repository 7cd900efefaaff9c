"""The profile command."""

from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import desk_or_blank, fetch_model, open_desk
from skilldesk.cli.output import Json, show, show_candidates, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.text.display import one_line

if TYPE_CHECKING:
    from skilldesk.profile.stored import Profile
    from skilldesk.profile.team import Team
    from skilldesk.store.desk import Desk

app = typer.Typer()
profile_app = typer.Typer(invoke_without_command=True)
app.add_typer(profile_app, name="profile")
Group = Annotated[
    str, typer.Option("--collection", metavar="NAME", help="The group that it is about.", show_default=False)
]
INVITATION = (
    "There is no profile, so the shortlist holds general skills. Give it one with `skilldesk profile read FOLDER` "
    'or `skilldesk profile say "we write launch emails"`.'
)


@profile_app.callback()
def profile(context: typer.Context, as_json: Json = False) -> None:
    """Show or change what the team works with.

    The profile orders the shortlist. Each part is listed with what the register has for it.

    Example: skilldesk profile say "We use Django and write release notes"
    """
    if not context.invoked_subcommand:
        _show(desk_or_blank(), as_json)


@profile_app.command()
def read(
    sources: Annotated[list[str], typer.Argument(help="The team's own: owner/repo, a git URL or a folder.")],
    collection: Group = "",
    as_json: Json = False,
) -> None:
    """Find projects' technologies and installed skills.

    Runs read them again. The skills' sources are crawled, and nothing of the projects is queued.

    It knows the manifests of npm, Python, .NET, Go, Rust, the JVM, Ruby, PHP, Terraform, containers, Kubernetes and
    CI, and reads 2,000 of them. A technology counts by its share of the code. Installed skills come from
    skills-lock.json, apm.lock.yaml and agents' folders.

    Example: skilldesk profile read acme/web acme/admin --collection frontend
    """
    from skilldesk.crawler.installed_sources import crawl_installed
    from skilldesk.crawler.projects import read_project
    from skilldesk.profile.stored import set_collections
    from skilldesk.skills.collections import collection_name

    collection = collection and collection_name(collection)
    desk = open_desk()
    failed = 0
    for source in sources:
        try:
            with working() as progress:
                project = read_project(desk, source, progress, with_login=True)
        except SkilldeskError as error:
            failed += 1
            tell(str(error))
            continue
        if collection:
            set_collections(desk.db, {project.source: collection})
        for problem in project.unreadable:
            tell(f"Skipped {project.name}/{problem}.")
        if not project.uses:
            tell(f"Nothing in {project.name} names a known technology. `profile say` takes a sentence instead.")
    if failed == len(sources):
        raise typer.Exit(1)
    with working() as progress:
        crawl_installed(desk, progress)
    _show(desk, as_json)
    if failed:
        raise typer.Exit(3)


@profile_app.command()
def say(
    text: Annotated[list[str], typer.Argument(help='Such as "we write launch emails" or "no Google Cloud".')],
    collection: Group = "",
    as_json: Json = False,
) -> None:
    """Add what no repository shows, or rule something out.

    A sentence rules out only what it plainly refuses, as in “no AWS”.
    """
    from skilldesk.profile.stored import Profile, say
    from skilldesk.profile.team import team_of

    desk = open_desk()
    say(desk.db, " ".join(text), collection)
    _show(desk, as_json)
    alone = team_of(Profile(sentences=[" ".join(text)]))
    used = ", ".join(part.label for part in alone.needs) or "nothing"
    tell(f"From that sentence, used: {used}; avoided: {', '.join(alone.excluded) or 'nothing'}.")


@profile_app.command()
def remove(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="A project, a sentence or a part.")],
    as_json: Json = False,
) -> None:
    """Take something out of the profile.

    Reading the projects again does not bring it back.
    """
    from skilldesk.profile.corrections import remove

    desk = desk_or_blank()
    for removed in remove(desk.db, names):
        tell(f"Removed {removed}.")
    _show(desk, as_json)


@profile_app.command()
def restore(
    part: Annotated[list[str], typer.Argument(help="A part that was taken out.")], as_json: Json = False
) -> None:
    """Bring back a part that was taken out."""
    from skilldesk.profile.corrections import restore

    desk = desk_or_blank()
    tell(f"Restored {restore(desk.db, ' '.join(part))}.")
    _show(desk, as_json)


@profile_app.command()
def compare(
    part: Annotated[list[str], typer.Argument(help="A part of the profile, such as PostgreSQL.")], as_json: Json = False
) -> None:
    """List the best waiting candidates for one part."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.profile.team import load_team
    from skilldesk.queue.listing import rows_of
    from skilldesk.shortlist.priority import rivals

    desk = desk_or_blank()
    with desk.db.read() as session:
        team = load_team(session)
    name = team.named(" ".join(part))
    if name not in team.parts:
        raise SkilldeskError("The profile has no such part. `skilldesk profile` lists them.")
    with working() as progress:
        prepare(desk, progress)
    columns = ("id", "score", "alarms", "name", "source", "description")
    show_candidates(rows_of(desk.db, rivals(desk, name)), columns, as_json, f"Nothing waits for {name}.")


def _show(desk: "Desk", as_json: bool) -> None:
    from skilldesk.judge.prepare import prepare
    from skilldesk.profile.stored import load_profile
    from skilldesk.profile.team import team_of
    from skilldesk.shortlist.coverage import coverage, installed_coverage

    with desk.db.read() as session:
        stored = load_profile(session)
    team = team_of(stored)
    if team.parts:
        fetch_model(desk)
    with working() as progress:
        prepare(desk, progress)
        parts = coverage(desk)
        in_use = installed_coverage(desk)
    if as_json:
        listed = [{**vars(part), "status": part.status} for part in parts]
        understood = {"parts": listed, "excluded": team.excluded, "language": team.language, "in_use": in_use}
        show_json(understood | vars(stored))
        return
    rows = [
        {
            "used": " ".join([part.name, ", ".join(part.versions)]),
            "from": one_line(part.origin, 50),
            "waiting": part.waiting,
            "admitted": ", ".join(part.admitted) or ("" if part.waiting else "(missing)"),
        }
        for part in parts
    ]
    show_rows(rows, ("used", "from", "waiting", "admitted"), False, INVITATION)
    if in_use:
        show("")
        rows = [
            {"id": skill.id or "", "in use": skill.name, "in": ", ".join(skill.projects), "status": skill.status}
            for skill in in_use
        ]
        show_rows(rows, ("id", "in use", "in", "status"), False, "")
    if lines := _lines_about(stored, team):
        show("".join(f"\n{one_line(line, 500)}" for line in lines))


def _lines_about(stored: "Profile", team: "Team") -> list[str]:
    from skilldesk.profile.team import avoided_by_some
    from skilldesk.text.language import ENGLISH, NAMES

    lines = []
    if team.excluded:
        lines.append(f"Avoided: {', '.join(team.excluded)}")
    lines += [f"Avoided in {name}: {', '.join(avoided)}" for name, avoided in avoided_by_some(stored).items()]
    if stored.removed:
        lines.append(f"Taken out: {', '.join(stored.removed)}. `skilldesk profile restore NAME` brings one back.")
    if team.language != ENGLISH:
        lines.append(f"Language: {NAMES[team.language]}")
    for project in stored.projects:
        lines.append(f"Read {project.source}, for the collection {stored.collection_of(project)}. {project.failure}")
    for sentence in stored.sentences:
        group = f", for the collection {stored.collections[sentence]}" if sentence in stored.collections else ""
        lines.append(f"You said{group}: {sentence}")
    return lines
