"""Setting Claude Code up within its policy: by files where that allows them, and otherwise by plugins."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.claude_policy import ManagedSettings
from skilldesk.laptop.agents.claude_settings import plugins_from
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, Delivery
from skilldesk.laptop.band.plugin import PLUGIN_NAME as BAND_PLUGIN
from skilldesk.laptop.hook.definitions import all_hooks, hooks_file
from skilldesk.laptop.setup.agent_settings import OWN_MARKETPLACE, hook_command
from skilldesk.laptop.state.connection import ClaudeSetup, Connection
from skilldesk.laptop.state.record_file import read_record
from skilldesk.protocol.plugins import GUARD_PLUGIN

CHANGED = "Claude Code's policy or plugins have changed, so it may see the team's entries twice or not at all."
_ASK = "Give its administrator what `skilldesk policy` prints."


def setup_for(policy: ManagedSettings, home: Home, register_name: str) -> ClaudeSetup:
    may_have_own = policy.allows_marketplace(home.marketplace)
    by_plugin = Delivery.OWN_PLUGIN if may_have_own else Delivery.TEAMS_PLUGIN
    switched_on = plugins_from(register_name)
    of_entries = [name for name in switched_on if name not in (GUARD_PLUGIN, BAND_PLUGIN)]
    setup = ClaudeSetup(register_name=register_name, teams_plugins=of_entries)
    if of_entries:
        # Files as well would show Claude Code each skill twice.
        setup.skills = Delivery.TEAMS_PLUGIN
    elif policy.takes_only_plugins("skills") or (policy.takes_only_plugins("agents") and may_have_own):
        setup.skills = by_plugin
    if policy.runs_only_managed_hooks:
        setup.hooks = Delivery.TEAMS_PLUGIN
    elif policy.takes_only_plugins("hooks"):
        setup.hooks = Delivery.TEAMS_PLUGIN if GUARD_PLUGIN in switched_on else by_plugin
    if policy.runs_only_managed_mods or BAND_PLUGIN in switched_on:
        setup.band = Delivery.TEAMS_PLUGIN
    elif policy.takes_only_plugins("skills") or not may_have_own:
        setup.band = by_plugin
    return setup


def has_changed(policy: ManagedSettings, home: Home, connection: Connection) -> bool:
    """Whether `connect` would now set Claude Code up in another way."""
    name = read_record(home).source(connection.source).name
    wanted = setup_for(policy, home, name).model_copy(update={"register_name": connection.claude.register_name})
    return CLAUDE_CODE in connection.agents and wanted != connection.claude


def obstacles(policy: ManagedSettings, setup: ClaudeSetup) -> Iterator[str]:
    """Yield what the policy keeps from working, and what can be done."""
    if setup.skills == Delivery.TEAMS_PLUGIN and not setup.teams_plugins:
        yield f"Claude Code's policy takes skills only from marketplaces that it lists. {_ASK}"
    elif setup.skills == Delivery.FILES and policy.takes_only_plugins("agents"):
        yield f"Claude Code's policy takes subagents only from marketplaces that it lists. {_ASK}"
    lost = "so it cannot refuse a revoked skill, count use or add notes."
    if policy.has_hooks_off:
        yield f"Claude Code's policy switches all hooks off, {lost}"
    elif setup.hooks == Delivery.TEAMS_PLUGIN and GUARD_PLUGIN not in plugins_from(setup.register_name):
        yield f"Claude Code's policy runs none of your own hooks, {lost} {_ASK}"


def guard_advice(setup: ClaudeSetup) -> Iterator[str]:
    """The team's guard looks for the client on the PATH, and where uv puts it."""
    places = os.pathsep.join([os.environ.get("PATH", ""), str(Path.home() / ".local/bin")])
    if setup.hooks == Delivery.TEAMS_PLUGIN and not shutil.which("skilldesk", path=places):
        yield "Put `skilldesk` on your PATH. Until then the team's plugin cannot refuse a revoked skill, or count use."


def band_folder(home: Home, connection: Connection) -> Path | None:
    """Claude Code loads a plugin that is among the user's skills, unless a policy says otherwise."""
    folders = {
        Delivery.FILES: AGENTS[CLAUDE_CODE].own / "skills" / BAND_PLUGIN,
        Delivery.OWN_PLUGIN: home.marketplace / BAND_PLUGIN,
    }
    return folders.get(connection.claude.band) if connection.has_band else None


def own_plugins(home: Home, connection: Connection) -> dict[str, Path]:
    """Return the folder of each plugin in the laptop's own marketplace. Claude Code loads them from there."""
    setup = connection.claude
    plugins = {}
    if setup.skills == Delivery.OWN_PLUGIN:
        plugins[setup.register_name] = home.plugin_copy
    if setup.hooks == Delivery.OWN_PLUGIN:
        plugins[GUARD_PLUGIN] = home.marketplace / GUARD_PLUGIN
    if setup.band == Delivery.OWN_PLUGIN and connection.has_band:
        plugins[BAND_PLUGIN] = home.marketplace / BAND_PLUGIN
    return plugins


def marketplace_files(home: Home, connection: Connection) -> dict[Path, bytes]:
    """Return all but the band's and the entries'."""
    plugins = own_plugins(home, connection)
    if not plugins:
        return {}
    listed = [{"name": name, "source": f"./{folder.name}"} for name, folder in plugins.items()]
    manifest = {"name": OWN_MARKETPLACE, "owner": {"name": "skilldesk"}, "plugins": listed}
    files = {home.marketplace / ".claude-plugin/marketplace.json": json.dumps(manifest).encode()}
    for name in plugins.keys() - {BAND_PLUGIN}:
        files[plugins[name] / ".claude-plugin/plugin.json"] = json.dumps({"name": name}).encode()
    if GUARD_PLUGIN in plugins:
        hooks = all_hooks(CLAUDE_CODE, hook_command(home, connection.program))
        files[plugins[GUARD_PLUGIN] / "hooks/hooks.json"] = hooks_file(hooks)
    return files
