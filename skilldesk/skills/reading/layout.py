"""Which paths in a tree are skills and subagents, and which files belong to each."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from skilldesk.skills import licences
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.text.display import Json

Mode = Literal["file", "executable", "link", "submodule", "special", "ignored"]
# A skill at the root shares the tree with other skills, but these folders are its own by specification.
RESOURCE_FOLDERS = ("references", "assets", "scripts")


class Node(NamedTuple):
    mode: Mode
    version: str  # Differs whenever the content does: git's object id, or a file's size and times.
    size: int | None


Listing = Mapping[str, Node]


class Tree(Protocol):
    """A folder on disk or a git commit."""

    name: str
    commit: str
    listing: dict[str, Node]

    def fetch(self, paths: Collection[str]) -> None:
        """Make these paths readable and their sizes known in `listing`."""

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        """The bytes of fetched files; for a link, its target."""

    def last_change(self, found: "Found") -> float | None: ...


@dataclass
class Found:
    kind: Kind
    path: str
    members: list[str] = field(default_factory=list)
    licence: str = ""
    version: str = ""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def is_within(self, places: Collection[str]) -> bool:
        """Whether it lies in one of these folders, or one of them is part of it. No places stands for everywhere."""
        return not places or any(
            f"{path}/".startswith(f"{place}/") for place in places for path in (self.path, *self.members)
        )


def is_skill_file(path: str) -> bool:
    return path[-9:].lower() in ("/skill.md", "skill.md")


def may_be_entry(path: str) -> bool:
    """Whether it would be read as a skill or a subagent if it were not inside a skill."""
    path = f"/{path.lower()}"
    return path.endswith(("/skill.md", ".agent.md")) or (path.endswith(".md") and "/agents/" in path)


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first, ending with the root, ''."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def plugin_manifests(listing: Listing) -> list[str]:
    return [
        path
        for path, node in listing.items()
        if node.mode == "file" and f"/{path}".endswith(("/plugin.json", "-plugin/marketplace.json"))
    ]


def listed_agents(manifests: Mapping[str, bytes]) -> set[str]:
    """The files and folders that plugin manifests name as agents."""
    listed = set()
    for path, data in manifests.items():
        try:
            manifest = json.loads(data)
        except (ValueError, RecursionError):
            continue
        if not isinstance(manifest, dict):
            continue
        root = posixpath.dirname(path)
        root = posixpath.dirname(root) if posixpath.basename(root).startswith(".") else root
        root = root.removesuffix(".github/plugin")
        for plugin in [manifest, *_as_list(manifest.get("plugins"))]:
            if isinstance(plugin, dict) and isinstance(base := plugin.get("source", "."), str):
                named = (item for item in _as_list(plugin.get("agents")) if isinstance(item, str))
                listed |= {posixpath.normpath(posixpath.join(root, base, item)) for item in named}
    return listed


def _as_list(value: Json) -> Sequence[Json]:
    return value if isinstance(value, list) else [value]


def find(listing: Listing, agents: Collection[str] = ()) -> list[Found]:
    """Every outermost skill and every file that may be a subagent, without reading any."""
    paths = sorted(listing)
    mains: dict[str, str] = {}
    licence_in: dict[str, str] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        if name.lower() == "skill.md":
            mains.setdefault(folder, path)
        elif listing[path].mode in ("file", "executable") and licences.FILE_NAME.fullmatch(name):
            licence_in.setdefault(folder, path)

    def is_nested(folder: str) -> bool:
        if "" in mains and folder.partition("/")[0] in RESOURCE_FOLDERS:
            return True
        return any(above in mains for above in ancestors(folder) if above)

    skills = {folder: Found(Kind.SKILL, path) for folder, path in mains.items() if not is_nested(folder)}
    found = list(skills.values())
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[path.rpartition("/")[0]].append(path)
    for folder, inside in by_folder.items():
        lineage = [folder, *ancestors(folder)]
        if owner := next((skills[above] for above in lineage if above in skills), None):
            owner.members += inside
            continue
        holds_agents = "agents" in folder.lower().split("/") or any(above in agents for above in lineage)
        found += [
            Found(Kind.AGENT, path, [path])
            for path in inside
            if path.lower().endswith(".agent.md") or (path.lower().endswith(".md") and (holds_agents or path in agents))
        ]
    for item in found:
        item.licence = next((licence_in[above] for above in ancestors(item.path) if above in licence_in), "")
        item.version = version_of(listing, [*item.members, item.licence] if item.licence else item.members)
    return sorted(found, key=lambda item: item.path)


def version_of(listing: Listing, paths: Collection[str]) -> str:
    return sha256(ascii([(path, *listing[path][:2]) for path in sorted(paths)]).encode())
