"""The commands queue, search, updates, show and want."""

from typing import Annotated

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank, fetch_model, open_desk, publish
from skilldesk.cli.output import Json, show, show_candidates, show_json, show_rows, tell, working
from skilldesk.cli.profile import INVITATION
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def queue(
    everything: Annotated[bool, typer.Option("--all", help="Every candidate, in any state.")] = False,
    more: Annotated[bool, typer.Option("--more", help="Pick a full shortlist afresh.")] = False,
    collection: Annotated[
        str, typer.Option(metavar="NAME", help="This group's own shortlist.", show_default=False)
    ] = "",
    as_json: Json = False,
) -> None:
    """List today's shortlist."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.profile.team import load_team
    from skilldesk.queue import listing
    from skilldesk.queue.updates.waiting import gone_upstream
    from skilldesk.shortlist.today import shortlist, todays_rows
    from skilldesk.skills.collections import collection_name

    if everything and collection:
        raise typer.BadParameter("--collection chooses a shortlist, and --all lists every candidate. Give one.")
    collection = collection and collection_name(collection)
    desk = desk_or_blank()
    with working() as progress:
        prepare(desk, progress)
    columns = ["id", "score", "judged_by", "alarms", "name"]
    empty = "Nothing waits. Try `skilldesk run`."
    if everything:
        rows, _ = listing.search(desk.db, listing.Filter())
        show_candidates(rows, [*columns, "state", "source", "path"], as_json, empty)
        return
    prepare(desk, only=[candidate.id for candidate, _ in shortlist(desk, collection, more=more)])
    rows = todays_rows(desk, collection)
    if len({row.collection for row in rows} - {""}) > 1:
        columns.append("collection")
    if waiting := listing.waiting_count(desk.db):
        empty = f"Today's list is done; {waiting:,} wait. `queue --more` refills it."
    show_candidates(rows, [*columns, "source", "why"], as_json, empty)
    with desk.db.read() as session:
        for deleted in gone_upstream(session):
            tell(deleted.notice)
        if rows and not load_team(session).parts:
            tell(INVITATION)


@app.command()
def search(
    text: Annotated[list[str], typer.Argument(help="A name, a source, or what the skill should do.")],
    count: Annotated[int, typer.Option("--limit", min=1, max=500, metavar="N", help="How many to list.")] = 20,
    as_json: Json = False,
) -> None:
    """Find candidates by words and meaning.

    The best come first, and copies are folded.

    Example: skilldesk search "postgres migrations"
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue import listing
    from skilldesk.search.find import find
    from skilldesk.shortlist.background_embedding import fill_if_short

    desk = desk_or_blank()
    fetch_model(desk)
    with working() as progress:
        prepare(desk, progress)
        progress("Reading new candidates")
        fill_if_short(desk)
    columns = ("id", "score", "alarms", "state", "folded", "name", "source", "description")
    if sources := listing.sources_named(desk.db, " ".join(text)):
        rows, _ = listing.search(desk.db, listing.Filter(sources=sources), size=count)
    else:
        rows = find(desk, " ".join(text), count)
    show_candidates(rows, columns, as_json, "Nothing matches. `skilldesk want` has runs look for it.")


@app.command()
def updates(as_json: Json = False) -> None:
    """List what changed upstream in admitted skills.

    Small changes come as one diff. Entries that have gone stale are listed too.
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.freshness import stale_entries
    from skilldesk.queue.updates.waiting import (
        Change,
        combined_diff,
        gone_upstream,
        snoozed_updates,
        update_ids,
        waiting_updates,
    )

    desk = desk_or_blank()
    prepare(desk, only=update_ids(desk.db))
    with desk.db.read() as session:
        waiting = waiting_updates(session)
        deleted = gone_upstream(session)
        stale = stale_entries(session)
        snoozed = snoozed_updates(session)
    if as_json:
        rows = [{**vars(row), "small": row.is_small} for row in waiting]
        show_json({"updates": rows, "deleted": deleted, "stale": stale, "snoozed": snoozed})
        return
    show_rows(waiting, ("id", "entry", "summary"), False, "No updates wait.")
    if small := [update for update in waiting if update.is_small]:
        show(f"\n{combined_diff(small)}\n")
        tell(f"To admit the small changes shown: skilldesk admit {' '.join(str(update.id) for update in small)}")
    for update in waiting:
        if Change.CLASH in update.changes:
            tell(f"{update.entry} is served as it was until you settle its clash: skilldesk show {update.id}")
    for row in snoozed:
        tell(f"The update {row.id} to {row.entry} is snoozed until {desk.settings.daily.local_time(row.until)}.")
    for entry in deleted + stale:
        tell(entry.notice)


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
    from skilldesk.cli.describe import candidate_json, candidate_lines
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.details import details_of
    from skilldesk.store.content import files_of
    from skilldesk.text.secrets import masked

    desk = desk_or_blank()
    (number,) = candidate_numbers(desk, [named])
    prepare(desk, only=[number])
    details = details_of(desk.db, number)
    files = files_of(desk.db, details.candidate.digest)
    if file:
        by_path = {item.path: item for item in files}
        if file not in by_path:
            raise SkilldeskError(f"Candidate {number} has no file {file}. `skilldesk show {number}` lists its files.")
        show(masked(by_path[file].text))
        return
    effects = None
    if preview:
        from skilldesk.registry.plan import Edits, plan_for
        from skilldesk.registry.preview import preview as preview_of

        fetch_model(desk)
        effects = preview_of(desk, plan_for(desk, number, Edits()))
    if as_json:
        show_json(candidate_json(desk, details, files, effects))
    else:
        show("\n".join(candidate_lines(desk, details, files, effects)))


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

    words = " ".join(text or ())
    if (remove or met_by) and not text:
        raise typer.BadParameter("name the want, by its words or id.")
    desk = open_desk() if text else desk_or_blank()
    if met_by:
        wants.close_want(desk.db, words, met_by)
    elif remove:
        wants.remove_want(desk.db, words)
    elif text:
        wants.add_want(desk.db, words)
    publish(desk)
    rows = wants.want_rows(desk.db, local_router(desk))
    show_rows(rows, ("id", "met_by", "may_be_met_by", "text"), as_json, "Nothing is wanted.")
    for row in rows:
        if row.may_be_met_by:
            tell(f"If you agree, `skilldesk want {row.id} --met-by {row.may_be_met_by}` closes that one.")
            break
