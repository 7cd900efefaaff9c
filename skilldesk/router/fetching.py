"""Fetching a model that routing can do without."""

import time
from collections.abc import Callable
from contextlib import suppress

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.settings.routing import RouterSettings

# A download that takes longer than this to fail is not tried again for a while.
_SLOW_FAILURE_SECONDS = 2
_RETRY_SECONDS = 600


def try_fetching(home: Home, options: RouterSettings, fetch: Callable[[RouterSettings], None]) -> str:
    """Returns '' or why it failed."""
    failure = home.model_failure
    # Where the network hangs, every command would otherwise wait for the same time-out.
    if failure.exists() and time.time() - failure.stat().st_mtime < _RETRY_SECONDS:
        return failure.read_text("utf-8")
    started = time.monotonic()
    try:
        fetch(options)
    except SkilldeskError as error:
        if time.monotonic() - started > _SLOW_FAILURE_SECONDS:
            with suppress(OSError):
                failure.write_text(str(error), "utf-8")
        return str(error)
    return ""
