"""The register as plugins. Claude Code, Codex and Copilot read this marketplace, and Gemini CLI the extension."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from skilldesk.export.listed import Listed, as_json, made
from skilldesk.laptop.band.plugin import PLUGIN_NAME, PLUGIN_SUMMARY, plugin_files
from skilldesk.laptop.hook.definitions import hooks_file, hooks_for_a_marketplace
from skilldesk.protocol.export_format import Register
from skilldesk.protocol.plugins import GUARD_PLUGIN, WEB_MARKETPLACE, plugin_name
from skilldesk.skills.collections import within
from skilldesk.skills.files import sha256
from skilldesk.text.display import Json

GEMINI_EXTENSION = "gemini-extension.json"
Files = Mapping[str, Listed]
_APPROVED = "Skills and subagents that the team has approved"
_GUARD_SUMMARY = "For Claude Code with skilldesk's client: refuses a revoked skill, and counts which skills are used."


@dataclass(frozen=True)
class MarketplacePlugin:
    name: str
    description: str
    files: Files


def plugins_of(register: Register, files_by_slug: Mapping[str, Files]) -> list[MarketplacePlugin]:
    """Return one for the whole register, one for each collection, the guard and the band."""
    plugins = []
    for collection in ("", *register.collections):
        members = within(register.entries, [collection] if collection else [])
        files = {path: listed for entry in members for path, listed in files_by_slug.get(entry.slug, {}).items()}
        description = f"{_APPROVED} for {collection}." if collection else f"{_APPROVED}."
        plugins.append(_plugin(register, plugin_name(register.name, collection), description, files))
    # The hooks have a plugin to themselves, since other agents would run them too.
    guard = {"hooks/hooks.json": made(hooks_file(hooks_for_a_marketplace()))}
    plugins.append(_plugin(register, GUARD_PLUGIN, _GUARD_SUMMARY, guard))
    band = {file.path: made(file.data) for file in plugin_files()}
    return [*plugins, MarketplacePlugin(PLUGIN_NAME, PLUGIN_SUMMARY, band)]


def _plugin(register: Register, name: str, description: str, files: Files) -> MarketplacePlugin:
    about = {"name": name, "description": description, "version": _version(files)}
    manifest: Json = {**about, "author": {"name": register.name}}
    return MarketplacePlugin(name, description, {**files, ".claude-plugin/plugin.json": as_json(manifest)})


def _version(files: Files) -> str:
    """An agent updates a plugin only when its version differs."""
    content_hash = sha256(json.dumps([(path, listed.sha256, listed.mode) for path, listed in files.items()]).encode())
    return f"1.0.{int(content_hash[:12], 16)}"


def for_git(register: Register, plugins: Sequence[MarketplacePlugin]) -> Iterator[tuple[str, Listed]]:
    for plugin in plugins:
        yield from ((f"plugins/{plugin.name}/{path}", listed) for path, listed in plugin.files.items())
    sources = {plugin.name: f"./plugins/{plugin.name}" for plugin in plugins}
    yield ".claude-plugin/marketplace.json", _manifest(register, plugins, sources)
    extension = {"name": register.name, "description": f"{_APPROVED}.", "version": _version(plugins[0].files)}
    yield GEMINI_EXTENSION, as_json(extension)


def for_http(
    register: Register, plugins: Sequence[MarketplacePlugin], url: str, archive: Callable[[Files], Listed]
) -> Iterator[tuple[str, Listed]]:
    """A marketplace that is fetched as one file can name its plugins only by whole addresses."""
    sources = {}
    for plugin in plugins:
        path = f"plugins/{plugin.name}.zip"
        listed = archive(plugin.files)
        sources[plugin.name] = {"source": "archive", "url": f"{url}/{path}", "sha256": listed.sha256}
        yield path, listed
    yield WEB_MARKETPLACE, _manifest(register, plugins, sources)


def _manifest(register: Register, plugins: Sequence[MarketplacePlugin], sources: Mapping[str, Json]) -> Listed:
    renames = {
        plugin_name(register.name, former): successor and plugin_name(register.name, successor)
        for former, successor in register.former_collections.items()
    }
    rows = [{"name": one.name, "description": one.description, "source": sources[one.name]} for one in plugins]
    return as_json(
        {
            "name": register.name,
            "description": f"{_APPROVED}.",
            "owner": {"name": register.name},
            "forceRemoveDeletedPlugins": True,
            "renames": renames,
            "plugins": rows,
        }
    )
