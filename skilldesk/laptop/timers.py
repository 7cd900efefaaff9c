"""The hourly sync, under whichever scheduler this user has."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.launching import PROGRAM

_NAME = "skilldesk-resync"
_SECONDS = 30

Command = list[str]


@dataclass(frozen=True)
class Timer:
    scheduler: str
    # Succeeds if the timer is on.
    probe: Command
    start: list[Command]
    stop: list[Command]
    files: dict[Path, bytes] = field(default_factory=dict)

    def is_on(self) -> bool:
        return _output(self.probe) is not None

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
    scheduler = "cron"
    files: dict[Path, bytes] = field(default_factory=dict)

    def is_on(self) -> bool:
        return self.line in self._table()

    def switch_on(self) -> None:
        _run(["crontab", "-"], "\n".join([*self._others(), self.line, ""]))

    def switch_off(self) -> None:
        if (others := self._others()) != self._table():
            _run(["crontab", "-"], "\n".join([*others, ""])) if others else _run(["crontab", "-r"])

    def _others(self) -> list[str]:
        return [line for line in self._table() if not line.endswith(f"# {_NAME}")]

    def _table(self) -> list[str]:
        try:
            return _run(["crontab", "-l"]).splitlines()
        except SkilldeskError as error:
            # After any other failure, writing the table would lose the user's lines.
            if "no crontab" not in str(error).lower() and "no such file" not in str(error).lower():
                raise
            return []


def resync_command(home: Home) -> Command:
    return [*PROGRAM, "resync", "--home", str(home.folder)]


def available_scheduler(platform: str = sys.platform) -> str:
    if scheduler := {"darwin": "launchd", "win32": "Task Scheduler"}.get(platform):
        return scheduler
    if _output(["systemctl", "--user", "show-environment"]) is not None:
        return "systemd"
    return "cron" if shutil.which("crontab") else ""


def timer_for(scheduler: str, home: Home) -> Timer | CronLine:
    # So that a team's laptops do not all ask at once.
    command, minute = resync_command(home), zlib.crc32(bytes(home.folder)) % 60
    if scheduler == "cron":
        return CronLine(f"{minute} * * * * {shlex.join(command)} >/dev/null 2>&1 # {_NAME}".replace("%", r"\%"))
    return {"systemd": _systemd, "launchd": _launchd, "Task Scheduler": _windows}[scheduler](command, minute)


def _systemd(command: Command, minute: int) -> Timer:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})
    line = " ".join(f'"{word.translate(escapes)}"' for word in command)
    head = "[Unit]\nDescription=skilldesk: the hourly sync\n\n"
    service = f"{head}[Service]\nType=oneshot\nTimeoutStartSec=50min\nExecStart={line}\n"
    timer = f"{head}[Timer]\nOnCalendar=*:{minute:02}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
    control, unit = ["systemctl", "--user"], f"{_NAME}.timer"
    return Timer(
        "systemd",
        [*control, "is-active", unit],
        [[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        [[*control, "disable", "--now", unit]],
        {folder / f"{_NAME}.service": service.encode(), folder / unit: timer.encode()},
    )


def _launchd(command: Command, minute: int) -> Timer:
    file, domain = Path.home() / f"Library/LaunchAgents/{_NAME}.plist", f"gui/{Path.home().stat().st_uid}"
    # By the calendar, a run that was missed in sleep is made on waking.
    job = {"Label": _NAME, "ProgramArguments": command, "StartCalendarInterval": {"Minute": minute}}
    return Timer(
        "launchd",
        ["launchctl", "print", f"{domain}/{_NAME}"],
        [["launchctl", "bootstrap", domain, str(file)]],
        [["launchctl", "bootout", f"{domain}/{_NAME}"]],
        {file: plistlib.dumps(job)},
    )


def _windows(command: Command, minute: int) -> Timer:
    # python.exe would open a window every hour.
    line = subprocess.list2cmdline([command[0].replace("python.exe", "pythonw.exe"), *command[1:]])
    return Timer(
        "Task Scheduler",
        ["schtasks", "/Query", "/TN", _NAME],
        [["schtasks", "/Create", "/F", "/TN", _NAME, "/SC", "HOURLY", "/ST", f"00:{minute:02}", "/TR", line]],
        [["schtasks", "/Delete", "/F", "/TN", _NAME]],
    )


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
