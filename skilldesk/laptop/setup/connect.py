"""Setting a laptop up. The whole plan is made, and can be shown, before anything changes."""

import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.installation import has_routing
from skilldesk.laptop.agents.claude_policy import managed_settings
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX, SYNCED_AGENTS, Delivery, folders_in
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.hook.launching import lasting_program
from skilldesk.laptop.setup import claude_code, timers
from skilldesk.laptop.setup.agent_settings import CannotEdit
from skilldesk.laptop.setup.mending import is_this_installation
from skilldesk.laptop.setup.roots import choose_roots, folders_to_leave
from skilldesk.laptop.setup.written_files import (
    note_new_folders,
    outdated,
    outdated_band_files,
    outdated_settings,
    write_reversibly,
)
from skilldesk.laptop.state.connection import TIMER_NAME, Connection
from skilldesk.laptop.state.environment import agents_variables, kept_environment, lasting_variables, variables_to_keep
from skilldesk.laptop.state.folder_state import SyncState, read_state
from skilldesk.laptop.state.record_file import changing, read_record, save_connection
from skilldesk.laptop.sync.check_in import tell_departure
from skilldesk.laptop.sync.download import source_address
from skilldesk.laptop.sync.report import SetAside, SyncReport
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.selection import Choice
from skilldesk.laptop.sync.synced_folder import uninstall
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.laptop.sync.tokens import login_for
from skilldesk.protocol.plugins import plugin_name
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits
from skilldesk.text.display import counted

TRUST_IN_CODEX = "In Codex, run /hooks and trust the skilldesk hooks. Until then Codex skips them without a word."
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
        self.set_aside: list[SetAside] = []
        # What only the user can do.
        self.left_to_do: list[str] = []
        # What keeps a part of the set-up from being made.
        self.obstacles: list[str] = []
        self.failed: list[str] = []
        source = source_address(options.source)
        self.connection = self._record.connection or Connection(source=source, variables=variables_to_keep())
        self.connection.source = source
        if not is_this_installation(self.connection.program):
            self.connection.program = lasting_program()
        with kept_environment(self.connection.variables):
            earlier_roots = {agent: self.connection.root_of(agent) for agent in self.connection.agents}
        earlier_band = claude_code.band_folder(home, self.connection)
        self._plan_variables()
        self._add_agents(options.agents or _installed_agents())
        note_new_folders(self.connection, [home.folder])
        required = self._follow_policy(sync_options)
        self._choose_roots(earlier_roots)
        self._plan_syncs(sync_options, earlier_roots, required)
        can_have_band = CLAUDE_CODE in self.connection.agents and has_routing()
        self.connection.has_band = can_have_band and (self.connection.has_band or options.band)
        self._plan_hooks()
        self._plan_band(earlier_band)
        self._plan_notes(options.notes)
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
        changed = {name for name, _ in agents_variables(kept).items() ^ agents_variables(present).items()}
        if not self.connection.roots:
            # Until it had roots, a connection kept no other agent's variable.
            changed &= {AGENTS[CLAUDE_CODE].variable, AGENTS[CODEX].variable}
        if changed:
            raise SkilldeskError(
                f"This laptop was connected with another value of {' and '.join(sorted(changed))}. "
                "Run `skilldesk disconnect` first, or set SKILLDESK_HOME to another folder."
            )
        if lasting_variables(kept) != lasting_variables(present):
            description = "Keep this shell's PATH and its proxy, certificate and ssh settings for the hourly sync."
            self.steps.append(Step(description, partial(save_connection, self._home, self.connection)))

    def _add_agents(self, agents: Sequence[str]) -> None:
        self.connection.agents = list(dict.fromkeys([*self.connection.agents, *agents]))
        if not self.connection.agents:
            raise SkilldeskError("No coding agent was found. Install one, or name it with --agent.")

    def _follow_policy(self, options: SyncOptions) -> Choice | None:
        """Return what the team's plugins hold, if Claude Code has any."""
        if CLAUDE_CODE not in self.connection.agents:
            return None
        # Only the source can say what its marketplace is called.
        looking = replace(options, dry_run=True, only_revocations=True)
        copy = folders_in(self._home.plugin_copy, CLAUDE_CODE)
        report = sync(self._home, self.connection.source, copy, self._limits, looking)
        policy = managed_settings()
        setup = self.connection.claude = claude_code.setup_for(policy, self._home, report.register_name)
        self.obstacles += claude_code.obstacles(policy, setup)
        self.left_to_do += claude_code.guard_advice(setup)
        if setup.register_name in setup.teams_plugins:
            return Choice()
        held = [name for name in report.offered if plugin_name(setup.register_name, name) in setup.teams_plugins]
        return Choice(held) if held else None

    def _choose_roots(self, earlier: Mapping[str, Path]) -> None:
        connection = self.connection
        connection.roots = choose_roots(self._home, connection)
        for folders in connection.folders.values():
            if folders[Kind.SKILL].parent not in earlier.values():
                connection.synced_before += [folder for folder in folders.values() if (folder / STATE_FILE).exists()]

    def _plan_syncs(self, options: SyncOptions, earlier: Mapping[str, Path], required: Choice | None) -> None:
        left = folders_to_leave(self.connection, earlier)
        states = {agent: read_state(folders[Kind.SKILL]) for agent, folders in self.connection.folders.items()}
        # An agent that is new here, or whose folder is, gets what the others have.
        known = [state for state in (*states.values(), *map(read_state, left)) if state.id]
        usual = Choice(known[0].collections, known[0].chosen) if known else None
        for agent, state in states.items():
            choice = options.choice or (None if state.id else usual)
            if agent == CLAUDE_CODE and required:
                choice = required
            self._plan_sync(agent, state, replace(options, choice=choice))
        for folder, successor in left.items():
            description = f"Remove the synced entries from {folder}, whose agent now gets them in another way."
            self.steps.append(Step(description, partial(self._leave, folder, successor)))

    def _leave(self, folder: Path, successor: Path) -> None:
        if any(report.failed for report in self.syncs.values()) or self.failed:
            raise SkilldeskError("they stay until the new copy is whole.")
        report = uninstall(folder, successor)
        self.set_aside += report.set_aside
        if report.failed:
            raise SkilldeskError(report.failed[0])
        with changing(self._home) as record:
            record.destinations.pop(folder.resolve(), None)
        source = self.connection.source
        tell_departure(self._home, TeamServer(source, login_for(self._home, source)), [folder.resolve()])

    def _plan_sync(self, agent: str, state: SyncState, options: SyncOptions) -> None:
        warnings: list[str] = []
        # The plan shows every question that the sync has, so agreeing to the plan answers them.
        options = replace(options, confirm=lambda question, lines: warnings.extend(lines))
        report = self._sync(agent, replace(options, dry_run=True))
        if report.failed and not (report.installed or report.updated or report.unchanged):
            raise SkilldeskError(report.failed[0])
        folders = self.connection.folders[agent]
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
        connection = self.connection
        report = sync(self._home, connection.source, connection.folders[agent], self._limits, options)
        for sharer, root in connection.roots.items():
            if root == connection.roots[agent]:
                self.syncs[sharer] = report
        if not options.dry_run:
            self.set_aside += report.set_aside
        return report

    def _plan_hooks(self) -> None:
        if files := outdated(claude_code.marketplace_files(self._home, self.connection)):
            description = f"Make plugins in {self._home.marketplace}, since Claude Code's policy takes nothing else."
            self.steps.append(Step(description, partial(write_reversibly, self._home, self.connection, files)))
        for file, agent in self.connection.hooks_files.items():
            try:
                is_outdated = outdated_settings(self._home, self.connection, file)
            except CannotEdit as error:
                has_plugin = agent == CLAUDE_CODE and self.connection.claude.skills == Delivery.OWN_PLUGIN
                lacks = "neither the team's skills nor the hooks" if has_plugin else "no hooks"
                self.obstacles.append(f"{error} Until you mend it and connect again, {agent} gets {lacks}.")
                continue
            if is_outdated:
                self.steps.append(Step(f"Set skilldesk up in {file}.", partial(self._edit_settings, file)))
                if agent == CODEX:
                    self.left_to_do.append(TRUST_IN_CODEX)

    def _plan_notes(self, is_asked_for: bool | None) -> None:
        if is_asked_for is None or is_asked_for == self.connection.gives_notes:
            return
        self.connection.gives_notes = is_asked_for
        description = "Give no routing notes. The hooks stay, to count use and to keep revoked skills out."
        if is_asked_for:
            description = "Give routing notes again."
        self.steps.append(Step(description, partial(save_connection, self._home, self.connection)))

    def _edit_settings(self, file: Path) -> None:
        # Read again, as the agent may have written to it while the plan was on show.
        write_reversibly(self._home, self.connection, outdated_settings(self._home, self.connection, file))

    def _plan_band(self, earlier: Path | None) -> None:
        connection = self.connection
        folder = claude_code.band_folder(self._home, connection)
        if earlier and earlier != folder and earlier.exists():
            self.steps.append(Step(f"Remove the band from {earlier}.", partial(shutil.rmtree, earlier)))
        if files := outdated_band_files(self._home, connection):
            write = partial(write_reversibly, self._home, connection, files)
            self.steps.append(Step(f"Put the band in {folder}.", write))
            self.left_to_do.append("Start Claude Code again to see the band.")

    def _plan_timer(self, is_asked_for: bool) -> None:
        connection = self.connection
        if is_asked_for and not connection.scheduler:
            connection.scheduler = timers.available_scheduler()
        if not connection.scheduler:
            command = shlex.join(timers.resync_command(connection, self._home))
            self.left_to_do.append(f"Have this run every hour, or revocations will not arrive: {command}")
            return
        if connection.timer_name == TIMER_NAME:
            connection.timer_name = timers.free_name(connection, self._home)
        timer = timers.timer_for(connection, self._home)
        if not timer.is_current():
            where = f", from {min(timer.files).parent}" if timer.files else ""
            self.steps.append(Step(f"Sync every hour with {connection.scheduler}{where}.", partial(self._start, timer)))
        if self.steps or connection.timer_problem:
            self.steps.append(Step("Try one sync as the timer will run it.", self._try_timer))

    def _start(self, timer: timers.Timer) -> None:
        write_reversibly(self._home, self.connection, outdated(timer.files))
        timer.switch_on()

    def _try_timer(self) -> None:
        problem = timers.try_as_the_timer(self.connection, self._home)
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
