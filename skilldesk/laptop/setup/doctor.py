"""Checking each part of a connected laptop. It needs no database."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents import claude_settings
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX, folders_of
from skilldesk.laptop.band.plugin import PLUGIN_NAME, proxy_advice
from skilldesk.laptop.hook.laptop_status import note_project, read_heard, revoked_in_project
from skilldesk.laptop.hook.launching import find_or_start_router, stop_router
from skilldesk.laptop.hook.loopback import running_router
from skilldesk.laptop.setup import hook_install, timers
from skilldesk.laptop.setup.connect import TRUST_IN_CODEX, band_files, band_folder, differing
from skilldesk.laptop.setup.connected import describe_example, routed_example
from skilldesk.laptop.setup.health_check import Check
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.environment import as_connected
from skilldesk.laptop.state.record import LaptopRecord
from skilldesk.laptop.state.verify import read_state, verify
from skilldesk.laptop.sync.resync import resync
from skilldesk.laptop.sync.run import SyncOptions
from skilldesk.laptop.sync.synced_folder import SyncReport, workshop_of
from skilldesk.progress import Progress
from skilldesk.settings.load import Settings
from skilldesk.skills.entry import Kind
from skilldesk.text.display import counted, one_line
from skilldesk.text.embedder import fetch_model

_FIRST_WITH_MODS = (2, 1, 287)
_RESYNC = "Run `skilldesk resync`."
_MEND_SOURCE = "It fails from this shell too: see the source's row. It will pass once that does."


def examine_laptop(home: Home, record: LaptopRecord, settings: Settings, progress: Progress) -> list[Check]:
    note_project(home, read_heard(home), Path())
    reports: dict[str, SyncReport] = {}
    parts: dict[str, Callable[[], Iterator[Check]]] = {"source": partial(_sources, home, settings, reports)}
    parts["project"] = partial(_project, home)
    parts["edits"] = partial(_set_aside, record)
    if record.connection:
        laptop = _Laptop(home, record.connection, settings, reports)
        parts |= {part.__name__: part for part in (laptop.folders, laptop.hooks, laptop.band, laptop.timer)}
        parts["routing"] = laptop.routing
    checks: list[Check] = []
    with as_connected(record.connection.variables if record.connection else {}):
        for name, part in parts.items():
            progress(f"Checking {name}")
            try:
                checks += part()
            except (SkilldeskError, OSError) as error:
                checks.append(Check(name, "failed", str(error)))
    return checks


def _sources(home: Home, settings: Settings, reports: dict[str, SyncReport]) -> Iterator[Check]:
    reports |= resync(home, settings.limits, SyncOptions(dry_run=True))
    of_agents = {line for place, report in reports.items() if place in AGENTS for line in report.failed}
    problems = dict.fromkeys(
        check for place, report in reports.items() for check in _problems(place, report, of_agents)
    )
    yield from problems
    failing = {report.source for report in reports.values() if report.failed}
    for contact in read_heard(home).cut_off:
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


def _project(home: Home) -> Iterator[Check]:
    for copy in revoked_in_project(read_heard(home), Path()):
        detail = f"{one_line(str(copy))} was revoked, but your agent can still load it."
        yield Check("project", "failed", detail, "Delete it, and commit that.")


def _set_aside(record: LaptopRecord) -> Iterator[Check]:
    """The timer moves these with nobody watching."""
    for folder in (folder for destination in record.destinations.values() for folder in destination.folders.values()):
        aside = workshop_of(folder) / "set-aside"
        if names := sorted({path.name for path in aside.glob("*/*")}):
            yield Check("set aside", "note", f"Your own copies of {', '.join(names)} are in {aside}.")


def _problems(place: str, report: SyncReport, of_agents: set[str]) -> Iterator[Check]:
    if report.failed:
        forget = f"If it is out of use, run `skilldesk resync --forget {shlex.quote(place)}`."
        fix = "" if report.failed[0] in of_agents else forget
        yield Check("source", "failed", report.failed[0], fix)
    if report.removed:
        detail = f"Withdrawn, but still in {place}: {', '.join(report.removed)}."
        yield Check("source", "failed", detail, "Run `skilldesk resync`.")
    for path in report.committed:
        yield Check("git", "failed", f"{path} was revoked, but git's last commit still has it.", report.how_to_commit)


@dataclass(frozen=True)
class _Laptop:
    home: Home
    connection: Connection
    settings: Settings
    # What a sync from this shell would do.
    reports: dict[str, SyncReport]

    @property
    def _reconnect(self) -> str:
        return f"Run `skilldesk connect {shlex.quote(self.connection.source)}`."

    def folders(self) -> Iterator[Check]:
        for agent in self.connection.agents:
            name, folders = f"{agent} skills", folders_of(agent)
            if not (state := read_state(folders[Kind.SKILL])).synced_at:
                yield Check(name, "failed", f"{folders[Kind.SKILL]} has not been synced.", self._reconnect)
            elif wrong := [row for folder in folders.values() for row in verify(folder) if row.problem != "litter"]:
                yield Check(
                    name, "failed", f"{one_line(wrong[0].path)} is {wrong[0].problem}.", "Run `skilldesk resync`."
                )
            else:
                held = counted(
                    sum(len(read_state(folder).installed) for folder in folders.values()), "entry", "entries"
                )
                chosen = ", ".join(state.collections + state.chosen) or "everything"
                yield Check(name, "ok", f"{held} ({chosen}), as approved; last synced at {state.synced_at}.")

    def hooks(self) -> Iterator[Check]:
        for file, agent in self.connection.hooks_files.items():
            name = f"{agent} hook"
            if hook_install.with_hook(file, hook_install.hook_command(self.home)):
                yield Check(name, "failed", f"It is not in {file}, or names another installation.", self._reconnect)
            elif agent == CLAUDE_CODE and claude_settings.has_hooks_off():
                yield Check(name, "failed", f"{file} switches all hooks off.", "Take disableAllHooks out of it.")
            elif agent == CODEX and not _codex_trusts(str(file)):
                yield Check(name, "note", "Codex has no record that you trust it.", TRUST_IN_CODEX)
            else:
                yield Check(name, "ok", f"It is in {file}.")

    def band(self) -> Iterator[Check]:
        if not self.connection.has_band:
            return
        if differing(band_files(self.home)):
            yield Check("band", "failed", f"{band_folder()} is missing or out of date.", self._reconnect)
        elif not claude_settings.is_enabled(f"{PLUGIN_NAME}@skills-dir"):
            yield Check("band", "note", "It is switched off in Claude Code.", "Switch it on with /plugin.")
        elif sys.platform == "win32" and (advice := proxy_advice()):
            yield Check("band", "note", "Claude Code would look for its router through your proxy.", advice)
        elif (version := _claude_version()) and version < _FIRST_WITH_MODS:
            needed = ".".join(map(str, _FIRST_WITH_MODS))
            yield Check("band", "note", f"It needs Claude Code {needed}; the hook does not.", "Run `claude update`.")
        else:
            yield Check("band", "ok", f"It is in {band_folder()}.")
        was_running = running_router(self.home)
        find_or_start_router(self.home)
        if not was_running:
            stop_router(self.home)
        yield Check("local router", "ok", "It is running." if was_running else "It starts when the band needs it.")

    def timer(self) -> Iterator[Check]:
        if not self.connection.scheduler:
            fix = f"Have this run every hour: {shlex.join(timers.resync_command(self.home))}"
            yield Check("timer", "note", "None was installed.", fix)
            return
        timer = timers.timer_for(self.connection.scheduler, self.home, self.connection.timer_name)
        if differing(timer.files) or not timer.is_on():
            yield Check("timer", "failed", f"{timer.scheduler} does not run the hourly sync.", self._reconnect)
        elif problem := self.connection.timer_problem:
            fix = "Run `skilldesk resync`, which tries it again."
            if any(report.failed for report in self.reports.values()):
                fix = _MEND_SOURCE
            yield Check("timer", "failed", f"Its last sync failed. {problem}", fix)
        else:
            yield Check("timer", "ok", f"{timer.scheduler} runs the sync every hour.")

    def routing(self) -> Iterator[Check]:
        try:
            fetch_model(self.settings.router)
        except SkilldeskError as error:
            yield Check("model", "note", str(error))
        example = routed_example(self.home, self.connection, self.settings.router)
        yield Check("routing", "ok" if example and example.picks else "note", describe_example(example))


def _codex_trusts(hooks_file: str) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        states = tomllib.loads((AGENTS[CODEX].own / "config.toml").read_text("utf-8-sig"))["hooks"]["state"]
        return any(key.startswith(f"{hooks_file}:user_prompt_submit") and states[key]["trusted_hash"] for key in states)
    return False


def _claude_version() -> tuple[int, ...]:
    with suppress(OSError, subprocess.SubprocessError):
        if program := shutil.which("claude"):
            said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=20).stdout
            return tuple(map(int, re.findall(r"\d+", said)[:3]))
    return ()
