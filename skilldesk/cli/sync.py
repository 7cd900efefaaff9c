"""The commands sync and verify."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.output import Collections, Json, Yes, confirm, show, show_json, tell
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home, default_home
from skilldesk.skills.entry import Kind
from skilldesk.text.display import counted, one_line

if TYPE_CHECKING:
    from skilldesk.laptop.state.pins import PinningRepository
    from skilldesk.laptop.sync.synced_folder import SyncReport
    from skilldesk.laptop.sync.wanted import Confirm

app = typer.Typer()
Trust = Annotated[str, typer.Option(metavar="KEY", help="Accept only this key, from now on.", show_default=False)]


def asking(yes: bool) -> "Confirm":
    """It says why, even when it need not or cannot ask."""

    def ask(question: str, lines: Sequence[str]) -> None:
        for line in lines:
            tell(line)
        confirm(question, [], yes)

    return ask


@app.command()
def sync(
    source: Annotated[
        str, typer.Argument(help="An export's folder, URL or git URL; by default, the last.", show_default=False)
    ] = "",
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Install skills as DIR/SLUG.")] = None,
    agent: Annotated[str | None, typer.Option(help="claude-code, codex, cursor, copilot or gemini.")] = None,
    collections: Collections = None,
    names: Annotated[list[str] | None, typer.Option("--name", help="This entry; repeatable.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every entry, whatever was chosen before.")] = False,
    pin: Annotated[bool, typer.Option("--pin", help="Install into this repository, and pin these versions.")] = False,
    update: Annotated[bool, typer.Option("--update", help="Move this repository's pins to the newest.")] = False,
    trust: Trust = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")] = False,
    check: Annotated[bool, typer.Option("--check", help="The same, and exit 1 if there are any.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Accept an older, forked or different register.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Install an export or a repository's pins.

    What was revoked is removed first, and every hash is checked.

    Example: skilldesk sync https://skills.example.com --pin
    """
    from skilldesk.laptop.sync.run import SyncOptions, sync
    from skilldesk.laptop.sync.wanted import Choice
    from skilldesk.settings.load import load_settings

    if (to and agent) or (everything and (collections or names)):
        raise typer.BadParameter("Give either --to DIR or --agent NAME, and either --all or what to choose.")
    choice = Choice(collections or (), names or ()) if everything or collections or names else None
    repository, dry_run = _repository(source, to, agent, pin), dry_run or check
    if not repository and (update or not (to or agent)):
        raise typer.BadParameter("There are no pins here. Give either --to DIR or --agent NAME, or use --pin.")
    if repository and (pin or update):
        choice = choice or Choice(repository.pins.collections, repository.pins.entries)
    elif repository and choice:
        raise typer.BadParameter("This repository's skills are pinned. Add --update to change them.")
    folders = repository.folders if repository else _folders(to, agent)
    pins = repository.pins if repository else None
    options = SyncOptions(choice, pins, trust=trust, dry_run=dry_run, reset=reset, confirm=asking(yes))
    try:
        report = sync(default_home(), source, folders, load_settings().limits, options)
    except SkilldeskError:
        # It may have heard of a revocation all the same, and a checkout may have brought back an earlier one.
        if not dry_run:
            sweep_other_folders(default_home())
        raise
    if repository and choice and not (dry_run or report.failed):
        report.notices.append(f"Commit {repository.record(report.source)}.")
    if not dry_run:
        sweep_other_folders(default_home(), report)
    if as_json:
        show_json(asdict(report) | {"dry_run": dry_run})
        tell_problems(report)
    else:
        show_report(report, dry_run=dry_run)
    would_change = report.exit_code or report.installed or report.updated or report.removed
    raise typer.Exit(1 if check and would_change else report.exit_code)


def _folders(to: Path | None, agent: str | None) -> dict[Kind, Path]:
    from skilldesk.laptop.agents.locations import folders_of

    return {Kind.SKILL: to} if to else folders_of(agent or "")


def sweep_other_folders(home: Home, told: "SyncReport | None" = None) -> None:
    """A revocation that one sync has heard applies to every folder on this laptop."""
    from skilldesk.laptop.sync.resync import sweep

    for place, report in sweep(home).items():
        for name in report.removed:
            tell(f"{name} was revoked, and has been removed from {place}.")
        for row in report.set_aside:
            tell(f"That copy of {row.name} is set aside in {row.path}.")
        if told:
            report.committed = [path for path in report.committed if path not in told.committed]
            report.failed = [line for line in report.failed if line not in told.failed]
        tell_problems(report)


def _repository(source: str, to: Path | None, agent: str | None, pin: bool) -> "PinningRepository | None":
    """The one whose pins this sync is about, if any."""
    from skilldesk.laptop.agents.locations import CLAUDE_CODE, folders_of
    from skilldesk.laptop.state.pins import PinningRepository, Pins, pinned_folder, pinned_repository, repository_root

    if not pin:
        return None if agent else pinned_folder(to) if to else pinned_repository(Path())
    root, found = repository_root(Path()), pinned_repository(Path())
    if not (found or source):
        raise typer.BadParameter("Name the source to pin.")
    if found and not (to or agent):
        return found
    chosen = {Kind.SKILL: Path(os.path.relpath(to.resolve(), root))} if to else None
    folders = {
        kind: path.as_posix() for kind, path in (chosen or folders_of(agent or CLAUDE_CODE, project=True)).items()
    }
    if found and found.pins.folders != folders:
        raise typer.BadParameter("The pins name other folders. Delete those and the pins first.")
    return found or PinningRepository(root, Pins(source=source, folders=folders))


def show_report(report: "SyncReport", *, dry_run: bool = False) -> None:
    for line in change_lines(report, dry_run=dry_run):
        show(line)
    tell_problems(report)


def change_lines(report: "SyncReport", *, dry_run: bool = False) -> Iterator[str]:
    would = "would be " if dry_run else ""
    for change, names in (("installed", report.installed), ("updated", report.updated), ("removed", report.removed)):
        for name in names:
            yield f"{would}{change}: {name}"
    for row in report.set_aside:
        yield f"{row.name} was edited or put here by hand; that copy {would or 'is '}set aside in {row.path}"
    if report.sequence or not report.failed:
        yield f"{report.unchanged:,} unchanged, at sequence {report.sequence}."


def tell_problems(*reports: "SyncReport") -> None:
    """Say each once, with the failures last."""
    lines = []
    for report in reports:
        for name in report.in_the_way:
            lines.append(
                f"{name} was not installed: something that sync did not put there has its name. Move that away."
            )
        for path in report.committed:
            lines.append(f"{path} was revoked, but git's last commit still has it. {report.how_to_commit}")
        lines += report.notices
    lines += [line for report in reports for line in report.failed]
    for line in dict.fromkeys(lines):
        tell(line)


@app.command()
def verify(folder: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None, as_json: Json = False) -> None:
    """Check installed files against the approved hashes.

    It takes a synced folder, an export or a repository with pins.
    """
    from skilldesk.laptop.hook.laptop_status import read_heard
    from skilldesk.laptop.state.pins import pinned_folder, pinned_repository
    from skilldesk.laptop.state.verify import Difference, verify

    repository = pinned_folder(folder) if folder else pinned_repository(Path())
    heard = read_heard(default_home())
    found = (
        repository.differences(heard.revoked.get(repository.pins.key, {})) if repository else verify(folder or Path())
    )
    for place in repository.folders.values() if repository else [folder or Path()]:
        found += [Difference(name, "revoked") for name in sorted(heard.revoked_in(place))]
    problems = [row for row in found if row.problem != "litter"]
    litter = [row.path for row in found if row.problem == "litter"]
    if as_json:
        show_json({"ok": not problems, "problems": problems, "litter": litter})
    else:
        show(
            "\n".join(f"{row.problem}: {one_line(row.path, 1000)}" for row in problems) or "Every file is as approved."
        )
        if litter:
            tell(f"Passed over {counted(len(litter), 'file')} of litter, such as {litter[0]}. Sync deletes bytecode.")
    kinds = {row.problem for row in problems}
    if repository and "revoked" in kinds:
        tell("What is pinned here was revoked. Run `skilldesk sync --update`, and commit.")
    elif repository and "missing" in kinds:
        tell("`skilldesk sync` installs what is missing. If it was revoked, run `skilldesk sync --update`, and commit.")
    raise typer.Exit(1 if problems else 0)
