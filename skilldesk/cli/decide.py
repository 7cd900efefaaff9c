"""The commands that decide on candidates. Each shows what it is about to do, and binds the decision to that."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skilldesk.cli.context import candidate_numbers, desk_or_blank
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
from skilldesk.cli.output import IntoCollections, Json, Reason, Replace, ShareReason, Yes, confirm, tell_whole
from skilldesk.store.vocabulary import OPEN_STATES, REFUSED_STATES, State
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.registry.proposal import ProposedDecision
    from skilldesk.store.desk import Desk

app = typer.Typer()
Ids = Annotated[list[str], typer.Argument(metavar="ID", help="A number from `queue` or `search`, or a name.")]
Digest = Annotated[
    str, typer.Option(metavar="START", help="Decide only if the digest starts with this.", show_default=False)
]
WithNeeds = Annotated[bool, typer.Option("--with-needs", help="And the skills that they require.")]
WithPlugin = Annotated[bool, typer.Option("--with-plugin", help="And the rest of their plugins.")]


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
    files = file_edits_in(desk, proposal.ids[0], folder)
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
