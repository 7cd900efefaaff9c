"""The import command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import fetch_model, open_desk, publish
from skilldesk.cli.output import Json, Reason, Replace, ShareReason, Yes, confirm, show, show_json, tell, working
from skilldesk.progress import Count
from skilldesk.skills.findings import Finding, Severity, alarms_among
from skilldesk.text.display import counted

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
    from skilldesk.cli.describe import finding_line
    from skilldesk.errors import SkilldeskError
    from skilldesk.judge.rules import examine
    from skilldesk.laptop.agents.installed import installed_folders
    from skilldesk.registry import decide, people
    from skilldesk.registry.dependencies import consequences
    from skilldesk.skills.roster import read_folders, read_roster

    if installed == bool(path):
        raise typer.BadParameter("Give either a PATH or --installed.")
    desk = open_desk()
    limits = desk.settings.limits
    roster = read_roster(path, limits) if path else read_folders("installed", installed_folders(Path.cwd()), limits)
    for skip in roster.skipped:
        tell(f"Skipped {skip.path}: {skip.reason}.")
    if not roster.items:
        raise SkilldeskError(f"{path or 'This machine'} holds nothing to import. Check the path.")
    findings: list[list[Finding]] = []
    with working() as progress:
        for item in roster.items:
            progress(Count("Examining", len(findings), len(roster.items)))
            findings.append(examine(item.snapshot.files, item.snapshot))
    for item, found in zip(roster.items, findings, strict=True):
        for finding in found:
            if finding.severity != Severity.INFO:
                tell(f"{item.snapshot.name}: {finding_line(finding)}")
    if not reason and not yes and sys.stdin.isatty() and any(map(alarms_among, findings)):
        reason = typer.prompt("There is an alarm. Why import it anyway", err=True)
    names = ", ".join(item.snapshot.name for item in roster.items)
    confirm(f"Import {counted(len(roster.items), 'entry', 'entries')}?", [names], yes)
    decisions, refused = decide.import_roster(
        desk, people.local_user(), roster, findings, reason, replace=replace, shares_reason=share_reason
    )
    for skip in refused:
        tell(f"Skipped {skip.path}: {skip.reason}.")
    counts = {"imported": len(decisions), "unchanged": len(roster.items) - len(decisions) - len(refused)}
    show_json(counts | {"skipped": roster.skipped + refused}) if as_json else show(
        "{imported:,} imported, {unchanged:,} unchanged.".format(**counts)
    )
    for sentence in consequences(desk.db, decisions):
        tell(sentence)
    fetch_model(desk)
    publish(desk)
