"""Checking each part of a laptop that syncs. It needs no database."""

import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.installation import has_routing
from skilldesk.laptop.agents import claude_settings
from skilldesk.laptop.agents.claude_policy import managed_settings
from skilldesk.laptop.agents.installed import lineage
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX, Delivery
from skilldesk.laptop.agents.overridden import overridden_pins
from skilldesk.laptop.band.plugin import PLUGIN_NAME, proxy_advice
from skilldesk.laptop.hook.laptop_status import note_project, read_status, revoked_in_project
from skilldesk.laptop.hook.launching import PROGRAM, find_or_start_router, stop_router
from skilldesk.laptop.hook.loopback import running_router
from skilldesk.laptop.setup import claude_code, timers
from skilldesk.laptop.setup.agent_settings import CannotEdit
from skilldesk.laptop.setup.connect import TRUST_IN_CODEX
from skilldesk.laptop.setup.example import describe_example, routed_example
from skilldesk.laptop.setup.health_check import Check
from skilldesk.laptop.setup.written_files import outdated, outdated_band_files, outdated_settings
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.environment import kept_environment
from skilldesk.laptop.state.folder_state import read_state
from skilldesk.laptop.state.record import LaptopRecord
from skilldesk.laptop.state.verify import verify
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.resync import resync
from skilldesk.laptop.sync.run import SyncOptions
from skilldesk.laptop.sync.synced_folder import set_aside_folder
from skilldesk.progress import Progress
from skilldesk.settings.load import Settings
from skilldesk.skills.entry import Kind
from skilldesk.text.display import counted, one_line
from skilldesk.text.versions import release_in

# The first release of Claude Code that can draw the band.
_FIRST_WITH_BAND = "2.1.287"
_RESYNC = "Run `skilldesk resync`."
_MEND_SOURCE = "It fails from this shell too: see the source's row. It will pass once that does."


def examine_laptop(home: Home, record: LaptopRecord, settings: Settings, progress: Progress) -> list[Check]:
    # The first part fills it with what a sync from this shell would do.
    reports: dict[str, SyncReport] = {}
    parts = {"source": _sources(home, settings, reports), "project": _project(home), "edits": _set_aside(record)}
    if connection := record.connection:
        reconnect = f"Run `skilldesk connect {shlex.quote(connection.source)}`."
        connection.program = connection.program or PROGRAM
        if CLAUDE_CODE in connection.agents:
            parts["policy"] = _policy(home, connection, reconnect)
        parts["folders"] = _folders(connection, reconnect)
        parts["hooks"] = _hooks(home, connection, reconnect)
        if connection.has_band and connection.claude.band != Delivery.TEAMS_PLUGIN:
            parts["band"] = _band(home, connection, reconnect)
        parts["timer"] = _timer(home, connection, reports, reconnect)
        parts["routing"] = _routing(home, connection, settings)
    checks: list[Check] = []
    with kept_environment(record.variables):
        for name, part in parts.items():
            progress(f"Checking {name}")
            try:
                checks += part
            except (SkilldeskError, OSError) as error:
                checks.append(Check(name, "failed", str(error)))
    return checks


def _sources(home: Home, settings: Settings, reports: dict[str, SyncReport]) -> Iterator[Check]:
    status = read_status(home)
    note_project(home, status, Path())
    reports |= resync(home, settings.limits, SyncOptions(dry_run=True))
    problems = dict.fromkeys(_sync_problems(reports))
    yield from problems
    failing = {report.source for report in reports.values() if report.failed}
    for contact in status.cut_off:
        yield Check("last sync", "failed", contact.in_words, _MEND_SOURCE if contact.source in failing else _RESYNC)
    if problems:
        return
    if waiting := {name for report in reports.values() for name in report.installed + report.updated}:
        yield Check("source", "note", f"{counted(len(waiting), 'entry', 'entries')} will come with the next sync.")
    else:
        sources = ", ".join(dict.fromkeys(report.source for report in reports.values()))
        yield Check("source", "ok", f"Nothing is new at {sources}, for {counted(len(reports), 'folder')}.")
    for notice in dict.fromkeys(notice for report in reports.values() for notice in report.notices):
        yield Check("sync", "note", notice)


def _sync_problems(reports: dict[str, SyncReport]) -> Iterator[Check]:
    # Forgetting a folder cannot mend a failure that the agents' own folders have too.
    of_agents = {line for place, report in reports.items() if place in AGENTS for line in report.failed}
    for place, report in reports.items():
        if report.failed:
            forget = f"If it is out of use, run `skilldesk resync --forget {shlex.quote(place)}`."
            yield Check("source", "failed", report.failed[0], "" if report.failed[0] in of_agents else forget)
        if report.removed:
            yield Check("source", "failed", f"Withdrawn, but still in {place}: {', '.join(report.removed)}.", _RESYNC)
        for path in report.committed:
            detail = f"{path} was revoked, but git's last commit still has it."
            yield Check("git", "failed", detail, report.how_to_commit)


def _project(home: Home) -> Iterator[Check]:
    for copy in revoked_in_project(read_status(home), Path()):
        detail = f"{one_line(str(copy))} was revoked, but your agent can still load it."
        yield Check("project", "failed", detail, "Delete it, and commit that.")
    for detail in overridden_pins(lineage(Path())[-1]):
        yield Check("pins", "note", detail)


def _policy(home: Home, connection: Connection, reconnect: str) -> Iterator[Check]:
    policy = managed_settings()
    if claude_code.has_changed(policy, home, connection):
        yield Check("policy", "failed", claude_code.CHANGED, reconnect)
    elif obstacles := [*claude_code.obstacles(policy, connection.claude), *claude_code.guard_advice(connection.claude)]:
        yield from (Check("policy", "failed", obstacle) for obstacle in obstacles)
    elif outdated(claude_code.marketplace_files(home, connection)):
        yield Check("policy", "failed", f"The plugins in {home.marketplace} are missing or out of date.", reconnect)
    elif connection.claude.skills != Delivery.FILES:
        yield Check("policy", "ok", "Claude Code gets the team's entries as a plugin.")


def _set_aside(record: LaptopRecord) -> Iterator[Check]:
    """The timer moves these with nobody watching."""
    for destination in record.destinations.values():
        for aside in map(set_aside_folder, destination.folders.values()):
            if names := sorted({path.name for path in aside.glob("*/*")}):
                yield Check("set aside", "note", f"Your own copies of {', '.join(names)} are in {aside}.")


def _folders(connection: Connection, reconnect: str) -> Iterator[Check]:
    for agent, folders in connection.folders.items():
        name = f"{agent} skills"
        state = read_state(folders[Kind.SKILL])
        if not state.synced_at:
            yield Check(name, "failed", f"{folders[Kind.SKILL]} has not been synced.", reconnect)
        elif wrong := [row for folder in folders.values() for row in verify(folder) if row.matters]:
            yield Check(name, "failed", f"{one_line(wrong[0].path)} is {wrong[0].problem}.", _RESYNC)
        else:
            count = sum(len(read_state(folder).installed) for folder in folders.values())
            chosen = ", ".join(state.collections + state.chosen) or "everything"
            detail = f"{counted(count, 'entry', 'entries')} ({chosen}), as approved; last synced at {state.synced_at}."
            yield Check(name, "ok", detail)


def _hooks(home: Home, connection: Connection, reconnect: str) -> Iterator[Check]:
    for file, agent in connection.hooks_files.items():
        name = f"{agent} hook"
        try:
            is_outdated = outdated_settings(home, connection, file)
        except CannotEdit as error:
            yield Check(name, "failed", str(error), f"Mend it. {reconnect}")
            continue
        if is_outdated:
            yield Check(name, "failed", f"It is not in {file}, or names another installation.", reconnect)
        elif agent == CLAUDE_CODE and connection.claude.hooks != Delivery.FILES:
            continue
        elif agent == CLAUDE_CODE and claude_settings.has_hooks_off():
            yield Check(name, "failed", f"{file} switches all hooks off.", "Take disableAllHooks out of it.")
        elif agent == CODEX and not _codex_trusts(file):
            yield Check(name, "note", "Codex has no record that you trust it.", TRUST_IN_CODEX)
        else:
            yield Check(name, "ok", f"It is in {file}.")


def _band(home: Home, connection: Connection, reconnect: str) -> Iterator[Check]:
    if not has_routing():
        yield Check("band", "failed", "This client has no routing, so the band cannot work.", reconnect)
        return
    folder = claude_code.band_folder(home, connection)
    if outdated_band_files(home, connection):
        yield Check("band", "failed", f"{folder} is missing or out of date.", reconnect)
    elif not claude_settings.is_enabled(f"{PLUGIN_NAME}@skills-dir"):
        yield Check("band", "note", "It is switched off in Claude Code.", "Switch it on with /plugin.")
    elif sys.platform == "win32" and proxy_advice():
        yield Check("band", "note", "Claude Code would look for its router through your proxy.", proxy_advice())
    elif _is_claude_too_old():
        detail = f"It needs Claude Code {_FIRST_WITH_BAND}; the hook does not."
        yield Check("band", "note", detail, "Run `claude update`.")
    else:
        yield Check("band", "ok", f"It is in {folder}.")
    if running_router(home):
        yield Check("local router", "ok", "It is running.")
    else:
        find_or_start_router(home)
        stop_router(home)
        yield Check("local router", "ok", "It starts when the band needs it.")


def _timer(home: Home, connection: Connection, reports: dict[str, SyncReport], reconnect: str) -> Iterator[Check]:
    if not connection.scheduler:
        fix = f"Have this run every hour: {shlex.join(timers.resync_command(connection, home))}"
        yield Check("timer", "note", "None was installed.", fix)
        return
    if not timers.timer_for(connection, home).is_current():
        detail = f"The hourly sync in {connection.scheduler} is missing, switched off or out of date."
        yield Check("timer", "failed", detail, reconnect)
    elif connection.timer_problem:
        fails_here = any(report.failed for report in reports.values())
        fix = _MEND_SOURCE if fails_here else "Run `skilldesk resync`, which tries it again."
        yield Check("timer", "failed", f"Its last sync failed. {connection.timer_problem}", fix)
    else:
        yield Check("timer", "ok", f"{connection.scheduler} runs the sync every hour.")


def _routing(home: Home, connection: Connection, settings: Settings) -> Iterator[Check]:
    if not has_routing():
        yield Check("routing", "note", describe_example(None))
        return
    from skilldesk.text.embedder import fetch_model

    try:
        fetch_model(settings.router)
    except SkilldeskError as error:
        yield Check("model", "note", str(error))
    example = routed_example(home, connection, settings.router)
    yield Check("routing", "ok" if example and example.picks else "note", describe_example(example))


def _codex_trusts(hooks_file: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        states = tomllib.loads((AGENTS[CODEX].own / "config.toml").read_text("utf-8-sig"))["hooks"]["state"]
        return any(key.startswith(f"{hooks_file}:user_prompt_submit") and states[key]["trusted_hash"] for key in states)
    return False


def _is_claude_too_old() -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        if program := shutil.which("claude"):
            ran = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=20)
            release = release_in(ran.stdout)
            return bool(release) and release < release_in(_FIRST_WITH_BAND)
    return False
