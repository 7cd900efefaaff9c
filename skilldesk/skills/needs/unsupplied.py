"""What a skill relies on and skilldesk does not install: MCP servers, programs, a plugin's hooks and commands."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from skilldesk.skills.invocation import CODEX_POLICY
from skilldesk.skills.need import Need, NeedKind
from skilldesk.skills.needs.carrying import Held
from skilldesk.skills.needs.neighbourhood import Neighbourhood
from skilldesk.skills.needs.references import line_at, text_of

_PROGRAM = r"([a-z][\w.+-]{0,40})"
# Each with a word that the text must hold, which is much quicker to look for.
_SAID = [
    (kind, word, re.compile(pattern))
    for kind, word, pattern in (
        (NeedKind.MCP_SERVER, "mcp__", r"mcp__(?:plugin_[a-z0-9-]+_)?([A-Za-z0-9][\w-]{0,60}?)__"),
        (
            NeedKind.MCP_SERVER,
            " MCP",
            r"(?:[Rr]equires?|[Nn]eeds?|[Uu]ses?|[Uu]sing|via) the [`*]*([\w.-]{2,40})[`*]* MCP",
        ),
        (NeedKind.MCP_SERVER, "mcp", r"type: *\"?mcp\"?\s+value: *\"?([\w.-]{1,60})"),
        (NeedKind.PROGRAM, "command -v", rf"command -v {_PROGRAM}"),
        (
            NeedKind.PROGRAM,
            "equires",
            rf"[Rr]equires (?:the )?`{_PROGRAM}`(?: CLI| command| binary| to be| on| installed)",
        ),
        (NeedKind.PROGRAM, "installed", rf"`{_PROGRAM}`(?: CLI)? (?:must be|needs to be|is) installed"),
    )
]
_BINS = re.compile(r"bins\"?:\s*(\[[^\]]{1,300}\]|(?:\s*- .{1,60}){1,20})")


def said_in(held: Sequence[Held]) -> list[Need]:
    """In the main file, which comes first, or in what Codex reads."""
    needs: dict[tuple[NeedKind, str], Need] = {}
    for file in [held[0].file, *(item.file for item in held if item.file.path == CODEX_POLICY)]:
        text = text_of(file)
        for kind, name, offset in _said(text):
            if (key := (kind, name.lower())) not in needs and len(needs) < 20:
                needs[key] = Need(kind, name, file.path, *line_at(text, offset))
    return list(needs.values())


def _said(text: str) -> Iterator[tuple[NeedKind, str, int]]:
    for kind, word, pattern in _SAID:
        if word in text:
            yield from ((kind, match[1], match.start()) for match in pattern.finditer(text))
    if bins := _BINS.search(text):
        yield from ((NeedKind.PROGRAM, name, bins.start()) for name in re.findall(_PROGRAM, bins[1]))


def plugin_files(around: Neighbourhood, plugin: str) -> list[str]:
    """Where a plugin may declare hooks and servers."""
    return [
        *(posixpath.join(plugin, path) for path in ("hooks/hooks.json", "hooks.json", ".mcp.json")),
        around.manifest(plugin),
    ]


def of_plugin(around: Neighbourhood, plugin: str, main: Held) -> Iterator[Need]:
    """Whether the skill depends on its plugin's hooks and servers cannot be told, so they are said and not required."""
    *hooks, servers, manifest = plugin_files(around, plugin)
    inline = around.keys_in(manifest)
    for kind, key, paths in ((NeedKind.HOOK, "hooks", hooks), (NeedKind.MCP_SERVER, "mcpServers", [servers])):
        declared = [(path, names) for path in paths if (names := around.keys_in(path, key))]
        if not declared and key in inline:
            declared = [(manifest, around.keys_in(manifest, key) or ["its own"])]
        for path, names in declared[:1]:
            yield Need(kind, ", ".join(names), path, required=False, path=path)
    text, folder = text_of(main.file), posixpath.join(plugin, "commands")
    for path in around.paths.below.get(folder, [])[:200]:
        name = path[len(folder) + 1 :].removesuffix(".md")
        if name not in around.by_name and (
            used := re.search(rf"/(?<![\w./]/)(?:[\w-]+:)?{re.escape(name)}(?![\w/-]|\.\w)", text)
        ):
            yield Need(NeedKind.COMMAND, f"/{name}", main.file.path, *line_at(text, used.start()), False, path)
