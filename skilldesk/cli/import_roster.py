"""The import command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk, publish
from skilldesk.cli.deciding import reason_for_alarm
from skilldesk.cli.output import (
    MOST_LISTED,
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
    working,
)
from skilldesk.errors import SkilldeskError
from skilldesk.progress import Count
from skilldesk.skills.findings import Finding, Severity, Skipped, alarms_among
from skilldesk.text.display import counted, first_few

if TYPE_CHECKING:
    from skilldesk.skills.reading.snapshot import Snapshot
    from skilldesk.skills.roster import Roster

app = typer.Typer()


@app.command("import")
def import_roster(
    path: Annotated[Path | None, typer.Argument(help="A skills folder, or a JSON Lines, JSON or CSV roster.")] = None,
    installed: Annotated[bool, typer.Option("--installed", help="The skills and subagents on this machine.")] = False,
    collections: IntoCollections = None,
    replace: Replace = False,
    reason: Reason = "",
    share_reason: ShareReason = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put your own skills straight into the register.

    This is recorded as your decision, with the commit if the folder is in a clone.

    Importing again applies what changed, keeps the team's patches, and skips what was rejected or revoked. An alarm
    needs --reason.

    A roster may also be an MCP tools/list result. A row needs name and description. It may have body, kind (skill,
    agent, mcp-tool or doc), intents, cost_class and examples. In CSV, separate a list's items with ; or |.

    Example: skilldesk import ./our-skills --collection backend
    """
    from skilldesk.fleet.reach import not_reaching
    from skilldesk.laptop.agents.installed import installed_folders
    from skilldesk.registry import decide, people
    from skilldesk.registry.dependencies import consequences
    from skilldesk.registry.patches import patched_among
    from skilldesk.skills.collections import collection_name
    from skilldesk.skills.roster import read_folders, read_roster

    if installed == bool(path):
        raise typer.BadParameter("Give either a PATH or --installed.")
    into = [collection_name(typed) for typed in collections or ()]
    desk = open_desk()
    limits = desk.settings.limits
    roster = read_roster(path, limits) if path else read_folders("installed", installed_folders(Path.cwd()), limits)
    _tell_skipped(roster.skipped)
    if not roster.items:
        raise SkilldeskError(f"{path} holds nothing to import. Check the path." if path else "No skill is installed.")
    if path and path.is_dir():
        _add_commits(roster, path)
    snapshots = [item.snapshot for item in roster.items]
    findings = _examine(snapshots)
    if any(map(alarms_among, findings)):
        reason = reason_for_alarm("import", reason, yes)
    names = ", ".join(snapshot.name for snapshot in snapshots)
    for name in patched_among(desk.db, [snapshot.name for snapshot in snapshots]) if replace else ():
        tell(f"The team has changed {name}. If that entry is from another source, replacing it drops the change.")
    confirm(f"Import {counted(len(snapshots), 'entry', 'entries')}?", [names], yes)
    imported = decide.import_roster(
        desk,
        people.local_user(),
        roster,
        findings,
        reason,
        replace=replace,
        collections=into,
        shares_reason=share_reason,
    )
    decisions = imported.decisions
    refused = imported.skipped
    _tell_skipped(refused)
    unchanged = len(snapshots) - len(decisions) - len(refused)
    counts = {"imported": len(decisions), "unchanged": unchanged}
    if held := [decision for decision in decisions if decision.proposed.cause]:
        counts |= {"imported": 0, "proposed": len(decisions)}
        tell(f"The import waits for a second approver. {held[0].proposed.cause}")
    if as_json:
        show_json({**counts, "skipped": roster.skipped + refused})
    else:
        show(", ".join(f"{count:,} {word}" for word, count in counts.items()) + ".")
    changed = {name for decision in decisions for name in decision.entries}
    for sentence in [*imported.notes, *consequences(desk.db, decisions), *not_reaching(desk.db, changed)]:
        tell(sentence)
    fetch_model(desk)
    publish(desk)


def _add_commits(roster: "Roster", folder: Path) -> None:
    from skilldesk.git.clone import Clone

    clone = Clone(folder)
    if not clone.head:
        return
    roster.identity = clone.identity
    uncommitted = []
    for item in roster.items:
        if clone.is_committed(item.snapshot):
            item.snapshot.commit = clone.head
        else:
            uncommitted.append(item.snapshot.name)
    if uncommitted:
        tell(f"No commit is recorded for what differs from the last one: {first_few(uncommitted, MOST_LISTED)}.")


def _tell_skipped(skipped: list[Skipped]) -> None:
    for skip in skipped:
        tell(f"Skipped {skip.path}: {skip.reason}.")


def _examine(snapshots: list["Snapshot"]) -> list[list[Finding]]:
    """Return the findings of each, having shown its alarms and warnings."""
    from skilldesk.judge.rules import examine
    from skilldesk.queue.details import finding_line

    findings = []
    with working() as progress:
        for done, snapshot in enumerate(snapshots):
            progress(Count("Examining", done, len(snapshots)))
            findings.append(examine(snapshot.files, snapshot, is_own=True))
    for snapshot, found in zip(snapshots, findings, strict=True):
        for finding in found:
            if finding.severity != Severity.INFO:
                tell(f"{snapshot.name}: {finding_line(finding)}")
    return findings
