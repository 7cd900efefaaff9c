"""Commands that look: queue, show, list, log, insights."""

from typing import Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk
from skilldesk.cli.output import Json, candidate_id, show, show_json, show_rows, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.skills.text import counted, one_line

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
    rows = listing.search(desk, listing.Filter())[0] if everything else listing.todays_rows(desk, more=more)
    for row in [] if as_json else rows:
        row["alarms"] = row["alarms"] or ""
    columns = ("id", "score", "judged_by", "alarms", "name", *(("state", "source", "path") if everything else ("why",)))
    waiting = listing.waiting_count(desk)
    empty = (
        f"Today's list is done; {waiting:,} wait. `queue --more` refills it."
        if waiting
        else "Nothing waits. Try `skilldesk run`."
    )
    show_rows(rows, columns, as_json, empty)


@app.command("show")
def show_candidate(
    number: Annotated[int, typer.Argument(metavar="ID", parser=candidate_id, help="From `queue`.")],
    file: Annotated[str, typer.Option(metavar="PATH", help="Print this file of the skill.", show_default=False)] = "",
    preview: Annotated[bool, typer.Option("--preview", help="Also say what admitting it does to routing.")] = False,
    as_json: Json = False,
) -> None:
    """One candidate: its findings, verdict, copies and, for an update, its diff."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.dossier import difference, dossier, files_of
    from skilldesk.skills.secrets import masked

    desk = open_desk()
    prepare(desk, only=[number])
    known = dossier(desk, number)
    files = files_of(desk, known.candidate.digest)
    if file:
        if not (found := next((item for item in files if item.path == file), None)):
            raise SkilldeskError(f"Candidate {number} has no file {file}. `skilldesk show {number}` lists its files.")
        return show(masked(found.text))
    data = known.as_json() | {
        "files": [{"path": f.path, "size": len(f.data), "executable": f.executable, "sha256": f.sha256} for f in files],
        "diff": difference(files_of(desk, known.admitted.digest), files) if known.admitted and files else "",
    }
    if preview:
        from skilldesk.registry.plan import Edits, plan_for
        from skilldesk.registry.preview import preview as preview_of

        fetch_model(desk)
        data["preview"] = preview_of(desk, plan_for(desk, number, Edits()))
    if as_json:
        return show_json(data)
    from skilldesk.cli.describe import candidate_lines

    return show("\n".join(candidate_lines(known, data)))


@app.command("list")
def list_register(as_json: Json = False) -> None:
    """The register."""
    from skilldesk.registry.entries import list_entries

    empty = "The register is empty. Admit something from `skilldesk queue`."
    show_rows(list_entries(open_desk()), ("name", "kind", "description"), as_json, empty)


@app.command()
def log(
    last: Annotated[int | None, typer.Option(min=1, max=2**31, help="Only the newest this many.")] = None,
    as_json: Json = False,
) -> None:
    """The decisions, oldest first."""
    from skilldesk.registry.entries import decision_log

    rows = [row | {"when": row["at"][:16].replace("T", " ")} for row in decision_log(open_desk(), last)]
    for row in [] if as_json else rows:
        row["action"] += f" {row['undoes']}" if row["undoes"] else ""
    show_rows(rows, ("sequence", "when", "who", "action", "name", "reason"), as_json, "Nothing has been decided yet.")


@app.command()
def insights(as_json: Json = False) -> None:
    """Unused entries, descriptions that need work, unmet requests, and how well scores predict decisions."""
    from skilldesk.queue.scores import predictions
    from skilldesk.registry import usage

    desk = open_desk()
    found = usage.insights(desk)
    found["predictions"] = predictions(desk)
    if as_json:
        return show_json(found)
    show(
        f"{counted(found['requests'], 'request')} in the last {usage.DAYS_KEPT} days; {found['unmet']:,} got no entry."
    )
    show(f"Never picked: {', '.join(found['unused']) or 'none'}")
    for row in found["descriptions_to_improve"]:
        show(f"{row['name']} was an unsure pick {row['unsure']} times of {row['picks']}; its description needs work.")
    for row in found["unmet_requests"]:
        show(f"Unmet {counted(row['times'], 'time')}: {one_line(row['request'])}")
    for row in found["predictions"]:
        show(row["in_words"])
    if found["unmet"] and not desk.settings.router.log_requests:
        tell("Set router.log_requests = true to see what the unmet requests were.")
    return None
