"""The hourly sync, under whichever scheduler this user has."""

import html
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.hook.launching import PROGRAM
from skilldesk.laptop.state.connection import TIMER_NAME
from skilldesk.laptop.state.environment import schedulers_environment

_SECONDS = 30

Command = list[str]


@dataclass(frozen=True)
class Timer:
    scheduler: str
    # Succeeds if the timer is on.
    probe: Command
    start: list[Command]
    stop: list[Command]
    # The home, as this scheduler spells it.
    home: str
    files: dict[Path, bytes] = field(default_factory=dict)

    def is_on(self) -> bool:
        return _output(self.probe) is not None

    def is_anothers(self) -> bool:
        """Whether a timer of this name is there, for another home."""
        if self.files:
            file = next(iter(self.files))
            definition = file.read_text("utf-8", "replace") if file.exists() else ""
        else:
            definition = _output(self.probe) or ""
        return bool(definition) and self.home not in definition

    def switch_on(self) -> None:
        # An earlier form of it may be loaded.
        self.switch_off()
        for command in self.start:
            _run(command)

    def switch_off(self) -> None:
        for command in self.stop:
            _output(command)


@dataclass(frozen=True)
class CronLine:
    """Cron has no files of its own, only a table that the user shares."""

    line: str
    name: str
    home: str
    scheduler = "cron"
    files: dict[Path, bytes] = field(default_factory=dict)

    def is_on(self) -> bool:
        return self.line in self._table()

    def is_anothers(self) -> bool:
        return any(self.home not in line for line in self._table() if line.endswith(f"# {self.name}"))

    def switch_on(self) -> None:
        _run(["crontab", "-"], "\n".join([*self._others(), self.line, ""]))

    def switch_off(self) -> None:
        if (others := self._others()) != self._table():
            _run(["crontab", "-"], "\n".join([*others, ""])) if others else _run(["crontab", "-r"])

    def _others(self) -> list[str]:
        return [line for line in self._table() if not line.endswith(f"# {self.name}")]

    def _table(self) -> list[str]:
        try:
            return _run(["crontab", "-l"]).splitlines()
        except SkilldeskError as error:
            # After any other failure, writing the table would lose the user's lines.
            if "no crontab" not in str(error).lower() and "no such file" not in str(error).lower():
                raise
            return []


def resync_command(home: Home) -> Command:
    return [*PROGRAM, "resync", "--timer", "--home", str(home.folder)]


def available_scheduler(platform: str = sys.platform) -> str:
    if scheduler := {"darwin": "launchd", "win32": "Task Scheduler"}.get(platform):
        return scheduler
    if _output(["systemctl", "--user", "show-environment"]) is not None:
        return "systemd"
    return "cron" if shutil.which("crontab") else ""


def free_name(scheduler: str, home: Home) -> str:
    """Each home has a timer of its own."""
    if timer_for(scheduler, home, TIMER_NAME).is_anothers():
        return f"{TIMER_NAME}-{zlib.crc32(bytes(home.folder)):08x}"
    return TIMER_NAME


def timer_for(scheduler: str, home: Home, name: str) -> Timer | CronLine:
    # So that a team's laptops do not all ask at once.
    minute = zlib.crc32(bytes(home.folder)) % 60
    return _SCHEDULERS[scheduler](resync_command(home), minute, name)


def _cron(command: Command, minute: int, name: str) -> CronLine:
    line = f"{minute} * * * * {shlex.join(command)} >/dev/null 2>&1 # {name}"
    home = f" {shlex.quote(command[-1])} "
    return CronLine(line.replace("%", r"\%"), name, home.replace("%", r"\%"))


def _systemd(command: Command, minute: int, name: str) -> Timer:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})
    words = [f'"{word.translate(escapes)}"' for word in command]
    head = "[Unit]\nDescription=skilldesk: the hourly sync\n\n"
    service = f"{head}[Service]\nType=oneshot\nTimeoutStartSec=50min\nExecStart={' '.join(words)}\n"
    timer = f"{head}[Timer]\nOnCalendar=*:{minute:02}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
    control, unit = ["systemctl", "--user"], f"{name}.timer"
    return Timer(
        "systemd",
        [*control, "is-active", unit],
        [[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        [[*control, "disable", "--now", unit]],
        words[-1],
        {folder / f"{name}.service": service.encode(), folder / unit: timer.encode()},
    )


def _launchd(command: Command, minute: int, name: str) -> Timer:
    file, domain = Path.home() / f"Library/LaunchAgents/{name}.plist", f"gui/{Path.home().stat().st_uid}"
    # By the calendar, a run that was missed in sleep is made on waking.
    job = {"Label": name, "ProgramArguments": command, "StartCalendarInterval": {"Minute": minute}}
    return Timer(
        "launchd",
        ["launchctl", "print", f"{domain}/{name}"],
        [["launchctl", "bootstrap", domain, str(file)]],
        [["launchctl", "bootout", f"{domain}/{name}"]],
        f">{html.escape(command[-1], quote=False)}<",
        {file: plistlib.dumps(job)},
    )


def _windows(command: Command, minute: int, name: str) -> Timer:
    # python.exe would open a window every hour.
    line = subprocess.list2cmdline([command[0].replace("python.exe", "pythonw.exe"), *command[1:]])
    return Timer(
        "Task Scheduler",
        ["schtasks", "/Query", "/TN", name, "/XML"],
        [["schtasks", "/Create", "/F", "/TN", name, "/SC", "HOURLY", "/ST", f"00:{minute:02}", "/TR", line]],
        [["schtasks", "/Delete", "/F", "/TN", name]],
        f"{html.escape(subprocess.list2cmdline(command[-1:]), quote=False)}<",
    )


_SCHEDULERS: dict[str, Callable[[Command, int, str], Timer | CronLine]] = {
    "cron": _cron,
    "systemd": _systemd,
    "launchd": _launchd,
    "Task Scheduler": _windows,
}


def try_as_the_timer(home: Home) -> str:
    """Run its command once, with no more than a scheduler gives it. Returns '' or its last words on failing."""
    ran = subprocess.run(
        resync_command(home),
        env=schedulers_environment(),
        cwd=Path.home(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    return ran.stderr.strip().rpartition("\n")[2] if ran.returncode == 1 else ""


def _run(command: Command, text: str = "") -> str:
    try:
        ran = subprocess.run(
            command, input=text, capture_output=True, text=True, errors="surrogateescape", timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SkilldeskError(f"{command[0]} could not be run ({type(error).__name__}).") from None
    if ran.returncode:
        raise SkilldeskError(f"`{' '.join(command[:4])}` failed: {ran.stderr.strip()}")
    return ran.stdout


def _output(command: Command) -> str | None:
    try:
        return _run(command)
    except SkilldeskError:
        return None
