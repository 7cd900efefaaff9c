"""The variables that git runs with, which keep a stranger's repository from this machine's settings and secrets."""

import os
from collections.abc import Mapping

from skilldesk.network.origins import origin_of
from skilldesk.network.proxies import is_exempt

# Of git's own variables, only these are passed on.
_KEPT = (
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GIT_EXEC_PATH",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
_SECRET_ENDINGS = ("_TOKEN", "_KEY", "_SECRET")
_FIXED = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
_CONFIG = {"core.hooksPath": os.devnull, "gc.auto": "0", "maintenance.auto": "false", "fetch.unpackLimit": "1"}


def environment_for(url: str, config: Mapping[str, str], *, with_login: bool) -> dict[str, str]:
    """With a login, git gets the person's own settings and secrets, and so their credential helper."""
    variables = {name: value for name, value in os.environ.items() if name in _KEPT or not name.startswith("GIT_")}
    settings = {}
    if with_login:
        if "GIT_ASKPASS" in os.environ:
            variables["GIT_ASKPASS"] = os.environ["GIT_ASKPASS"]
        for number in range(int(os.environ.get("GIT_CONFIG_COUNT") or 0)):
            settings[os.environ.get(f"GIT_CONFIG_KEY_{number}", "")] = os.environ.get(f"GIT_CONFIG_VALUE_{number}", "")
    else:
        variables = {name: value for name, value in variables.items() if not name.endswith(_SECRET_ENDINGS)}
        variables["GIT_CONFIG_GLOBAL"] = os.devnull
        variables["GIT_CONFIG_NOSYSTEM"] = "1"
    settings |= {**_CONFIG, **config}
    variables["GIT_CONFIG_COUNT"] = str(len(settings))
    for number, (key, value) in enumerate(settings.items()):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    # git is to choose a proxy as our HTTP clients do.
    if origin_of(url):
        if is_exempt(url):
            variables["no_proxy"] = "*"
        elif "HTTP_PROXY" in variables:
            variables.setdefault("http_proxy", variables["HTTP_PROXY"])
    return variables | _FIXED
