"""Starting skilldesk again from outside a shell: from a hook, a timer or the band."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

from skilldesk.disk import NO_WINDOW
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.hook.loopback import RouterAddress, running_router

# Without -P, a folder named skilldesk in the user's project would be run instead.
PROGRAM = [sys.executable, "-P", "-m", "skilldesk"]
_START_SECONDS = 25


def lasting_program() -> list[str]:
    """Returns the link that uv, pipx or Homebrew keeps on the PATH, if any, since it outlasts an upgrade or a move."""
    found = shutil.which("skilldesk")
    script = Path(sysconfig.get_path("scripts"), "skilldesk")
    if found and Path(found).is_symlink() and Path(found).resolve() == script.resolve():
        return [str(Path(found).absolute())]
    return PROGRAM


def start_router(home: Home) -> "subprocess.Popen[bytes]":
    home.folder.mkdir(parents=True, exist_ok=True)
    return _start(home, ["local-router", "--foreground"], home.router_log)


def start_sync(home: Home) -> None:
    _start(home, ["resync"], Path(os.devnull))


def _start(home: Home, arguments: list[str], log_file: Path) -> "subprocess.Popen[bytes]":
    with log_file.open("wb") as log:
        return subprocess.Popen(
            [*PROGRAM, arguments[0], "--home", str(home.folder), *arguments[1:]],
            cwd=home.folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=NO_WINDOW,
        )


def find_or_start_router(home: Home) -> RouterAddress:
    if address := running_router(home):
        return address
    router = start_router(home)
    deadline = time.monotonic() + _START_SECONDS
    # It exits with 0 when another has started first.
    while not router.poll() and time.monotonic() < deadline:
        if address := running_router(home):
            return address
        time.sleep(0.05)
    last_line = home.router_log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    raise SkilldeskError(last_line or f"The local router did not start within {_START_SECONDS} seconds.")


def stop_router(home: Home) -> None:
    """The router leaves when it finds its address gone."""
    home.router_address.unlink(missing_ok=True)
