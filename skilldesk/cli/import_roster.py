"""The import command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk, publish
from skilldesk.cli.decide import reason_for_alarm
from skilldesk.cli.output import Json, Reason, Replace, ShareReason, Yes, confirm, show, show_json, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.progress import Count
from skilldesk.skills.findings import Finding, Severity, Skipped, alarms_among
from skilldesk.text.display import counted

if TYPE_CHECKING:
    from skilldesk.skills.reading.snapshot import Snapshot

app = typer.Typer()


@app.command("import")
def import_roster(
    path: Annotated[Path | None, typer.Argument(help="A skills folder, or a JSON Lines, JSON or CSV roster.")] = None,
    installed: Annotated[bool, typer.Option("--installed", help="The skills and subagents on this machine.")] = False,
    replace: Replace = False,
    reason: Reason = "",
    share_reason: ShareReason = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put your own skills straight into the register.

    This is recorded as your decision.

    Example: skilldesk import ./our-skills
    """
    from skilldesk.laptop.agents.installed import installed_folders
    from skilldesk.registry import decide, people
    from skilldesk.registry.dependencies import consequences
    from skilldesk.skills.roster import read_folders, read_roster

    if installed == bool(path):
        raise typer.BadParameter("Give either a PATH or --installed.")
    desk = open_desk()
    limits = desk.settings.limits
    roster = read_roster(path, limits) if path else read_folders("installed", installed_folders(Path.cwd()), limits)
    _tell_skipped(roster.skipped)
    if not roster.items:
        raise SkilldeskError(f"{path} holds nothing to import. Check the path." if path else "No skill is installed.")
    snapshots = [item.snapshot for item in roster.items]
    findings = _examine(snapshots)
    if any(map(alarms_among, findings)):
        reason = reason_for_alarm("import", reason, yes)
    names = ", ".join(snapshot.name for snapshot in snapshots)
    confirm(f"Import {counted(len(snapshots), 'entry', 'entries')}?", [names], yes)
    decisions, refused = decide.import_roster(
        desk, people.local_user(), roster, findings, reason, replace=replace, shares_reason=share_reason
    )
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
    for sentence in consequences(desk.db, decisions):
        tell(sentence)
    fetch_model(desk)
    publish(desk)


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
