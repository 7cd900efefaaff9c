"""The commands sync and verify."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.output import Collections, Json, Yes, confirm, show, show_json, tell
from skilldesk.errors import SkilldeskError
from skilldesk.home import default_home
from skilldesk.laptop.agents.locations import CLAUDE_CODE, folders_of, project_folders
from skilldesk.laptop.agents.overridden import overridden_pins, seen_twice
from skilldesk.laptop.agents.synced import PINS_FILE
from skilldesk.laptop.sync.report import FAILED, SyncReport
from skilldesk.skills.entry import Kind
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.laptop.state.pins import PinningRepository
    from skilldesk.laptop.state.verify import Difference
    from skilldesk.laptop.sync.selection import Choice

app = typer.Typer()
Names = Annotated[list[str] | None, typer.Option("--name", metavar="NAME", help="This entry; repeatable.")]
Everything = Annotated[bool, typer.Option("--all", help="Every entry, whatever was chosen before.")]
Trust = Annotated[str, typer.Option(metavar="KEY", help="Accept only this key, from now on.", show_default=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]
Reset = Annotated[bool, typer.Option("--reset", help="Accept an older, forked or different register.")]


@app.command()
def sync(
    source: Annotated[
        str, typer.Argument(help="An export's folder, URL or git URL; by default, the last.", show_default=False)
    ] = "",
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Install skills as DIR/SLUG.")] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="claude-code, codex, cursor, copilot or gemini.")
    ] = None,
    collections: Collections = None,
    names: Names = None,
    everything: Everything = False,
    pin: Annotated[bool, typer.Option("--pin", help="Install into this repository, and pin these versions.")] = False,
    update: Annotated[bool, typer.Option("--update", help="Move this repository's pins to the newest.")] = False,
    trust: Trust = "",
    dry_run: DryRun = False,
    check: Annotated[bool, typer.Option("--check", help="Like --dry-run, but exit 1 if anything differs.")] = False,
    reset: Reset = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Install an export or a repository's pins.

    What was revoked is removed first, and every hash is checked.

    A git source is written URL.git#BRANCH:FOLDER. A choice of collections or names brings what those entries need, is
    remembered, and follows a rename. Subagents are installed only for Claude Code.

    Edits are moved to .skills.skilldesk/set-aside/. These are no edits unless they are committed: .env files,
    *.local.*, node_modules, .venv, and a JSON, TOML, YAML or INI file named config, settings, credentials, secrets or
    token.

    A pins file may be a stranger's, so a source that only it names needs confirmation and never gets the token.

    Example: skilldesk sync https://skills.example.com --pin
    """
    from skilldesk.laptop.sync.run import SyncOptions, sync
    from skilldesk.laptop.sync.selection import Choice
    from skilldesk.settings.load import load_settings

    if to and agent:
        raise typer.BadParameter("Give either --to DIR or --agent NAME.")
    choice = typed_choice(collections, names, everything)
    dry_run = dry_run or check
    pins = None
    repository = _repository_to_pin(source, to, agent) if pin else _pinned_repository(to, agent)
    if pin and source and repository and repository.is_relative:
        # As the pins will give it from now on.
        source = os.path.normpath(Path(source).absolute())
    if repository:
        pins = repository.pins
        folders = repository.folders
        if pin or update:
            choice = choice or Choice(pins.collections, pins.entries)
        elif choice:
            raise typer.BadParameter("This repository's skills are pinned. Add --update to change them.")
    elif update or not (to or agent):
        raise typer.BadParameter("There are no pins here. Give either --to DIR or --agent NAME, or use --pin.")
    else:
        folders = {Kind.SKILL: to} if to else folders_of(agent or "")
    options = SyncOptions(choice, pins, trust=trust, dry_run=dry_run, reset=reset, confirm=partial(_ask, yes))
    try:
        report = sync(default_home(), source, folders, load_settings().limits, options)
    except SkilldeskError:
        # Sweep even after a failure: a revocation may have arrived, or git may have restored a revoked skill.
        if not dry_run:
            tell_problems(*sweep_other_folders())
        raise
    if repository and choice and not (dry_run or report.failed):
        repository = repository.with_new_pins(report.source)
        report.notices += [f"Commit {repository.root / PINS_FILE}.", *repository.left_out_by_git()]
    if repository:
        report.notices += overridden_pins(repository.root)
    if agent and not repository:
        report.notices += seen_twice()
    others = [] if dry_run else sweep_other_folders()
    if as_json:
        show_json(asdict(report) | {"dry_run": dry_run})
    else:
        for line in change_lines(report, dry_run=dry_run):
            show(line)
    tell_problems(*others, report)
    would_change = report.exit_code or report.changes
    raise typer.Exit(FAILED if check and would_change else report.exit_code)


def typed_choice(collections: list[str] | None, names: list[str] | None, everything: bool) -> "Choice | None":
    from skilldesk.laptop.sync.selection import Choice
    from skilldesk.skills.collections import collection_name

    if not collections and not names:
        return Choice() if everything else None
    if everything:
        raise typer.BadParameter("Give either --all or what to choose.")
    return Choice(sorted(set(map(collection_name, collections or ()))), names or ())


def _ask(yes: bool, question: str, lines: Sequence[str]) -> None:
    """Always print the reasons, and then confirm."""
    for line in lines:
        tell(line)
    confirm(question, [], yes)


def _pinned_repository(folder: Path | None, agent: str | None = None) -> "PinningRepository | None":
    """Return the one whose pins fill the folder; with neither a folder nor an agent, the current one."""
    from skilldesk.laptop.state.pins import pinned_folder, pinned_repository

    if folder:
        return pinned_folder(folder)
    return None if agent else pinned_repository(Path())


def _repository_to_pin(source: str, to: Path | None, agent: str | None) -> "PinningRepository":
    from skilldesk.laptop.state.pins import (
        PinningRepository,
        Pins,
        is_relative_path,
        pinned_repository,
        repository_root,
    )

    root = repository_root(Path())
    paths = project_folders(agent or CLAUDE_CODE)
    if to:
        paths = {Kind.SKILL: Path(os.path.relpath(to.resolve(), root))}
    folders = {kind: path.as_posix() for kind, path in paths.items()}
    if repository := pinned_repository(root):
        if (to or agent) and repository.pins.folders != folders:
            raise typer.BadParameter("The pins name other folders. Delete those and the pins first.")
        return replace(repository, is_relative=is_relative_path(source)) if source else repository
    if not source:
        raise typer.BadParameter("Name the source to pin.")
    return PinningRepository(root, Pins(source=source, folders=folders), is_relative_path(source))


def sweep_other_folders() -> list[SyncReport]:
    """Apply the revocations that one sync has brought to every folder on this laptop, and say what went."""
    from skilldesk.laptop.sync.sweep import sweep

    reports = sweep(default_home())
    for place, report in reports.items():
        for name in report.removed:
            tell(f"{name} was revoked, and has been removed from {place}.")
        for row in report.set_aside:
            tell(f"That copy of {row.name} is set aside in {row.path}.")
    return list(reports.values())


def change_lines(report: SyncReport, *, dry_run: bool = False) -> Iterator[str]:
    would = "would be " if dry_run else ""
    for change, names in report.changes.items():
        for name in names:
            yield f"{would}{change}: {name}"
    for row in report.set_aside:
        yield f"{row.name} had changes or files of your own; that copy {would or 'is '}set aside in {row.path}"
    if report.unchanged:
        yield f"{report.unchanged:,} unchanged, at sequence {report.sequence}."
    elif report.sequence or not report.failed:
        yield f"At sequence {report.sequence}."


def tell_problems(*reports: SyncReport) -> None:
    """Say each once, with the failures last."""
    lines = []
    failures = []
    for report in reports:
        for name in report.in_the_way:
            lines.append(
                f"{name} was not installed: something that sync did not put there has its name. Move that away."
            )
        for path in report.committed:
            lines.append(f"{path} was revoked, but git's last commit still has it. {report.how_to_commit}")
        lines += report.notices
        failures += report.failed
    for line in dict.fromkeys(lines + failures):
        tell(line)


@app.command()
def verify(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="The folder to check.")] = None,
    as_json: Json = False,
) -> None:
    """Check installed files against the approved hashes.

    It takes a synced folder, an export or a repository with pins.
    """
    from skilldesk.laptop.hook.laptop_status import read_status
    from skilldesk.laptop.state.verify import Difference, verify

    status = read_status(default_home())
    if repository := _pinned_repository(folder):
        places = list(repository.folders.values())
        found = list(repository.differences(status.revoked.get(repository.pins.key, {})))
    else:
        places = [folder or Path()]
        found = verify(places[0])
    for place in places:
        found += [Difference(name, "revoked") for name in sorted(status.revoked_in(place))]
    problems = [row for row in found if row.matters]
    notices = [*overridden_pins(repository.root), *repository.left_out_by_git()] if repository else []
    litter = [row.path for row in found if row.problem == "litter"]
    if as_json:
        result = {"ok": not problems, "problems": problems, "litter": litter}
        show_json(result | {"notices": notices} if notices else result)
    else:
        show("\n".join(map(_in_words, problems)) or "Every file is as approved.")
        for notice in notices:
            tell(notice)
        if litter:
            tell(f"Passed over {counted(len(litter), 'file')} of litter, such as {litter[0]}. Sync deletes bytecode.")
        if own := [row.path for row in found if row.problem == "own"]:
            tell(f"Passed over {counted(len(own), 'file')} of your own settings and packages, such as {own[0]}.")
    kinds = {row.problem for row in problems}
    if repository and "revoked" in kinds:
        tell("What is pinned here was revoked. Run `skilldesk sync --update`, and commit.")
    elif repository and any(row.problem == "missing" and not row.cause for row in problems):
        tell("`skilldesk sync` installs what is missing. If it was revoked, run `skilldesk sync --update`, and commit.")
    raise typer.Exit(FAILED if problems else 0)


def _in_words(row: "Difference") -> str:
    cause = f" ({row.cause})" if row.cause else ""
    return one_line(f"{row.problem}: {row.path}{cause}", 1000)
