"""The managed settings that make Claude Code install the team's plugins, and keep them current."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.sync.download import git_place, is_web
from skilldesk.protocol.plugins import GUARD_PLUGIN, WEB_MARKETPLACE, plugin_name
from skilldesk.text.display import Json

# A policy is no place for the token itself.
_SEND_TOKEN = """printf '{"Authorization": "Bearer %s"}' "$SKILLDESK_TOKEN\""""


def required_plugins(source: str, register_name: str, collections: Sequence[str], *, has_token: bool) -> Json:
    plugins = [plugin_name(register_name, collection) for collection in collections or [""]]
    return {
        "extraKnownMarketplaces": {register_name: {"source": _marketplace(source, has_token), "autoUpdate": True}},
        "enabledPlugins": {f"{plugin}@{register_name}": True for plugin in (*plugins, GUARD_PLUGIN)},
    }


def _marketplace(source: str, has_token: bool) -> Json:
    if is_web(source):
        if not source.lower().startswith("https://"):
            raise SkilldeskError(
                f"Claude Code takes plugins from a server only over https://, which {source} is not. "
                "Name its address behind a TLS proxy, or the git URL of an export."
            )
        on_the_web = {"source": "url", "url": f"{source}/{WEB_MARKETPLACE}"}
        return {**on_the_web, "headersHelper": _SEND_TOKEN} if has_token else on_the_web
    in_git = git_place(source)
    if not in_git:
        return {"source": "directory", "path": source}
    url, place = in_git
    branch, _, folder = place.partition(":")
    repository = {"source": "git", "url": url}
    if branch:
        repository["ref"] = branch
    if folder:
        repository["path"] = str(PurePosixPath(folder.strip("/"), ".claude-plugin/marketplace.json"))
    return repository
