"""The commands that change an entry. Each shows what it is about to do, and binds the decision to that."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.deciding import finish, reason_for_alarm
from skilldesk.cli.edit_options import (
    Cases,
    Cost,
    Description,
    DropPatch,
    Examples,
    From,
    Intents,
    Name,
    Repair,
    file_edits_in,
)
from skilldesk.cli.output import (
    EntryName,
    Json,
    Reason,
    ShareReason,
    Yes,
    confirm,
    show,
    show_json,
    tell,
    tell_whole,
)
from skilldesk.skills.findings import alarms_among
from skilldesk.text.display import counted

app = typer.Typer()


@app.command()
def revoke(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="Entries of the register.")],
    reason: Reason = "",
    share_reason: ShareReason = False,
    with_carriers: Annotated[bool, typer.Option("--with-carriers", help="And entries that carry their files.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take entries out of the register, at once.

    Example: skilldesk revoke release-notes --reason "Replaced"
    """
    from skilldesk.registry import decide, dependencies, entries, people

    desk = desk_or_blank()
    seen = entries.served_digests(desk.db, names)
    carriers = {entry.name: entry.digest for entry in dependencies.carriers_of(desk.db, seen)}
    if carriers:
        tell(f"These carry its files, and would go on serving them: {', '.join(carriers)}.")
        if not (with_carriers or yes) and sys.stdin.isatty():
            with_carriers = typer.confirm("Revoke them too?", default=True, err=True)
    if with_carriers:
        seen |= carriers
    # Worked out only if it is shown, so that nothing holds up a revocation under --yes.
    lines = (line for name in seen for line in dependencies.needed_by(desk.db, name) or [name])
    confirm(f"Revoke {counted(len(seen), 'entry', 'entries')}?", lines, yes)
    finish(desk, decide.revoke(desk, people.local_user(), seen, reason, shares_reason=share_reason), as_json)


@app.command()
def checkout(
    named: Annotated[str, typer.Argument(metavar="NAME", help="An entry, or a candidate's number or name.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    as_json: Json = False,
) -> None:
    """Write a skill's files into a folder, to change them.

    An update that clashes with the team's change is written with conflict markers.

    Example: skilldesk checkout release-notes ./notes
    """
    from skilldesk.registry.checkouts import check_out

    written = check_out(desk_or_blank(), named, folder)
    if as_json:
        show_json(written)
    else:
        show(f"Wrote {counted(len(written.files), 'file')} to {folder}.")
    for note in written.notes:
        tell(note)
    command = ["edit", written.entry] if written.entry else ["admit", str(written.candidate)]
    tell(f"When you have changed them, run: skilldesk {shlex.join([*command, '--from', str(folder)])}")


@app.command()
def edit(
    entry_name: EntryName,
    folder: From = None,
    drop_patch: DropPatch = False,
    name: Name = None,
    description: Description = None,
    repair: Repair = None,
    intents: Intents = None,
    cost_class: Cost = None,
    examples: Examples = None,
    example_cases: Cases = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what it would do to routing.")] = False,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Change an entry's files, its name or how it is routed.

    A change to its files is merged into each later update. An empty --intent or --example clears that list.

    Example: skilldesk edit release-notes --from ./notes
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.details import finding_line
    from skilldesk.registry import decide, entries, people
    from skilldesk.registry.dependencies import needed_by
    from skilldesk.registry.examples import with_examples
    from skilldesk.registry.patches import report_on
    from skilldesk.registry.plan import Edits, plan_for
    from skilldesk.registry.preview import preview, preview_lines
    from skilldesk.registry.proposal import change_lines

    if folder and drop_patch:
        raise typer.BadParameter("--from and --drop-patch each say what is served. Give one.")
    desk = desk_or_blank()
    entry, _ = entries.served_files(desk.db, entry_name)
    prepare(desk, only=[entry.candidate_id])
    if intents:
        intents = list(filter(None, intents))
    files = file_edits_in(desk, entry.candidate_id, folder)
    edits = Edits(name, description, repair, intents, cost_class, examples, files=files, drops_patch=drop_patch)
    edits = with_examples(desk.db, entry.candidate_id, edits, example_cases or [])
    plan = plan_for(desk, entry.candidate_id, edits)
    report = report_on(desk, plan)
    lines = change_lines(desk.db, entry, plan.entry, plan.served)
    if plan.entry.digest != entry.digest:
        lines += [*map(finding_line, report.gained), *report.notes]
    if dry_run and as_json:
        show_json(preview(desk, plan))
    elif dry_run:
        show("\n".join([*lines, *preview_lines(preview(desk, plan))]))
    else:
        if plan.entry.name != entry.name:
            lines += needed_by(desk.db, entry.name)
        for line in lines:
            tell_whole(line)
        if alarms_among(report.gained):
            reason = reason_for_alarm("change", reason, yes)
        confirm(f"Change {entry.name}?", [], yes)
        finish(desk, decide.edit(desk, people.local_user(), entry.name, entry.digest, edits, reason), as_json)


@app.command()
def rollback(
    name: EntryName,
    to: Annotated[int, typer.Option(metavar="DECISION", help="The decision that admitted the version.")],
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Serve an entry as an earlier decision left it.

    It gets back the edits that it had then.
    """
    from skilldesk.registry import decide, entries, people
    from skilldesk.registry.proposal import change_lines
    from skilldesk.store.content import files_of

    desk = desk_or_blank()
    with desk.db.read() as session:
        entry = entries.get_entry(session, name)
        earlier = entries.version_after(session, entry, to)
    lines = change_lines(desk.db, entry, earlier, files_of(desk.db, earlier.digest))
    confirm(f"Roll {entry.name} back to decision {to}?", lines, yes)
    finish(desk, decide.roll_back(desk, people.local_user(), entry.name, entry.digest, to, reason), as_json)
