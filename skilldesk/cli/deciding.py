"""What the commands that decide have in common: asking for a reason, and acknowledging the decision."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from skilldesk.cli.context import fetch_model, publish, tell_not_arrived
from skilldesk.cli.output import show, show_json, tell

if TYPE_CHECKING:
    from skilldesk.store.desk import Desk
    from skilldesk.store.tables import Decision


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
