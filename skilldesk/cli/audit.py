"""The command audit."""

import re
import sys
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import desk_or_blank
from skilldesk.cli.output import Json, show, show_json, show_rows, tell

if TYPE_CHECKING:
    from skilldesk.fleet.audit import Audit, AuditedRemoval, AuditedToken
    from skilldesk.store.desk import Desk

app = typer.Typer()
_MOST_SHOWN = 200


def _day(text: str) -> date:
    try:
        return datetime.strptime(re.sub("[/.]", "-", text.strip()), "%Y-%m-%d").replace(tzinfo=UTC).date()
    except ValueError:
        raise typer.BadParameter("Write the day as YYYY-MM-DD, such as 2026-12-22.") from None


def _day_option(help_text: str) -> object:
    return typer.Option(metavar="DAY", parser=_day, help=help_text, show_default=False)


@app.command()
def audit(
    entry: Annotated[str, typer.Argument(help="An entry, by any name that it has had.", show_default=False)] = "",
    person: Annotated[
        str, typer.Option(metavar="ADDRESS", help="What they decided and held.", show_default=False)
    ] = "",
    on: Annotated[date | None, _day_option("Only this day, in daily.zone.")] = None,
    since: Annotated[date | None, _day_option("From this day on.")] = None,
    until: Annotated[date | None, _day_option("Up to and including this day.")] = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="List what waits for a second approver.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: Json = False,
) -> None:
    """Show who approved what, and who held it when.

    Days are in daily.zone. A holding is dated by the sync that reported it, and has the first 16 characters of a
    digest. Unless an entry is named, it also lists tokens and removals of people.

    Example: skilldesk audit pdf-forms --on 2026-12-22
    """
    from skilldesk.fleet import audit as audits
    from skilldesk.fleet import audit_csv

    if on and (since or until):
        raise typer.BadParameter("Give either --on, or --since and --until.")
    if as_csv and (as_json or waiting):
        raise typer.BadParameter("--csv does not go with --json or --waiting.")
    desk = desk_or_blank()
    if waiting:
        _show_waiting(desk, as_json)
        return
    found = audits.audit(desk, audits.AuditQuestion(entry, person, on or since, on or until))
    if as_json:
        show_json(found)
    elif as_csv:
        sys.stdout.buffer.write(audit_csv.as_csv(found).encode())
    else:
        _show_tables(desk, found, shows_evidence=bool(entry))
    if found.warning:
        tell(found.warning)


def _show_waiting(desk: "Desk", as_json: bool) -> None:
    from skilldesk.registry.approvals import lapsed_proposals, waiting_proposals

    with desk.db.read() as session:
        waiting = waiting_proposals(session)
        lapsed = lapsed_proposals(session, waiting)
    rows = [
        {
            "decision": one.first.sequence,
            "proposed_by": one.first.who,
            "entries": ", ".join(part.name for part in one.parts),
            "why": one.cause,
        }
        for one in waiting
    ]
    show_rows(rows, ("decision", "proposed_by", "entries", "why"), as_json, "Nothing waits for a second approver.")
    for one in lapsed:
        tell(f"{one.in_words} Propose {one.names} again, or dismiss this with `skilldesk undo {one.first.sequence}`.")


def _show_tables(desk: "Desk", found: "Audit", *, shows_evidence: bool) -> None:
    local = desk.settings.daily.local_time
    decisions = found.decisions[-_MOST_SHOWN:]
    rows = [
        vars(row) | {"at": local(row.at), "action": row.action_in_words, "digest": row.digest[:12]} for row in decisions
    ]
    columns = ("sequence", "at", "action", "entry", "digest", "person", "known_by", "proposed_by", "reason")
    show_rows(rows, columns, False, "No decision matches.", whole=True)
    for row in decisions if shows_evidence else ():
        if row.upstream_digest:
            show(f"\nDecision {row.sequence} was made on {row.evidence}")
            for finding in row.findings:
                show(f"  {finding}")
    show()
    rows = [
        vars(row) | {name: local(getattr(row, name)) for name in ("since", "until", "last_sync")}
        for row in found.holdings[:_MOST_SHOWN]
    ]
    held = ("entry", "digest", "laptop", "person", "since", "until", "last_sync")
    show_rows(rows, held, False, "No laptop that checks in held it.", whole=True)
    _show_periods(desk, "Tokens:", found.tokens)
    _show_periods(desk, "Removals:", found.removals)
    if max(len(found.decisions), len(found.holdings), len(found.tokens), len(found.removals)) > _MOST_SHOWN:
        show(f"A table shows {_MOST_SHOWN} rows. --csv and --json give all.")


def _show_periods(desk: "Desk", heading: str, periods: "Sequence[AuditedToken | AuditedRemoval]") -> None:
    if not periods:
        return
    local = desk.settings.daily.local_time
    rows = [vars(row) | {"since": local(row.since), "until": local(row.until)} for row in periods[-_MOST_SHOWN:]]
    show()
    show(heading)
    show_rows(rows, tuple(rows[0]), False, "", whole=True)
