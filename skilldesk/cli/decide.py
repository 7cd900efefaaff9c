"""The commands that decide, from admit to undo. Each shows what it is about to do, and binds the decision to that."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank, fetch_model, publish, tell_not_arrived
from skilldesk.cli.output import Json, Reason, Replace, ShareReason, Yes, confirm, show, show_json, tell
from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.skills.findings import Severity
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.registry.decide import Seen
    from skilldesk.store.desk import Desk
    from skilldesk.store.tables import Decision

app = typer.Typer()
Ids = Annotated[list[str], typer.Argument(metavar="ID", help="A number from `queue` or `search`, or a name.")]
Digest = Annotated[str, typer.Option(help="Decide only if the digest starts with this.", show_default=False)]
Name = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Route it under this name.")]
Description = Annotated[str | None, typer.Option(help="Serve it with this description.")]
Repair = Annotated[
    bool | None, typer.Option("--repair/--no-repair", help="Fix front matter that strict clients refuse.")
]
Intents = Annotated[list[str] | None, typer.Option("--intent", help="Route to it only for this intent; repeatable.")]
Cost = Annotated[str | None, typer.Option("--cost-class", help="light, medium, heavy or premium.")]
WithPlugin = Annotated[bool, typer.Option("--with-plugin", help="And the rest of their plugins.")]
Examples = Annotated[list[str] | None, typer.Option("--example", help="A request that it is for; repeatable.")]
Cases = Annotated[
    list[int] | None,
    typer.Option(
        "--example-case", metavar="NUMBER", help="Take this saved case as an example too; it is then exported."
    ),
]


def _look_at(
    desk: "Desk", named: Sequence[str], digest: str = "", states: Sequence[State] = OPEN_STATES
) -> tuple[list["Seen"], list[str]]:
    from skilldesk.cli.describe import finding_line
    from skilldesk.judge.prepare import prepare
    from skilldesk.queue.details import details_of
    from skilldesk.registry.decide import Seen

    prepare(desk, only=(ids := candidate_numbers(desk, named, states)))
    seen, lines = [], []
    for known in (details_of(desk.db, number) for number in ids):
        candidate = known.candidate
        if not candidate.digest.startswith(digest):
            raise Conflict(f"Conflict: candidate {candidate.id} has digest {candidate.digest[:12]}. Look at it again.")
        seen.append(Seen.of(known.row))
        lines += [f"{candidate.id} {candidate.name} from {known.source.location}, digest {candidate.digest[:12]}"]
        lines += [*known.notices, *(finding_line(f) for f in known.findings if f.severity != Severity.INFO)]
    return seen, lines


def finish(desk: "Desk", decisions: Sequence["Decision"], as_json: bool) -> None:
    """Acknowledged before publishing, whose failure cannot undo the decision."""
    from skilldesk.queue.rows import DecisionRow
    from skilldesk.registry.dependencies import consequences
    from skilldesk.registry.entries import acknowledgement

    if as_json:
        show_json([DecisionRow.model_validate(decision) for decision in decisions])
    for decision in [] if as_json else decisions:
        show(acknowledgement(decision))
    if any(decision.changes_register for decision in decisions):
        if not any(decision.withdraws for decision in decisions):
            fetch_model(desk)
        try:
            publish(desk)
        finally:
            # Last, so that nothing holds up a revocation.
            for sentence in consequences(desk.db, decisions):
                tell(sentence)
            if any(decision.withdraws for decision in decisions):
                tell_not_arrived(desk)


@app.command()
def admit(
    ids: Ids,
    reason: Reason = "",
    share_reason: ShareReason = False,
    with_needs: Annotated[bool, typer.Option("--with-needs", help="And the skills that they require.")] = False,
    with_plugin: WithPlugin = False,
    name: Name = None,
    replace: Replace = False,
    description: Description = None,
    repair: Repair = None,
    intents: Intents = None,
    cost_class: Cost = None,
    examples: Examples = None,
    example_cases: Cases = None,
    collections: Annotated[
        list[str] | None, typer.Option("--collection", metavar="NAME", help="Put it in this collection; repeatable.")
    ] = None,
    digest: Digest = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Admit candidates to the register.

    One with an alarm needs a reason.

    Example: skilldesk admit release-notes --collection backend
    """
    from skilldesk.registry import decide
    from skilldesk.registry.batch import batch_for
    from skilldesk.registry.dependencies import needed_by
    from skilldesk.registry.examples import with_examples
    from skilldesk.registry.people import local_user
    from skilldesk.registry.plan import Edits, needs_repair, plan_for
    from skilldesk.skills.diff import difference

    if len(set(ids)) > 1 and (name or description or example_cases):
        raise typer.BadParameter("--as, --description and --example-case take one candidate at a time.")
    desk, edits = desk_or_blank(), Edits(name, description, repair, intents, cost_class, examples, collections or ())
    seen, lines = _look_at(desk, ids, digest)
    batch = batch_for(desk.db, [item.id for item in seen], with_needs=with_needs, with_plugin=with_plugin)
    for number, why in batch.brought.items():
        (item,), (first, *others) = _look_at(desk, [str(number)])
        if yes and item.alarms:
            raise SkilldeskError(
                f"{one_line(first)}, {why}, has an alarm. Read it with `skilldesk show {number}`, then name it too. "
                "Nothing was admitted."
            )
        seen.append(dataclasses.replace(item, is_brought=True))
        lines += [f"{first}; {why}", *others]
    replacing, together = [], [item.id for item in seen]
    for position, item in enumerate(seen):
        if item.state not in OPEN_STATES:
            continue
        own = edits.passed_on() if item.is_brought else edits
        own = with_examples(desk.db, item.id, own, [] if item.is_brought else example_cases or [])
        plan = plan_for(desk, item.id, own, together)
        seen[position] = dataclasses.replace(item, served_digest=plan.entry.digest, examples=own.examples)
        for example in plan.entry.examples if own.examples != edits.examples else []:
            tell(f"Example request for {plan.entry.name}: {example}")
        lines += difference(plan.upstream, plan.served).splitlines()
        if plan.clash and replace:
            replacing.append(plan.clash.digest)
            lines.append(f"It replaces {plan.clash.name}, which is another skill.")
        lines += [line for old in (plan.previous, plan.clash) if old for line in needed_by(desk.db, old.name)]
        lines += [f"Collections: {', '.join(plan.entry.collections)}"] if plan.entry.collections else []
        if needs_repair(plan) and not plan.entry.edits.repair and not plan.entry.edits.renamed:
            tell(f"Strict clients may refuse or rename {plan.entry.name}; --repair fixes its front matter.")
    for sentence in [*batch.missing, *["--with-needs admits what waits too."] * batch.could_bring]:
        tell(sentence)
    # Under --yes too, since a decision covers only what was shown.
    for line in lines:
        tell(line)
    if not reason and not yes and sys.stdin.isatty() and any(item.alarms for item in seen):
        reason = typer.prompt("There is an alarm. Why admit it anyway", err=True)
    confirm(f"Admit {counted(len(seen), 'candidate')}?", [], yes)
    as_batch = with_needs or with_plugin
    decisions = decide.admit(
        desk, local_user(), seen, reason, edits, replacing=replacing, as_batch=as_batch, shares_reason=share_reason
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
    seen, lines = _look_at(desk, ids, digest)
    if with_plugin:
        batch = batch_for(desk.db, [item.id for item in seen], with_needs=False, with_plugin=True)
        seen, lines = _look_at(desk, [str(number) for number in (*(item.id for item in seen), *batch.brought)])
    confirm(f"Reject {counted(len(seen), 'candidate')}?", lines, yes)
    finish(desk, decide.reject(desk, people.local_user(), seen, reason, shares_reason=share_reason), as_json)


@app.command()
def snooze(
    ids: Ids,
    days: Annotated[int, typer.Option(min=1, max=3650)] = 7,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put candidates aside for some days."""
    from skilldesk.registry import decide, people

    desk = desk_or_blank()
    finish(desk, decide.snooze(desk, people.local_user(), _look_at(desk, ids)[0], days, reason), as_json)


@app.command()
def reopen(ids: Ids, reason: Reason = "", yes: Yes = False, as_json: Json = False) -> None:
    """Put decided or snoozed candidates back in the queue."""
    from skilldesk.registry import decide, people

    desk = desk_or_blank()
    seen, _ = _look_at(desk, ids, states=(*REFUSED_STATES, State.SNOOZED))
    finish(desk, decide.reopen(desk, people.local_user(), seen, reason), as_json)


@app.command()
def revoke(
    names: Annotated[list[str], typer.Argument(metavar="NAME")],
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
    with desk.db.read() as session:
        seen = {entry.name: entry.digest for entry in (entries.get_entry(session, name) for name in names)}
    if carriers := dependencies.carriers_of(desk.db, seen):
        tell(f"These carry its files, and would go on serving them: {', '.join(entry.name for entry in carriers)}.")
        if not (with_carriers or yes) and sys.stdin.isatty():
            with_carriers = typer.confirm("Revoke them too?", default=True, err=True)
        if with_carriers:
            seen |= {entry.name: entry.digest for entry in carriers}
    lines = (line for name in seen for line in dependencies.needed_by(desk.db, name) or [name])
    confirm(f"Revoke {counted(len(seen), 'entry', 'entries')}?", lines, yes)
    finish(desk, decide.revoke(desk, people.local_user(), seen, reason, shares_reason=share_reason), as_json)


@app.command()
def edit(
    entry_name: Annotated[str, typer.Argument(metavar="NAME")],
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
    """Change how an entry is named and routed.

    An empty --intent or --example clears that list.
    """
    from skilldesk.registry import decide, entries, people
    from skilldesk.registry.dependencies import needed_by
    from skilldesk.registry.examples import with_examples
    from skilldesk.registry.plan import Edits, plan_for
    from skilldesk.registry.preview import preview, preview_lines
    from skilldesk.skills.diff import difference

    desk = desk_or_blank()
    edits = Edits(name, description, repair, intents and list(filter(None, intents)), cost_class, examples)
    entry, files = entries.served_files(desk.db, entry_name)
    edits = with_examples(desk.db, entry.candidate_id, edits, example_cases or [])
    plan = plan_for(desk, entry.candidate_id, edits)
    lines = [*entries.routing_changes(entry, plan.entry), *difference(files, plan.served).splitlines()]
    if dry_run:
        effects = preview(desk, plan)
        return show_json(effects) if as_json else show("\n".join([*lines, *preview_lines(effects)]))
    confirm(f"Change {entry.name}?", [*lines, *(needed_by(desk.db, entry.name) if name else [])], yes)
    return finish(desk, decide.edit(desk, people.local_user(), entry.name, entry.digest, edits, reason), as_json)


@app.command()
def rollback(
    name: str,
    to: Annotated[int, typer.Option(metavar="DECISION", help="The decision that admitted the version.")],
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Serve an entry as an earlier decision left it.

    It gets back the edits that it had then.
    """
    from skilldesk.registry import decide, entries, people
    from skilldesk.skills.diff import difference
    from skilldesk.store.content import files_of

    desk = desk_or_blank()
    entry, files = entries.served_files(desk.db, name)
    with desk.db.read() as session:
        earlier = entries.version_after(session, entry, to)
    changes = [
        *entries.routing_changes(entry, earlier),
        *difference(files, files_of(desk.db, earlier.digest)).splitlines(),
    ]
    confirm(f"Roll {entry.name} back to decision {to}?", changes, yes)
    finish(desk, decide.roll_back(desk, people.local_user(), entry.name, entry.digest, to, reason), as_json)


@app.command()
def undo(
    decision: Annotated[
        int | None, typer.Argument(help="Its number in `log`; by default, your last that can be.")
    ] = None,
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Reverse a decision with a new one."""
    from skilldesk.registry import decide, entries, people, undoing

    desk, person = desk_or_blank(), people.local_user()
    with desk.db.read() as session:
        undone = (
            undoing.last_undoable(desk.db, person.name)
            if decision is None
            else undoing.with_its_batch(session, entries.get_decision(session, decision))
        )
    if not undone:
        raise SkilldeskError("None of your decisions can be undone. `skilldesk log` lists them.")
    confirm("Undo it?", (f"Decision {d.sequence}: {d.action} {d.name}, by {d.who}." for d in undone), yes)
    finish(desk, decide.undo(desk, person, [d.sequence for d in undone], reason), as_json)
