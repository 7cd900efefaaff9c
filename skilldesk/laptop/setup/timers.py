"""The hourly sync, under whichever scheduler this user has."""

import html
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import zlib
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from skilldesk.disk import NO_WINDOW
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.state.connection import TIMER_NAME, Connection
from skilldesk.laptop.state.environment import schedulers_environment
from skilldesk.laptop.state.record_file import changing

_TIMEOUT_SECONDS = 30
_SYSTEMD_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})

_TASK = """<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2026-01-01T00:{minute:02}:00</StartBoundary>
      <Repetition><Interval>PT1H</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT50M</ExecutionTimeLimit>
  </Settings>
  <Actions>
    <Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


class Timer(ABC):
    def __init__(self, home: Home, name: str, command: list[str]) -> None:
        self.name = name
        self.command = command
        self.home = str(home.folder)
        # So that a team's laptops do not all ask at once.
        self.minute = zlib.crc32(bytes(home.folder)) % 60

    @property
    def files(self) -> dict[Path, bytes]:
        """What must be written before it is switched on. The first file holds the command."""
        return {}

    def definition(self) -> str:
        """Return what the scheduler has under this timer's name, for whichever home, or ''."""
        file = next(iter(self.files))
        return file.read_text("utf-8", "replace") if file.exists() else ""

    def is_current(self) -> bool:
        return all(file.exists() and file.read_bytes() == data for file, data in self.files.items()) and self.is_on()

    @abstractmethod
    def spelt_home(self) -> str:
        """Return the home as this timer's own definition spells it."""

    @abstractmethod
    def is_on(self) -> bool: ...

    @abstractmethod
    def switch_on(self) -> None:
        """Start it, in place of any earlier form of it."""

    @abstractmethod
    def switch_off(self) -> None: ...


class _Cron(Timer):
    """The table is edited line by line, since python-crontab rewrites the user's other lines and drops some."""

    def definition(self) -> str:
        return "\n".join(filter(self._is_ours, _crontab()))

    def spelt_home(self) -> str:
        return f" {shlex.quote(self.home)} ".replace("%", r"\%")

    def is_on(self) -> bool:
        return self._line() in _crontab()

    def switch_on(self) -> None:
        self._write([*self._other_lines(), self._line()])

    def switch_off(self) -> None:
        if self.definition():
            self._write(self._other_lines())

    def _line(self) -> str:
        return f"{self.minute} * * * * {shlex.join(self.command)} >/dev/null 2>&1 # {self.name}".replace("%", r"\%")

    def _is_ours(self, line: str) -> bool:
        return line.endswith(f"# {self.name}")

    def _other_lines(self) -> list[str]:
        return [line for line in _crontab() if not self._is_ours(line)]

    def _write(self, lines: list[str]) -> None:
        _run("crontab", "-" if lines else "-r", text="\n".join([*lines, ""]))


def _crontab() -> list[str]:
    try:
        return _run("crontab", "-l").splitlines()
    except SkilldeskError as error:
        # Only its words tell an empty table from a failure, after which writing would lose the user's lines.
        if "no crontab" in str(error).lower() or "no such file" in str(error).lower():
            return []
        raise


class _Systemd(Timer):
    @property
    def files(self) -> dict[Path, bytes]:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
        line = " ".join(f'"{word.translate(_SYSTEMD_ESCAPES)}"' for word in self.command)
        head = "[Unit]\nDescription=skilldesk: the hourly sync\n\n"
        service = f"{head}[Service]\nType=oneshot\nTimeoutStartSec=50min\nExecStart={line}\n"
        timer = f"{head}[Timer]\nOnCalendar=*:{self.minute:02}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
        return {folder / f"{self.name}.service": service.encode(), folder / f"{self.name}.timer": timer.encode()}

    def spelt_home(self) -> str:
        return f'"{self.home.translate(_SYSTEMD_ESCAPES)}"'

    def is_on(self) -> bool:
        return _succeeds("systemctl", "--user", "is-active", f"{self.name}.timer")

    def switch_on(self) -> None:
        self.switch_off()
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", f"{self.name}.timer")

    def switch_off(self) -> None:
        _succeeds("systemctl", "--user", "disable", "--now", f"{self.name}.timer")


class _Launchd(Timer):
    @property
    def files(self) -> dict[Path, bytes]:
        # By the calendar, a run that was missed in sleep is made on waking.
        job = {"Label": self.name, "ProgramArguments": self.command, "StartCalendarInterval": {"Minute": self.minute}}
        return {Path.home() / f"Library/LaunchAgents/{self.name}.plist": plistlib.dumps(job)}

    def spelt_home(self) -> str:
        return f">{html.escape(self.home, quote=False)}<"

    def is_on(self) -> bool:
        return _succeeds("launchctl", "print", f"{self._domain()}/{self.name}")

    def switch_on(self) -> None:
        self.switch_off()
        _run("launchctl", "bootstrap", self._domain(), *map(str, self.files))

    def switch_off(self) -> None:
        _succeeds("launchctl", "bootout", f"{self._domain()}/{self.name}")

    def _domain(self) -> str:
        return f"gui/{Path.home().stat().st_uid}"


class _TaskScheduler(Timer):
    @property
    def files(self) -> dict[Path, bytes]:
        """schtasks has no flags for these settings. By default a task waits for mains power, and skips a missed run."""
        # python.exe would open a window every hour.
        program = self.command[0].replace("python.exe", "pythonw.exe")
        task = _TASK.format(
            minute=self.minute,
            program=html.escape(f'"{program}"', quote=False),
            arguments=html.escape(subprocess.list2cmdline(self.command[1:]), quote=False),
        )
        return {Path(self.home, "hourly-task.xml"): task.encode("utf-16")}

    def definition(self) -> str:
        with suppress(SkilldeskError):
            return _run("schtasks", "/Query", "/TN", self.name, "/XML")
        return ""

    def spelt_home(self) -> str:
        return f"{html.escape(subprocess.list2cmdline([self.home]), quote=False)}<"

    def is_on(self) -> bool:
        return bool(self.definition())

    def switch_on(self) -> None:
        _run("schtasks", "/Create", "/F", "/TN", self.name, "/XML", *map(str, self.files))

    def switch_off(self) -> None:
        _succeeds("schtasks", "/Delete", "/F", "/TN", self.name)


_TIMERS: dict[str, type[Timer]] = {
    "cron": _Cron,
    "systemd": _Systemd,
    "launchd": _Launchd,
    "Task Scheduler": _TaskScheduler,
}


def resync_command(connection: Connection, home: Home) -> list[str]:
    return [*connection.program, "resync", "--timer", "--home", str(home.folder)]


def available_scheduler(platform: str = sys.platform) -> str:
    if scheduler := {"darwin": "launchd", "win32": "Task Scheduler"}.get(platform):
        return scheduler
    if _succeeds("systemctl", "--user", "show-environment"):
        return "systemd"
    return "cron" if shutil.which("crontab") else ""


def timer_for(connection: Connection, home: Home) -> Timer:
    return _TIMERS[connection.scheduler](home, connection.timer_name, resync_command(connection, home))


def free_name(connection: Connection, home: Home) -> str:
    """Return the usual name, unless another home's timer has it."""
    timer = timer_for(connection.model_copy(update={"timer_name": TIMER_NAME}), home)
    definition = timer.definition()
    if definition and timer.spelt_home() not in definition:
        return f"{TIMER_NAME}-{zlib.crc32(bytes(home.folder)):08x}"
    return TIMER_NAME


def try_as_the_timer(connection: Connection, home: Home) -> str:
    """Run its command once, with no more than a scheduler gives it. Return its last line if it fails, or ''."""
    ran = subprocess.run(
        resync_command(connection, home),
        env=schedulers_environment(),
        cwd=Path.home(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    return ran.stderr.strip().rpartition("\n")[2] if ran.returncode == 1 else ""


def note_timers_problem(home: Home, problem: str) -> None:
    with suppress(OSError), changing(home) as record:
        if record.connection:
            record.connection.timer_problem = problem


def _run(*command: str, text: str = "") -> str:
    try:
        ran = subprocess.run(
            command,
            input=text,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=_TIMEOUT_SECONDS,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SkilldeskError(f"{command[0]} could not be run ({type(error).__name__}).") from None
    if ran.returncode:
        raise SkilldeskError(f"`{' '.join(command[:4])}` failed: {ran.stderr.strip()}")
    return ran.stdout


def _succeeds(*command: str) -> bool:
    with suppress(SkilldeskError):
        _run(*command)
        return True
    return False
