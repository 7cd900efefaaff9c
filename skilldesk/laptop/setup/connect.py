"""Setting a laptop up. The whole plan is made, and can be shown, before anything changes."""

import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX, folders_of
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.band.plugin import PLUGIN_NAME, plugin_files
from skilldesk.laptop.setup import hook_install, timers
from skilldesk.laptop.state.connection import TIMER_NAME, Connection, Written
from skilldesk.laptop.state.environment import agents_variables, lasting, variables_to_keep
from skilldesk.laptop.state.record_file import read_record, save_connection
from skilldesk.laptop.state.verify import read_state
from skilldesk.laptop.sync.download import source_address
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.synced_folder import SyncReport
from skilldesk.laptop.sync.wanted import Choice
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.skills.limits import Limits
from skilldesk.text.display import counted

TRUST_IN_CODEX = "In Codex, run /hooks and trust the skilldesk hook. Until then Codex skips it without a word."


@dataclass(frozen=True)
class ConnectOptions:
    source: str
    # With none, those that are installed.
    agents: Sequence[str] = ()
    choice: Choice | None = None
    token: str = ""
    trust: str = ""
    reset: bool = False
    band: bool = True
    timer: bool = True


@dataclass(frozen=True)
class SetUpStep:
    description: str
    take: Callable[[], object]


def installed_agents() -> list[str]:
    synced = {name: agent for name, agent in AGENTS.items() if agent.synced}
    return [name for name, agent in synced.items() if agent.own.is_dir() or shutil.which(name.removesuffix("-code"))]


def band_folder() -> Path:
    """Claude Code loads a plugin that is among the user's skills."""
    return AGENTS[CLAUDE_CODE].own / "skills" / PLUGIN_NAME


def band_files(home: Home) -> dict[Path, bytes]:
    return {band_folder() / file.path: file.data for file in plugin_files(home)}


def differing(files: dict[Path, bytes]) -> dict[Path, bytes]:
    return {path: data for path, data in files.items() if not path.is_file() or path.read_bytes() != data}


def write_noting(home: Home, connection: Connection, files: dict[Path, bytes]) -> None:
    """What a file held is recorded before it is overwritten."""
    for path, data in files.items():
        before, earlier = path.read_bytes() if path.is_file() else None, connection.written.get(path)
        if earlier and before is not None:
            # Where the user has changed their settings since, their changes stay, without our hook.
            is_theirs = earlier.sha256 != sha256(before) and path in connection.hooks_files
            before = (hook_install.with_hook(path, "") or before) if is_theirs else earlier.before
        connection.written[path] = Written(before=before, sha256=sha256(data))
    connection.made_folders += _missing((path.parent for path in files), connection)
    save_connection(home, connection)
    for path, data in files.items():
        hook_install.rewrite(path, data)


def _missing(folders: Iterable[Path], connection: Connection) -> list[Path]:
    lineages = {above for folder in folders for above in (folder, *folder.parents)}
    return sorted(folder for folder in lineages if not folder.exists() and folder not in connection.made_folders)


@dataclass
class SetUp:
    home: Home
    limits: Limits
    wishes: ConnectOptions
    connection: Connection
    steps: list[SetUpStep] = field(default_factory=list)
    # By agent: what a sync would do and, once the steps are taken, what it did.
    syncs: dict[str, SyncReport] = field(default_factory=dict)
    # What only the user can do.
    left_to_do: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def carry_out(self) -> None:
        """One step's failure stops no other."""
        save_connection(self.home, self.connection)
        for step in self.steps:
            try:
                step.take()
            except (SkilldeskError, OSError) as error:
                self.failed.append(f"{step.description} That failed: {error}")

    def plan_syncs(self) -> None:
        connection, wishes = self.connection, self.wishes
        states = {agent: read_state(folders_of(agent)[Kind.SKILL]) for agent in connection.agents}
        known = read_record(self.home).sources.get(connection.source)
        # An agent that is new here gets what the others have.
        usual = next((Choice(state.collections, state.chosen) for state in states.values() if state.id), None)
        for agent, state in states.items():
            folders, warnings = folders_of(agent), list[str]()
            choice = wishes.choice or (None if state.id else usual)
            options = SyncOptions(choice, trust=wishes.trust, token=wishes.token, reset=wishes.reset)
            trial = replace(options, dry_run=True, confirm=partial(_collect, warnings))
            self.syncs[agent] = report = sync(self.home, connection.source, folders, self.limits, trial)
            if report.failed and not (report.installed or report.updated or report.unchanged):
                raise SkilldeskError(report.failed[0])
            connection.made_folders += _missing(folders.values(), connection)
            remembered = (state.collections, state.chosen)
            is_same = (state.source, state.sequence) == (connection.source, report.sequence) and not wishes.reset
            is_same = is_same and known is not None and known.named and wishes.trust in ("", known.key)
            is_same = is_same and not report.has_new_token
            is_same = is_same and (not choice or (sorted(choice.collections), sorted(choice.entries)) == remembered)
            if report.installed or report.updated or report.removed or not is_same:
                if report.has_new_token:
                    warnings.append(f"Keep the token in {self.home.laptop}, which only you can read.")
                description = " ".join([f"Sync {folders[Kind.SKILL]}: {_in_words(report)}.", *warnings])
                self.steps.append(SetUpStep(description, partial(self._sync, agent, options)))

    def _sync(self, agent: str, options: SyncOptions) -> None:
        # The plan held every question, and has been agreed to.
        agreed = replace(options, confirm=lambda question, lines: None)
        self.syncs[agent] = sync(self.home, self.connection.source, folders_of(agent), self.limits, agreed)

    def plan_agents(self) -> None:
        for file, agent in self.connection.hooks_files.items():
            if self._with_hook(file):
                self.steps.append(SetUpStep(f"Add the hook to {file}.", partial(self._add_hook, file)))
                if agent == CODEX:
                    self.left_to_do.append(TRUST_IN_CODEX)
        if self.connection.has_band and (files := differing(band_files(self.home))):
            write = partial(write_noting, self.home, self.connection, files)
            self.steps.append(SetUpStep(f"Put the band in {band_folder()}.", write))
            self.left_to_do.append("Start Claude Code again to see the band.")

    def _with_hook(self, file: Path) -> bytes | None:
        return hook_install.with_hook(file, hook_install.hook_command(self.home))

    def _add_hook(self, file: Path) -> None:
        # Read again, as the agent may have written to it while the plan was on show.
        if data := self._with_hook(file):
            write_noting(self.home, self.connection, {file: data})

    def plan_timer(self) -> None:
        if not self.connection.scheduler:
            command = shlex.join(timers.resync_command(self.home))
            self.left_to_do.append(f"Have this run every hour, or revocations will not arrive: {command}")
            return
        timer = timers.timer_for(self.connection.scheduler, self.home, self.connection.timer_name)
        if differing(timer.files) or not timer.is_on():
            where = f", from {next(iter(timer.files)).parent}" if timer.files else ""
            self.steps.append(SetUpStep(f"Sync every hour with {timer.scheduler}{where}.", partial(self._start, timer)))

    def _start(self, timer: timers.Timer | timers.CronLine) -> None:
        write_noting(self.home, self.connection, differing(timer.files))
        timer.switch_on()

    def plan_trial(self) -> None:
        """Last, and only where something has changed or the timer has failed."""
        if self.connection.scheduler and (self.steps or self.connection.timer_problem):
            self.steps.append(SetUpStep("Try one sync as the timer will run it.", self._try_timer))

    def _try_timer(self) -> None:
        problem = timers.try_as_the_timer(self.home)
        if problem and not any(report.failed for report in self.syncs.values()):
            raise SkilldeskError(problem)


def plan(home: Home, limits: Limits, wishes: ConnectOptions) -> SetUp:
    source = source_address(wishes.source)
    variables = variables_to_keep()
    connection = read_record(home).connection or Connection(source=source, variables=variables)
    if agents_variables(connection.variables) != agents_variables(variables):
        raise SkilldeskError(
            "This laptop was connected with other values of CLAUDE_CONFIG_DIR or CODEX_HOME. "
            "Run `skilldesk disconnect` first, or set SKILLDESK_HOME to another folder."
        )
    new = [agent for agent in dict.fromkeys(wishes.agents or installed_agents()) if agent not in connection.agents]
    connection.source, connection.agents = source, [*connection.agents, *new]
    if not connection.agents:
        raise SkilldeskError("No coding agent was found. Install one, or name it with --agent.")
    folders = [folder for agent in new for folder in folders_of(agent).values()]
    connection.synced_before += [folder for folder in folders if (folder / STATE_FILE).exists()]
    connection.made_folders += _missing([home.folder], connection)
    connection.has_band = connection.has_band or (wishes.band and CLAUDE_CODE in connection.agents)
    connection.scheduler = connection.scheduler or (timers.available_scheduler() if wishes.timer else "")
    if connection.scheduler and connection.timer_name == TIMER_NAME:
        connection.timer_name = timers.free_name(connection.scheduler, home)
    set_up = SetUp(home, limits, wishes, connection)
    if lasting(connection.variables) != lasting(variables):
        description = "Keep this shell's PATH and its proxy, certificate and ssh settings for the hourly sync."
        set_up.steps.append(SetUpStep(description, partial(save_connection, home, connection)))
    connection.variables = variables
    set_up.plan_syncs()
    set_up.plan_agents()
    set_up.plan_timer()
    set_up.plan_trial()
    return set_up


def _collect(warnings: list[str], question: str, lines: Sequence[str]) -> None:
    warnings += lines


def _in_words(report: SyncReport) -> str:
    def changes() -> Iterator[str]:
        for verb, names in (("install", report.installed), ("update", report.updated), ("remove", report.removed)):
            if names:
                listed = ", ".join(names[:5]) + ", …" * (len(names) > 5)
                yield f"{verb} {counted(len(names), 'entry', 'entries')} ({listed})"

    return "; ".join(changes()) or "no entry changes"
