"""Starting skilldesk again from outside a shell: from a hook, a timer or the band."""

import subprocess
import sys
import time

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.hook.loopback import RouterAddress, running_router

# Without -P, a folder named skilldesk in the user's project would be run instead.
PROGRAM = [sys.executable, "-P", "-m", "skilldesk"]
_START_SECONDS = 25


def start_router(home: Home) -> "subprocess.Popen[bytes]":
    home.folder.mkdir(parents=True, exist_ok=True)
    with home.router_log.open("wb") as log:
        return subprocess.Popen(
            [*PROGRAM, "local-router", "--home", str(home.folder), "--foreground"],
            cwd=home.folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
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
