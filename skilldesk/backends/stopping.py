"""Whether this process has been told to stop. No paid call starts after that."""

import signal
import threading
from collections.abc import Callable
from functools import partial

from skilldesk.backends.faults import ServiceUnusable

# Only the main thread gets Ctrl-C, so the threads that judge check this flag.
STOPPING = threading.Event()


class Interrupted(ServiceUnusable):
    def __init__(self) -> None:
        super().__init__("It was interrupted")


def require_running() -> None:
    if STOPPING.is_set():
        raise Interrupted


def stop_on_signals() -> None:
    """Adds to a server's own signal handlers, which only begin a slow shutdown. They must be in place already."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(_stop, handler))


def _stop(handler: Callable[..., object], *arguments: object) -> None:
    STOPPING.set()
    handler(*arguments)
