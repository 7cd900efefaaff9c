"""The commands that decide, from admit to undo. Each shows what it is about to do, and binds the decision to that."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank, fetch_model, publish, tell_not_arrived
from skilldesk.cli.output import (
    EntryName,
    IntoCollections,
    Json,
    Reason,
    Replace,
    ShareReason,
    Yes,
    confirm,
    show,
    show_json,
    tell,
    tell_whole,
)
from skilldesk.errors import SkilldeskError
from skilldesk.skills.findings import alarms_among
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.registry.file_edits import FileEdits
    from skilldesk.registry.proposal import ProposedDecision
    from skilldesk.store.desk import Desk
    from skilldesk.store.tables import Decision

app = typer.Typer()
Ids = Annotated[list[str], typer.Argument(metavar="ID", help="A number from `queue` or `search`, or a name.")]
Digest = Annotated[
    str, typer.Option(metavar="START", help="Decide only if the digest starts with this.", show_default=False)
]
Name = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Route it under this name.")]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="Serve it with this description.")]
Repair = Annotated[
    bool | None, typer.Option("--repair/--no-repair", help="Fix front matter that strict clients refuse.")
]
Intents = Annotated[
    list[str] | None, typer.Option("--intent", metavar="NAME", help="Route to it only for this intent; repeatable.")
]
Cost = Annotated[str | None, typer.Option("--cost-class", metavar="CLASS", help="light, medium, heavy or premium.")]
WithNeeds = Annotated[bool, typer.Option("--with-needs", help="And the skills that they require.")]
WithPlugin = Annotated[bool, typer.Option("--with-plugin", help="And the rest of their plugins.")]
From = Annotated[
    Path | None, typer.Option("--from", metavar="DIR", help="Serve the files as they are in this checkout.")
]
DropPatch = Annotated[bool, typer.Option("--drop-patch", help="Drop the team's changes to its files.")]
Examples = Annotated[
    list[str] | None, typer.Option("--example", metavar="TEXT", help="A request that it is for; repeatable.")
]
Cases = Annotated[
    list[int] | None,
    typer.Option(
        "--example-case", metavar="NUMBER", help="Take this saved case as an example too; it is then exported."
    ),
]


def _propose(
    desk: "Desk", named: Sequence[str], digest: str = "", states: Sequence[State] = OPEN_STATES
) -> "ProposedDecision":
    """Look up the named candidates, and have the rules examine any that they have not."""
    from skilldesk.judge.prepare import prepare
    from skilldesk.registry.proposal import ProposedDecision

    numbers = candidate_numbers(desk, named, states)
    prepare(desk, only=numbers)
    proposal = ProposedDecision(desk)
    for number in numbers:
        proposal.add(number, digest)
    return proposal


def _edits_in(desk: "Desk", candidate_id: int, folder: Path | None) -> "FileEdits":
    from skilldesk.registry.checkouts import edits_in

    if not folder:
        return {}
    edits = edits_in(desk, candidate_id, folder)
    for note in edits.notes:
        tell(note)
    return edits.files


def reason_for_alarm(verb: str, reason: str, yes: bool) -> str:
    """Ask for a reason, if none was given and there is someone to ask."""
    if reason or yes or not sys.stdin.isatty():
        return reason
    return str(typer.prompt(f"There is an alarm. Why {verb} it anyway", err=True))


def finish(desk: "Desk", decisions: Sequence["Decision"], as_json: bool) -> None:
    """Acknowledge the decisions, and then publish them. A failure to publish cannot undo them."""
    from skilldesk.queue.rows import DecisionRow
    from skilldesk.registry.dependencies import consequences
    from skilldesk.registry.entries import acknowledgement

    if as_json:
        show_json(list(map(DecisionRow.model_validate, decisions)))
    else:
        show("\n".join(map(acknowledgement, decisions)))
    if not any(decision.changes_register for decision in decisions):
        for sentence in consequences(desk.db, decisions):
            tell(sentence)
        return
    withdraws = any(decision.withdraws for decision in decisions)
    if not withdraws:
        fetch_model(desk)
    try:
        publish(desk)
    finally:
        # Last, so that nothing holds up a revocation.
        for sentence in consequences(desk.db, decisions):
            tell(sentence)
        if withdraws:
            tell_not_arrived(desk)


@app.command()
def admit(
    ids: Ids,
    reason: Reason = "",
    share_reason: ShareReason = False,
    with_needs: WithNeeds = False,
    with_plugin: WithPlugin = False,
    name: Name = None,
    replace: Replace = False,
    folder: From = None,
    keep: Annotated[
        Literal["ours", "theirs"] | None, typer.Option(help="Settle a clash for the team's lines, or upstream's.")
    ] = None,
    drop_patch: DropPatch = False,
    description: Description = None,
    repair: Repair = None,
    intents: Intents = None,
    cost_class: Cost = None,
    examples: Examples = None,
    example_cases: Cases = None,
    collections: IntoCollections = None,
    digest: Digest = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Admit candidates to the register.

    One with an alarm needs a reason.

    Example requests are offered from the verdict and the publisher's evaluations. What a skill requires comes only
    from its own source, and under --yes one with an alarm must be named.

    Example: skilldesk admit release-notes --collection backend
    """
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.patches.merging import Side
    from skilldesk.registry import decide, people
    from skilldesk.registry.batch import batch_for
    from skilldesk.registry.plan import Edits

    if len(set(ids)) > 1 and (name or description or example_cases or folder or keep or drop_patch):
        options = "--as, --description, --example-case, --from, --keep and --drop-patch"
        raise typer.BadParameter(f"{options} take one candidate at a time.")
    if len(list(filter(None, (folder, keep, drop_patch)))) > 1:
        raise typer.BadParameter("--from, --keep and --drop-patch each say what is served. Give one.")
    desk = desk_or_blank()
    proposal = _propose(desk, ids, digest)
    files = _edits_in(desk, proposal.ids[0], folder)
    side = Side(keep) if keep else None
    edits = Edits(name, description, repair, intents, cost_class, examples, collections or (), files, side, drop_patch)
    batch = batch_for(desk.db, proposal.ids, with_needs=with_needs, with_plugin=with_plugin)
    prepare(desk, only=batch.brought)
    for number, why in batch.brought.items():
        proposal.add(number, brought_as=why, refuses_alarms=yes)
    proposal.plan_admission(batch, edits, example_cases or [], replaces=replace)
    # Under --yes too, since a decision covers only what was shown.
    for line in proposal.advice + proposal.lines:
        tell_whole(line)
    if proposal.refusal:
        raise proposal.refusal
    if any(item.alarms for item in proposal.seen):
        reason = reason_for_alarm("admit", reason, yes)
    confirm(f"Admit {counted(len(proposal.seen), 'candidate')}?", [], yes)
    decisions = decide.admit(
        desk,
        people.local_user(),
        proposal.seen,
        reason,
        edits,
        replacing=proposal.replacing,
        as_batch=with_needs or with_plugin,
        shares_reason=share_reason,
    )
    finish(desk, decisions, as_json)


@app.command()
def reject(
    ids: Ids,
    reason: Reason = "",
    share_reason: ShareReason = False,
    with_plugin: WithPlugin = False,
    digest: Digest = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Reject candidates.

    The same bytes stay rejected when they come back.
    """
    from skilldesk.registry import decide, people
    from skilldesk.registry.batch import batch_for

    desk = desk_or_blank()
    proposal = _propose(desk, ids, digest)
    if with_plugin:
        batch = batch_for(desk.db, proposal.ids, with_needs=False, with_plugin=True)
        proposal = _propose(desk, [str(number) for number in (*proposal.ids, *batch.brought)])
    confirm(f"Reject {counted(len(proposal.seen), 'candidate')}?", proposal.lines, yes)
    finish(desk, decide.reject(desk, people.local_user(), proposal.seen, reason, shares_reason=share_reason), as_json)


@app.command()
def snooze(
    ids: Ids,
    days: Annotated[int, typer.Option(metavar="N", min=1, max=3650, help="For how long.")] = 7,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put candidates aside for some days."""
    from skilldesk.registry import decide, people

    desk = desk_or_blank()
    finish(desk, decide.snooze(desk, people.local_user(), _propose(desk, ids).seen, days, reason), as_json)


@app.command()
def reopen(ids: Ids, reason: Reason = "", yes: Yes = False, as_json: Json = False) -> None:
    """Put decided or snoozed candidates back in the queue."""
    from skilldesk.registry import decide, people

    desk = desk_or_blank()
    seen = _propose(desk, ids, states=(*REFUSED_STATES, State.SNOOZED)).seen
    finish(desk, decide.reopen(desk, people.local_user(), seen, reason), as_json)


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
    files = _edits_in(desk, entry.candidate_id, folder)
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


@app.command()
def undo(
    decision: Annotated[
        int | None, typer.Argument(help="Its number in `log`; by default, all that your last command did.")
    ] = None,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Reverse a decision with a new one."""
    from skilldesk.registry import decide, dependencies, people, undoing

    desk = desk_or_blank()
    person = people.local_user()
    undone = undoing.last_undoable(desk.db, person.name) if decision is None else undoing.undone_with(desk.db, decision)
    if not undone:
        raise SkilldeskError("None of your decisions can be undone. `skilldesk log` lists them.")
    lines = [f"Decision {old.sequence}: {old.action} {old.name}, by {old.who}." for old in undone]
    if decision is None or undone[0].is_batched:
        lines += undoing.left_standing(desk.db, undone)
    confirm("Undo it?", lines + dependencies.left_in_need(desk.db, undone), yes)
    finish(desk, decide.undo(desk, person, [old.sequence for old in undone], reason), as_json)
