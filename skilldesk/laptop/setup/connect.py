"""Setting a laptop up. The whole plan is made, and can be shown, before anything changes."""

import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX, SYNCED_AGENTS, folders_of
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.setup import hook_install, timers
from skilldesk.laptop.setup.written_files import (
    band_folder,
    note_new_folders,
    outdated,
    outdated_band_files,
    write_reversibly,
)
from skilldesk.laptop.state.connection import TIMER_NAME, Connection
from skilldesk.laptop.state.environment import agents_variables, lasting_variables, variables_to_keep
from skilldesk.laptop.state.folder_state import SyncState, read_state
from skilldesk.laptop.state.record_file import read_record, save_connection
from skilldesk.laptop.sync.download import source_address
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.selection import Choice
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits
from skilldesk.text.display import counted

TRUST_IN_CODEX = "In Codex, run /hooks and trust the skilldesk hook. Until then Codex skips it without a word."
_MOST_NAMED = 5


@dataclass(frozen=True)
class ConnectOptions:
    source: str
    # With none, those that are installed.
    agents: Sequence[str]
    band: bool
    timer: bool
    # None leaves it as it was.
    notes: bool | None = None


@dataclass(frozen=True)
class Step:
    description: str
    take: Callable[[], object]


class ConnectPlan:
    def __init__(self, home: Home, limits: Limits, options: ConnectOptions, sync_options: SyncOptions) -> None:
        self._home = home
        self._limits = limits
        self._record = read_record(home)
        self.steps: list[Step] = []
        # By agent: what a sync would do and, once the steps are taken, what it did.
        self.syncs: dict[str, SyncReport] = {}
        # What only the user can do.
        self.left_to_do: list[str] = []
        self.failed: list[str] = []
        source = source_address(options.source)
        self.connection = self._record.connection or Connection(source=source, variables=variables_to_keep())
        self.connection.source = source
        self._plan_variables()
        self._add_agents(options.agents or _installed_agents())
        note_new_folders(self.connection, [home.folder])
        self._plan_syncs(sync_options)
        self._plan_hooks()
        self._plan_notes(options.notes)
        self._plan_band(options.band)
        self._plan_timer(options.timer)

    def carry_out(self) -> None:
        """One step's failure stops no other."""
        save_connection(self._home, self.connection)
        for step in self.steps:
            try:
                step.take()
            except (SkilldeskError, OSError) as error:
                self.failed.append(f"{step.description} That failed: {error}")

    def _plan_variables(self) -> None:
        kept = self.connection.variables
        present = self.connection.variables = variables_to_keep()
        if agents_variables(kept) != agents_variables(present):
            raise SkilldeskError(
                "This laptop was connected with other values of CLAUDE_CONFIG_DIR or CODEX_HOME. "
                "Run `skilldesk disconnect` first, or set SKILLDESK_HOME to another folder."
            )
        if lasting_variables(kept) != lasting_variables(present):
            description = "Keep this shell's PATH and its proxy, certificate and ssh settings for the hourly sync."
            self.steps.append(Step(description, partial(save_connection, self._home, self.connection)))

    def _add_agents(self, agents: Sequence[str]) -> None:
        connection = self.connection
        for agent in agents:
            if agent not in connection.agents:
                connection.agents.append(agent)
                folders = folders_of(agent).values()
                connection.synced_before += [folder for folder in folders if (folder / STATE_FILE).exists()]
        if not connection.agents:
            raise SkilldeskError("No coding agent was found. Install one, or name it with --agent.")

    def _plan_syncs(self, options: SyncOptions) -> None:
        states = {agent: read_state(folders_of(agent)[Kind.SKILL]) for agent in self.connection.agents}
        # An agent that is new here gets what the others have.
        usual = next((Choice(state.collections, state.chosen) for state in states.values() if state.id), None)
        for agent, state in states.items():
            is_given = options.choice or state.id
            self._plan_sync(agent, state, options if is_given else replace(options, choice=usual))

    def _plan_sync(self, agent: str, state: SyncState, options: SyncOptions) -> None:
        warnings: list[str] = []
        # The plan shows every question that the sync has, so agreeing to the plan answers them.
        options = replace(options, confirm=lambda question, lines: warnings.extend(lines))
        report = self._sync(agent, replace(options, dry_run=True))
        if report.failed and not (report.installed or report.updated or report.unchanged):
            raise SkilldeskError(report.failed[0])
        folders = folders_of(agent)
        note_new_folders(self.connection, folders.values())
        if report.has_new_token:
            warnings.append(f"Keep the token in {self._home.laptop}, which only you can read.")
        if report.changes or report.has_new_token or not self._is_remembered(state, report, options):
            description = " ".join([f"Sync {folders[Kind.SKILL]}: {_in_words(report)}.", *warnings])
            self.steps.append(Step(description, partial(self._sync, agent, options)))

    def _is_remembered(self, state: SyncState, report: SyncReport, options: SyncOptions) -> bool:
        """Whether the folder and the record already have this sync's source, sequence, key and choice."""
        known = self._record.source(report.source)
        if options.reset or not known.named or options.trust not in ("", known.key):
            return False
        if state.source != report.source or state.sequence != report.sequence:
            return False
        choice = options.choice
        return not choice or (sorted(choice.collections), sorted(choice.entries)) == (state.collections, state.chosen)

    def _sync(self, agent: str, options: SyncOptions) -> SyncReport:
        self.syncs[agent] = sync(self._home, self.connection.source, folders_of(agent), self._limits, options)
        return self.syncs[agent]

    def _plan_hooks(self) -> None:
        for file, agent in self.connection.hooks_files.items():
            if hook_install.with_our_hook(file, self._home):
                self.steps.append(Step(f"Add the hook to {file}.", partial(self._add_hook, file)))
                if agent == CODEX:
                    self.left_to_do.append(TRUST_IN_CODEX)

    def _plan_notes(self, is_asked_for: bool | None) -> None:
        if is_asked_for is None or is_asked_for == self.connection.gives_notes:
            return
        self.connection.gives_notes = is_asked_for
        description = "Give no routing notes. The hook only warns when revocations are not arriving."
        if is_asked_for:
            description = "Give routing notes again."
        self.steps.append(Step(description, partial(save_connection, self._home, self.connection)))

    def _add_hook(self, file: Path) -> None:
        # Read again, as the agent may have written to it while the plan was on show.
        if data := hook_install.with_our_hook(file, self._home):
            write_reversibly(self._home, self.connection, {file: data})

    def _plan_band(self, is_asked_for: bool) -> None:
        self.connection.has_band |= is_asked_for and CLAUDE_CODE in self.connection.agents
        files = self.connection.has_band and outdated_band_files(self._home)
        if files:
            write = partial(write_reversibly, self._home, self.connection, files)
            self.steps.append(Step(f"Put the band in {band_folder()}.", write))
            self.left_to_do.append("Start Claude Code again to see the band.")

    def _plan_timer(self, is_asked_for: bool) -> None:
        connection = self.connection
        if is_asked_for and not connection.scheduler:
            connection.scheduler = timers.available_scheduler()
        if not connection.scheduler:
            command = shlex.join(timers.resync_command(self._home))
            self.left_to_do.append(f"Have this run every hour, or revocations will not arrive: {command}")
            return
        if connection.timer_name == TIMER_NAME:
            connection.timer_name = timers.free_name(connection.scheduler, self._home)
        timer = timers.timer_for(connection.scheduler, self._home, connection.timer_name)
        if outdated(timer.files) or not timer.is_on():
            where = f", from {min(timer.files).parent}" if timer.files else ""
            self.steps.append(Step(f"Sync every hour with {connection.scheduler}{where}.", partial(self._start, timer)))
        if self.steps or connection.timer_problem:
            self.steps.append(Step("Try one sync as the timer will run it.", self._try_timer))

    def _start(self, timer: timers.Timer) -> None:
        write_reversibly(self._home, self.connection, outdated(timer.files))
        timer.switch_on()

    def _try_timer(self) -> None:
        problem = timers.try_as_the_timer(self._home)
        if problem and not any(report.failed for report in self.syncs.values()):
            raise SkilldeskError(problem)


def _installed_agents() -> list[str]:
    return [name for name in SYNCED_AGENTS if AGENTS[name].own.is_dir() or shutil.which(name.removesuffix("-code"))]


def _in_words(report: SyncReport) -> str:
    parts = []
    for verb, names in (("install", report.installed), ("update", report.updated), ("remove", report.removed)):
        if names:
            more = ", …" if names[_MOST_NAMED:] else ""
            parts.append(f"{verb} {counted(len(names), 'entry', 'entries')} ({', '.join(names[:_MOST_NAMED])}{more})")
    return "; ".join(parts) or "no entry changes"
