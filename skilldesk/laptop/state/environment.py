"""The variables that `connect` worked with. A scheduler starts the hourly sync with almost none."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from skilldesk.laptop.agents.locations import AGENTS

_AGENTS = [name for agent in AGENTS.values() for name in (agent.variable, agent.home_variable) if name]
# These lead to a running program, and may be others after the next login.
_SESSION = ("SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
_FILES = re.compile(r"SSL_CERT_(FILE|DIR)|(CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_(CAINFO|CAPATH|CERT|KEY)")
_PROXIES = re.compile(r"(http|https|all)_proxy", re.IGNORECASE)
_SETTINGS = re.compile(
    r"(?i:(http|https|all|no)_proxy)"
    r"|GIT_(SSH|SSH_COMMAND|SSH_VARIANT|ASKPASS|EXEC_PATH|CONFIG_\w+)"
    r"|XDG_(CONFIG|CACHE)_HOME"
    r"|HF_(HOME|HUB_CACHE|HUB_OFFLINE|ENDPOINT)"
    r"|SKILLDESK_(FLEET|LIMITS|ROUTER|TYPEAHEAD)(_\w+)?"
)
# All that every scheduler is sure to set. Python and Windows need the rest to start at all.
_FROM_A_SCHEDULER = re.compile(
    r"HOME|USER\w*|LOGNAME|PYTHON(PATH|HOME)|SYSTEM\w+|HOME(DRIVE|PATH)|\w*APPDATA|TE?MP|COMSPEC|PATHEXT"
)


def variables_to_keep() -> dict[str, str]:
    kept = {}
    for name, value in sorted(os.environ.items()):
        if not value:
            continue
        if name in _AGENTS or _FILES.fullmatch(name):
            kept[name] = str(Path(value).absolute())
        elif name in ("PATH", *_SESSION) or _SETTINGS.fullmatch(name):
            kept[name] = value
    return kept


def agents_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Return those that move an agent's folder."""
    return {name: variables[name] for name in _AGENTS if name in variables}


def lasting_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Return those that another login of the same user would have too."""
    return {name: value for name, value in variables.items() if name not in _SESSION}


def schedulers_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _FROM_A_SCHEDULER.fullmatch(name)}


@contextmanager
def kept_environment(kept: Mapping[str, str], *, is_timer: bool = False) -> Iterator[None]:
    """Set the kept variables for a while.

    A person's shell outranks them, and they outrank a scheduler's settings. The agents' folders are always as kept.
    """
    before = dict(os.environ)
    for name in _AGENTS:
        os.environ.pop(name, None)
    # A proxy's variable may be spelt in either case.
    is_set = {name.upper() for name in os.environ}
    for name, value in kept.items():
        if name == "PATH":
            paths = [value, before.get(name, os.defpath)]
            os.environ[name] = os.pathsep.join(paths if is_timer else reversed(paths))
        elif name.upper() not in is_set or (is_timer and _outranks_a_scheduler(name, value)):
            os.environ[name] = value
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def kept_proxies(kept: Mapping[str, str]) -> list[str]:
    """Return the names of the kept proxy variables that are in force now."""
    return [name for name, value in kept.items() if _PROXIES.fullmatch(name) and os.environ.get(name) == value]


@contextmanager
def without(names: Iterable[str]) -> Iterator[None]:
    taken = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(taken)


def _outranks_a_scheduler(name: str, value: str) -> bool:
    # launchd offers its own ssh agent, which need not be the one that has the key.
    return name not in _SESSION or Path(value).exists()
