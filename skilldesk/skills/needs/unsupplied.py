"""What a skill relies on and skilldesk does not install: MCP servers, programs, a plugin's hooks and commands."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from skilldesk.skills.invocation import CODEX_POLICY
from skilldesk.skills.need import Need, NeedKind
from skilldesk.skills.needs.bundled import BundledFile
from skilldesk.skills.needs.neighbourhood import Neighbourhood

_MOST_DECLARED = 20
_MOST_COMMANDS_TRIED = 200
_PROGRAM = r"([a-z][\w.+-]{0,40})"
# Each pattern is under a word that the text must hold, which is much quicker to look for.
_DECLARATIONS = {
    NeedKind.MCP_SERVER: {
        "mcp__": r"mcp__(?:plugin_[a-z0-9-]+_)?([A-Za-z0-9][\w-]{0,60}?)__",
        " MCP": r"(?:[Rr]equires?|[Nn]eeds?|[Uu]ses?|[Uu]sing|via) the [`*]*([\w.-]{2,40})[`*]* MCP",
        "mcp": r"type: *\"?mcp\"?\s+value: *\"?([\w.-]{1,60})",
    },
    NeedKind.PROGRAM: {
        "command -v": rf"command -v {_PROGRAM}",
        "equires": rf"[Rr]equires (?:the )?`{_PROGRAM}`(?: CLI| command| binary| to be| on| installed)",
        "installed": rf"`{_PROGRAM}`(?: CLI)? (?:must be|needs to be|is) installed",
    },
}
_BINS = re.compile(r"bins\"?:\s*(\[[^\]]{1,300}\]|(?:\s*- .{1,60}){1,20})")


def declared_in(files: Sequence[BundledFile]) -> list[Need]:
    """Reads the main file, which comes first, and the file that Codex reads."""
    needs: dict[tuple[NeedKind, str], Need] = {}
    for bundled in files:
        if bundled is not files[0] and bundled.file.path != CODEX_POLICY:
            continue
        for kind, name, offset in _declarations(bundled.text):
            if len(needs) < _MOST_DECLARED and (kind, name.lower()) not in needs:
                needs[kind, name.lower()] = Need(kind, name, *bundled.cite(offset))
    return list(needs.values())


def _declarations(text: str) -> Iterator[tuple[NeedKind, str, int]]:
    for kind, patterns in _DECLARATIONS.items():
        for word, pattern in patterns.items():
            if word in text:
                yield from ((kind, match[1], match.start()) for match in re.finditer(pattern, text))
    if bins := _BINS.search(text):
        yield from ((NeedKind.PROGRAM, name, bins.start()) for name in re.findall(_PROGRAM, bins[1]))


def plugin_files(plugin: str) -> list[str]:
    """Lists where a plugin may declare hooks and servers, apart from its manifest, which every release changes."""
    return [posixpath.join(plugin, path) for path in ("hooks/hooks.json", "hooks.json", ".mcp.json")]


def of_plugin(around: Neighbourhood, plugin: str, main: BundledFile) -> Iterator[Need]:
    """Whether the skill depends on its plugin's hooks and servers cannot be told, so none of these is required."""
    *hook_files, server_file = plugin_files(plugin)
    yield from _plugin_part(around, plugin, NeedKind.HOOK, "hooks", hook_files)
    yield from _plugin_part(around, plugin, NeedKind.MCP_SERVER, "mcpServers", [server_file])
    folder = posixpath.join(plugin, "commands")
    for path in around.paths.below.get(folder, [])[:_MOST_COMMANDS_TRIED]:
        name = path.removeprefix(f"{folder}/").removesuffix(".md")
        if name in around.by_name:
            continue
        if used := re.search(rf"/(?<![\w./]/)(?:[\w-]+:)?{re.escape(name)}(?![\w/-]|\.\w)", main.text):
            yield Need(NeedKind.COMMAND, f"/{name}", *main.cite(used.start()), required=False, path=path)


def _plugin_part(around: Neighbourhood, plugin: str, kind: NeedKind, key: str, paths: list[str]) -> list[Need]:
    """Names what the first of these files declares under the key, or else what the manifest does."""
    for path in paths:
        if names := around.keys_in(path, key):
            return [Need(kind, ", ".join(names), path, required=False, path=path)]
    manifest = around.manifests[plugin]
    if key not in around.keys_in(manifest):
        return []
    return [Need(kind, ", ".join(around.keys_in(manifest, key)) or "its own", manifest, required=False, path=manifest)]
