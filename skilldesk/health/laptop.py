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
from datetime import UTC, datetime, timedelta

from skilldesk.errors import SkilldeskError
from skilldesk.health.check import Check
from skilldesk.home import Home
from skilldesk.laptop import claude_settings, hook_install, timers
from skilldesk.laptop.agents import AGENTS, CLAUDE_CODE, CODEX, folders_of
from skilldesk.laptop.connect import TRUST_IN_CODEX, band_files, band_folder, differing
from skilldesk.laptop.connected import describe_example, resync, routed_example
from skilldesk.laptop.connection import Connection
from skilldesk.laptop.launching import find_or_start_router, stop_router
from skilldesk.laptop.loopback import running_router
from skilldesk.laptop.plugin import PLUGIN_NAME, proxy_advice
from skilldesk.laptop.verify import read_state, verify
from skilldesk.progress import Progress
from skilldesk.router.model import fetch_model
from skilldesk.settings.load import Settings
from skilldesk.skills.entry import Kind
from skilldesk.skills.text import counted, one_line

_FIRST_WITH_MODS = (2, 1, 287)
_OVERDUE = timedelta(days=1)


def examine_laptop(home: Home, connection: Connection, settings: Settings, progress: Progress) -> list[Check]:
    laptop, checks = _Laptop(home, connection, settings), list[Check]()
    parts: list[Callable[[], Iterator[Check]]]
    parts = [laptop.source, laptop.token, laptop.folders, laptop.hooks, laptop.band, laptop.timer, laptop.routing]
    with connection.as_connected():
        for part in parts:
            progress(f"Checking {part.__name__}")
            try:
                checks += part()
            except (SkilldeskError, OSError) as error:
                checks.append(Check(part.__name__, "failed", str(error)))
    return checks


@dataclass(frozen=True)
class _Laptop:
    home: Home
    connection: Connection
    settings: Settings

    @property
    def _reconnect(self) -> str:
        return f"Run `skilldesk connect {shlex.quote(self.connection.source)}`."

    def source(self) -> Iterator[Check]:
        reports = resync(self.home, self.connection, self.settings.limits, dry_run=True).values()
        removed = sorted({name for report in reports for name in report.removed})
        if failed := [line for report in reports for line in report.failed]:
            yield Check("source", "failed", failed[0])
        elif removed:
            yield Check(
                "source", "failed", f"Withdrawn, but still here: {', '.join(removed)}.", "Run `skilldesk resync`."
            )
        elif waiting := {name for report in reports for name in report.installed + report.updated}:
            yield Check("source", "note", f"{counted(len(waiting), 'entry', 'entries')} will come with the next sync.")
        else:
            yield Check("source", "ok", f"{self.connection.source} answers, and has nothing new.")

    def token(self) -> Iterator[Check]:
        if not self.home.token.exists():
            return
        # Windows has no such bits; there the folder is the user's own.
        if sys.platform != "win32" and self.home.token.stat().st_mode & 0o077:
            self.home.token.chmod(0o600)
            yield Check("token", "repaired", f"Others could read {self.home.token}; now only you can.")
        else:
            yield Check("token", "ok", f"Only you can read {self.home.token}.")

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
                is_overdue = datetime.now(UTC) - datetime.fromisoformat(state.synced_at) > _OVERDUE
                detail = f"{held} ({chosen}), as approved; last synced at {state.synced_at}."
                yield Check(name, "note", detail, "That is overdue.") if is_overdue else Check(name, "ok", detail)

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
        elif advice := proxy_advice():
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
        timer = timers.timer_for(self.connection.scheduler, self.home)
        if differing(timer.files) or not timer.is_on():
            yield Check("timer", "failed", f"{timer.scheduler} does not run the hourly sync.", self._reconnect)
        elif self.home.sync_failing.exists():
            yield Check("timer", "note", "Its last sync failed.", "Run `skilldesk resync` to see why.")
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
