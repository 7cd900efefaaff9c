"""The rest of a source, as one of its skills sees it: siblings, plugins and shared files."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from skilldesk.errors import Unreadable
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, sha256
from skilldesk.skills.limits import Limits
from skilldesk.skills.needs.references import PROSE, SCRIPTS
from skilldesk.skills.reading import snapshot
from skilldesk.skills.reading.layout import Found, Listing, Tree, ancestors
from skilldesk.text.secrets import find_secrets

_NAME = re.compile(rb"(?:\xef\xbb\xbf)?\s*---(?s:.{0,8000}?)[\r\n]name: *[\"']?([^\"'\r\n]{1,200})")
_PLUGIN_FILES = ("plugin.json", "hooks.json", ".mcp.json", "mcp.json")
_SMALL_FILE = 1024**2
# What one download brings in case it is referred to, since every further one costs two requests.
_SPARE_FILES, _SPARE_BYTES = 2000, 20 * 1024**2


@dataclass(frozen=True)
class Sibling:
    kind: Kind
    name: str
    path: str


class Paths:
    """What a listing alone can tell. A skill has looked at paths, `folders/`, and the `/names` of missing siblings."""

    def __init__(self, listing: Listing, found: Sequence[Found]) -> None:
        self._listing, self._found = listing, found

    @cached_property
    def below(self) -> dict[str, list[str]]:
        """Every path under each folder."""
        below = defaultdict(list)
        for path in sorted(self._listing):
            for folder in ancestors(path):
                below[folder].append(path)
        return dict(below)

    @cached_property
    def _names(self) -> set[str]:
        return {f"/{name_by_path(item)}" for item in self._found}

    def among(self, looked_at: Iterable[str]) -> list[str]:
        places = (self.below.get(place[:-1], []) if place.endswith("/") else [place] for place in looked_at)
        return [path for paths in places for path in paths if path in self._listing]

    def version(self, item: Found, looked_at: Sequence[str]) -> str:
        if not looked_at:
            return item.version
        seen = [(path, *self._listing[path][:2]) for path in self.among(looked_at)]
        return sha256(ascii([item.version, seen, sorted(self._names.intersection(looked_at))]).encode())


def name_by_path(item: Found) -> str:
    name = posixpath.basename(item.folder if item.kind == Kind.SKILL else item.path)
    return name.lower().removesuffix(".md").removesuffix(".agent")


class Neighbourhood:
    def __init__(self, tree: Tree, found: Sequence[Found], limits: Limits, names: Mapping[str, str]) -> None:
        """`names` has the names of skills that were read earlier, by path."""
        self.tree, self.limits, self.paths = tree, limits, Paths(tree.listing, found)
        self.found, self._names = found, names
        self._fetched: set[str] = set()
        self._secrets: dict[str, bool] = {}
        self._small_files: dict[str, File] = {}

    def fetch_skills(self, items: Collection[Found], also: Iterable[str] = ()) -> None:
        """One download, with all that is likely to be needed."""
        listing = self.tree.listing
        paths = {*also, *(path for item in items for path in snapshot.paths_to_fetch(listing, item, self.limits))}
        if items and self.tree.commit:
            around = (
                path
                for path, node in listing.items()
                if (node.mode == "link" or posixpath.basename(path) in _PLUGIN_FILES) and path not in self._owners
            )
            paths.update(around)
            # Without an API's listing, the commit has cost a download of its own, and none can be spared later.
            if any(listing[path].size is None for path in paths):
                paths.update(self._spare(next(iter(items)).path, shared_only=True))
        self._fetch({path for path in paths if listing[path].mode in ("file", "executable", "link")})

    def _fetch(self, paths: set[str]) -> None:
        if missing := paths - self._fetched:
            self.tree.fetch(missing)
            self._fetched |= missing

    def _spare(self, near: str, *, shared_only: bool = False) -> list[str]:
        """Small files that are not here yet, nearest first."""
        listing, size = self.tree.listing, 0
        spare: dict[str, None] = {}
        for folder in ancestors(near):
            for path in self.paths.below.get(folder, []):
                node = listing[path]
                is_small = path.endswith((*PROSE, *SCRIPTS)) if node.size is None else node.size <= _SMALL_FILE
                is_wanted = node.mode in ("file", "executable") and not (shared_only and path in self._owners)
                if is_small and is_wanted and path not in self._fetched and path not in spare:
                    spare[path], size = None, size + (node.size or 0)
                    if len(spare) >= _SPARE_FILES or size > _SPARE_BYTES:
                        return list(spare)
        return list(spare)

    def fetch(self, paths: Collection[str]) -> None:
        if self.tree.commit and (missing := set(paths) - self._fetched):
            self._fetch(missing | set(self._spare(min(missing))))

    def read(self, path: str) -> File:
        """Shared files are read by many skills, so a bounded number are kept."""
        if not (file := self._small_files.get(path)):
            self.fetch([path])
            file = File(path, self.tree.read([path])[path], self.tree.listing[path].mode == "executable")
            if len(file.data) <= 64 * 1024 and len(self._small_files) < 1000:
                self._small_files[path] = file
        return file

    def holds_secret(self, file: File) -> bool:
        if file.path not in self._secrets:
            self._secrets[file.path] = bool(find_secrets(file.text))
        return self._secrets[file.path]

    def real(self, path: str) -> str | None:
        """Where a path leads through symbolic links. None if it loops or leaves the source."""
        return snapshot.resolve(path, self._link_target)

    def _link_target(self, path: str) -> str | None:
        node = self.tree.listing.get(path)
        return self.read(path).data.decode("utf-8", "replace") if node and node.mode == "link" else None

    @cached_property
    def _owners(self) -> dict[str, Found]:
        return {path: item for item in self.found if item.folder or item.kind != Kind.SKILL for path in item.members}

    @cached_property
    def siblings(self) -> dict[str, Sibling]:
        """By the path of each main file, and of each skill's folder."""
        siblings = {}
        for item in self.found:
            if name := self._name_of(item):
                siblings[item.path] = Sibling(item.kind, name, item.path)
                if item.kind == Kind.SKILL and item.folder:
                    siblings[item.folder] = siblings[item.path]
        return siblings

    def _name_of(self, item: Found) -> str:
        node = self.tree.listing[item.path]
        if node.mode not in ("file", "executable"):
            return ""
        is_here = item.path in self._fetched or not self.tree.commit
        if item.path in self._names or not is_here or (node.size or 0) > self.limits.skill_md_bytes:
            return self._names.get(item.path, name_by_path(item))
        with suppress(Unreadable):
            if named := _NAME.match(self.tree.read([item.path])[item.path]):
                return named[1].decode("utf-8", "replace").strip()
        return name_by_path(item) if item.kind == Kind.SKILL else ""

    @cached_property
    def by_name(self) -> dict[str, list[Sibling]]:
        """Under the name in its front matter, and under its folder's or file's."""
        by_name = defaultdict(list)
        for item in self.found:
            if sibling := self.siblings.get(item.path):
                for name in {sibling.name.lower().rpartition(":")[2], name_by_path(item)} - {""}:
                    by_name[name].append(sibling)
        return dict(by_name)

    @cached_property
    def _manifests(self) -> dict[str, str]:
        """Each plugin's manifest, by the plugin's folder."""
        manifests: dict[str, str] = {}
        for path in sorted(path for path in self.tree.listing if posixpath.basename(path) == "plugin.json"):
            folder = re.sub(r"(^|/)(\.[\w-]+-plugin|\.github/plugin|\.plugin)$", "", posixpath.dirname(path))
            manifests.setdefault(folder, path)
        return manifests

    def plugin_of(self, path: str) -> str | None:
        """The folder of the plugin that holds this path."""
        return next((folder for folder in ancestors(path) if folder in self._manifests), None)

    def manifest(self, plugin: str) -> str:
        return self._manifests[plugin]

    def keys_in(self, path: str, under: str = "") -> list[str]:
        """The keys of a JSON file's object, or of the one under this key if it has that."""
        node = self.tree.listing.get(path)
        if not node or node.mode != "file" or (node.size or 0) > _SMALL_FILE:
            return []
        try:
            data = json.loads(self.read(path).data)
        except (ValueError, RecursionError, Unreadable):
            return []
        data = data.get(under, data) if isinstance(data, dict) else None
        return list(data) if isinstance(data, dict) else []
