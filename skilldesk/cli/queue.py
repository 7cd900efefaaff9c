"""The commands queue, search, updates, show and want."""

from typing import Annotated

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank, fetch_model, open_desk, publish
from skilldesk.cli.output import Json, show, show_json, show_rows, tell, working
from skilldesk.cli.profile import INVITATION
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def queue(
    everything: Annotated[bool, typer.Option("--all", help="Every candidate, in any state.")] = False,
    more: Annotated[bool, typer.Option("--more", help="Pick a full shortlist afresh.")] = False,
    as_json: Json = False,
) -> None:
    """List today's shortlist."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.profile.team import load_team
    from skilldesk.queue import listing
    from skilldesk.queue.updates import gone_upstream
    from skilldesk.shortlist.today import shortlist, todays_rows

    desk = desk_or_blank()
    with working() as progress:
        prepare(desk, progress)
    if not everything:
        prepare(desk, only=[candidate.id for candidate, _ in shortlist(desk, more=more)])
    rows = listing.search(desk.db, listing.Filter())[0] if everything else todays_rows(desk)
    columns = ("id", "score", "judged_by", "alarms", "name", *(("state", "source", "path") if everything else ("why",)))
    waiting = listing.waiting_count(desk.db)
    empty = (
        f"Today's list is done; {waiting:,} wait. `queue --more` refills it."
        if waiting
        else "Nothing waits. Try `skilldesk run`."
    )
    show_rows(rows, columns, as_json, empty)
    with desk.db.read() as session:
        notices = [gone.notice for gone in gone_upstream(session)]
        notices += [INVITATION] * (bool(rows) and not load_team(session).parts)
    for notice in [] if everything else notices:
        tell(notice)


@app.command()
def search(
    text: Annotated[list[str], typer.Argument(help="A name, some words, or what the skill should do.")],
    count: Annotated[int, typer.Option("--limit", min=1, max=500, help="How many to list.")] = 20,
    as_json: Json = False,
) -> None:
    """Find candidates by words and meaning.

    The best come first, and copies are folded.

    Example: skilldesk search "postgres migrations"
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.search.find import find
    from skilldesk.shortlist.background_embedding import fill_if_short

    desk = desk_or_blank()
    fetch_model(desk)
    with working() as progress:
        prepare(desk, progress)
        progress("Reading new candidates")
        fill_if_short(desk)
    columns = ("id", "score", "alarms", "state", "folded", "name", "source", "description")
    show_rows(
        find(desk, " ".join(text), count), columns, as_json, "Nothing matches. `skilldesk want` has runs look for it."
    )


@app.command()
def updates(as_json: Json = False) -> None:
    """List what changed upstream in admitted skills.

    Small changes come as one diff. Entries that have gone stale are listed too.
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.freshness import stale_entries
    from skilldesk.queue.updates import combined_diff, gone_upstream, update_ids, waiting_updates

    desk = desk_or_blank()
    prepare(desk, only=update_ids(desk.db))
    with desk.db.read() as session:
        waiting, gone, stale = waiting_updates(session), gone_upstream(session), stale_entries(session)
    if as_json:
        rows = [{**vars(row), "small": row.is_small} for row in waiting]
        return show_json({"updates": rows, "deleted": gone, "stale": stale})
    show_rows(waiting, ("id", "entry", "summary"), False, "No updates wait.")
    if small := [update for update in waiting if update.is_small]:
        show(f"\n{combined_diff(small)}\n")
        tell(f"To admit the small changes shown: skilldesk admit {' '.join(str(update.id) for update in small)}")
    for notice in [*(row.notice for row in gone), *(row.notice for row in stale)]:
        tell(notice)
    return None


@app.command("show")
def show_candidate(
    named: Annotated[str, typer.Argument(metavar="ID", help="A number from `queue` or `search`, or a name.")],
    file: Annotated[str, typer.Option(metavar="PATH", help="Print this file of the skill.", show_default=False)] = "",
    preview: Annotated[bool, typer.Option("--preview", help="Also say what admitting it does to routing.")] = False,
    as_json: Json = False,
) -> None:
    """Show a candidate's findings, verdict, copies and diff.

    Example: skilldesk show release-notes
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.details import details_of
    from skilldesk.skills.capabilities import reach_of, token_cost
    from skilldesk.skills.diff import difference
    from skilldesk.skills.files import main_file
    from skilldesk.store.content import files_of
    from skilldesk.text.secrets import masked

    desk = desk_or_blank()
    (number,) = candidate_numbers(desk, [named])
    prepare(desk, only=[number])
    known = details_of(desk.db, number)
    files = files_of(desk.db, known.candidate.digest)
    if file:
        if not (found := next((item for item in files if item.path == file), None)):
            raise SkilldeskError(f"Candidate {number} has no file {file}. `skilldesk show {number}` lists its files.")
        return show(masked(found.text))
    diff = difference(files_of(desk.db, known.admitted.digest), files) if known.admitted and files else ""
    effects = None
    if preview:
        from skilldesk.registry.plan import Edits, plan_for
        from skilldesk.registry.preview import preview as preview_of

        fetch_model(desk)
        effects = preview_of(desk, plan_for(desk, number, Edits()))
    if as_json:
        listed = [{"path": f.path, "size": len(f.data), "executable": f.executable, "sha256": f.sha256} for f in files]
        main = main_file(known.candidate.kind)
        cost = token_cost(files, main, known.candidate.name, known.candidate.description)
        about = {**known.as_json(), "files": listed, "diff": diff, "touches": reach_of(files, main), "tokens": cost}
        return show_json(about | ({"preview": effects} if effects else {}))
    from skilldesk.cli.describe import candidate_lines
    from skilldesk.registry.dependencies import needed_by

    depended_on = needed_by(desk.db, known.entry.name) if known.entry else []
    return show("\n".join(candidate_lines(known, files, diff, effects, depended_on)))


@app.command()
def want(
    text: Annotated[list[str] | None, typer.Argument(help="What the register cannot do yet.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove this want, by its words or id.")] = False,
    met_by: Annotated[
        str, typer.Option(metavar="ENTRY", help="Close it: this entry meets it.", show_default=False)
    ] = "",
    as_json: Json = False,
) -> None:
    """Record something that the team needs, or list those.

    Its words join the searches until you say that it is met.

    Example: skilldesk want edit videos
    """
    from skilldesk.profile import wants
    from skilldesk.registry.publish import local_router

    desk = open_desk() if text else desk_or_blank()
    if (remove or met_by) and not text:
        raise typer.BadParameter("name the want, by its words or id.")
    if met_by:
        wants.close_want(desk.db, " ".join(text or ()), met_by)
    elif text:
        (wants.remove_want if remove else wants.add_want)(desk.db, " ".join(text))
    publish(desk)
    rows = wants.want_rows(desk.db, local_router(desk))
    show_rows(rows, ("id", "met_by", "may_be_met_by", "text"), as_json, "Nothing is wanted.")
    if unsure := next((row for row in rows if row.may_be_met_by), None):
        tell(f"If you agree, `skilldesk want {unsure.id} --met-by {unsure.may_be_met_by}` closes that one.")
