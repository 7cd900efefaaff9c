"""The command check."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.output import Json, show, show_json, tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.skills.findings import Severity
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.judge.check.run import CheckedSkill, CheckReport
    from skilldesk.settings.load import Settings

app = typer.Typer()
_COLLISIONS = {
    "content": "It is in the register already, as {}.",
    "name": "The register's {} has its name, so it would be an update to that or need another name.",
    "description": "Its description is like that of {} in the register.",
}


@app.command()
def check(
    path: Annotated[Path, typer.Argument(help="A skill's folder, a subagent's file, or a repository.")],
    register: Annotated[
        str, typer.Option(metavar="SOURCE", help="Look for collisions in this export.", show_default=False)
    ] = "",
    fail_on: Annotated[Severity, typer.Option(case_sensitive=False, help="Exit 1 for this or worse.")] = Severity.ALARM,
    team: Annotated[bool, typer.Option("--team", help="They are the team's own, and need no licence.")] = False,
    sarif: Annotated[bool, typer.Option("--sarif", help="Print SARIF, for CI.")] = False,
    as_json: Json = False,
) -> None:
    """Show what a reviewer would see of your skill.

    It gives findings, the score, needs and collisions, and changes nothing.

    It exits with 1 for an alarm or a skill that cannot be read. In JSON and SARIF a note has the severity info, and a
    broad grant has warning.

    Example: skilldesk check skills/payroll
    """
    from skilldesk.judge.check.run import check
    from skilldesk.judge.check.sarif import as_sarif
    from skilldesk.judge.rules.conformance import LICENCE_RULES
    from skilldesk.router.collisions import Collider
    from skilldesk.settings.load import load_settings

    settings = load_settings()
    try:
        source, entries = _register_in_reach(settings, register)
    except SkilldeskError as error:
        if register:
            raise
        tell(str(error))
        source = ""
        entries = []
    with working() as progress:
        report = check(path, settings, Collider(entries, settings.router), progress)
    report.register = source
    if team:
        for skill in report.skills:
            skill.findings[:] = [finding for finding in skill.findings if finding.rule not in LICENCE_RULES]
    if sarif:
        show_json(as_sarif(report))
    elif as_json:
        show_json(report)
    else:
        _show(report)
    if report.skipped or report.reaches(fail_on):
        raise typer.Exit(1)


def _show(report: "CheckReport") -> None:
    for skill in report.skills:
        show("\n  ".join(one_line(line, 700) for line in _lines(skill)) + "\n")
    for skip in report.skipped:
        show(one_line(f"{skip.path} would be skipped: {skip.reason}.", 700))
    findings = [finding for skill in report.skills for finding in skill.findings]
    found = [finding.severity for finding in findings if finding.is_risk]
    tally = [counted(found.count(severity), severity) for severity in (Severity.ALARM, Severity.WARNING)]
    if grants := [finding for finding in findings if finding.is_grant]:
        tally.append(counted(len(grants), "grant"))
    show(f"{len(report.skills):,} checked: {', '.join(tally)}, {len(report.skipped):,} unreadable.")
    if not report.register:
        tell("No register was in reach, so collisions were not looked for. Name one with --register.")


def _register_in_reach(settings: "Settings", typed: str) -> tuple[str, Sequence[RoutedEntry]]:
    """Returns the source and entries of the register that is named or synced from, or else of this machine's own."""
    from skilldesk.laptop.sync.team_server import read_team_register, team_source
    from skilldesk.router.live import LiveRouter, NoIndex

    if source := team_source(settings, typed):
        return source, read_team_register(settings, source).entries
    try:
        return str(settings.home), LiveRouter(Home(settings.home), settings.router).current().entries()
    except NoIndex:
        return "", []


def _lines(skill: "CheckedSkill") -> Iterator[str]:
    yield f"{skill.name} ({skill.path})"
    yield f"The local judge gives its form a score of {skill.score}, which does not say how much it helps."
    yield from (f"{item.name} {item.level}/5: {item.reason}" for item in skill.criteria if item.level < 4)
    for found in skill.findings:
        yield f"{found.label}: {found.rule} at {skill.places[found.file]}:{found.line}. {found.why} {found.evidence}"
    for need in skill.needs:
        verb = "Needs" if need.required else "Mentions"
        problem = f": {need.problem}" if need.problem else ""
        yield f"{verb} the {need.kind} {need.name} ({need.file}:{need.line}){problem}"
    yield from (_COLLISIONS[row.by].format(row.entry) for row in skill.collisions)
