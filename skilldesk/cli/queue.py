"""The commands queue, show and want."""

from typing import Annotated

import typer

from skilldesk.cli.context import candidate_numbers, fetch_model, open_desk, publish
from skilldesk.cli.output import Json, show, show_json, show_rows, working
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def queue(
    everything: Annotated[bool, typer.Option("--all", help="Every candidate, in any state.")] = False,
    more: Annotated[bool, typer.Option("--more", help="Fill today's shortlist up again.")] = False,
    as_json: Json = False,
) -> None:
    """Today's shortlist."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue import listing

    desk = open_desk()
    with working() as progress:
        prepare(desk, progress)
    rows = listing.search(desk.db, listing.Filter())[0] if everything else listing.todays_rows(desk, more=more)
    columns = ("id", "score", "judged_by", "alarms", "name", *(("state", "source", "path") if everything else ("why",)))
    waiting = listing.waiting_count(desk.db)
    empty = (
        f"Today's list is done; {waiting:,} wait. `queue --more` refills it."
        if waiting
        else "Nothing waits. Try `skilldesk run`."
    )
    show_rows(rows, columns, as_json, empty)


@app.command("show")
def show_candidate(
    named: Annotated[str, typer.Argument(metavar="ID", help="A number from `queue` or `search`, or a name.")],
    file: Annotated[str, typer.Option(metavar="PATH", help="Print this file of the skill.", show_default=False)] = "",
    preview: Annotated[bool, typer.Option("--preview", help="Also say what admitting it does to routing.")] = False,
    as_json: Json = False,
) -> None:
    """One candidate: its findings, verdict, copies and, for an update, its diff."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.details import details_of
    from skilldesk.skills.diff import difference
    from skilldesk.skills.secrets import masked
    from skilldesk.store.content import files_of

    desk = open_desk()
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
        return show_json(
            {**known.as_json(), "files": listed, "diff": diff, **({"preview": effects} if effects else {})}
        )
    from skilldesk.cli.describe import candidate_lines

    return show("\n".join(candidate_lines(known, files, diff, effects)))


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
        (wants.remove_want if remove else wants.add_want)(desk.db, " ".join(text))
        publish(desk)
        wants.check_wants(desk.db, local_router(desk))
    show_rows(wants.list_wants(desk.db), ("id", "met_by", "text"), as_json, "Nothing is wanted.")
