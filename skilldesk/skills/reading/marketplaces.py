"""What a repository's marketplaces list: plugins that are only lists of skills, and plugins that are elsewhere."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from skilldesk.errors import Unreadable
from skilldesk.skills.reading.layout import Listing, Tree, as_list, json_object, root_of_manifest
from skilldesk.skills.reading.snapshot import readable_manifests

_MOST_MARKETPLACES = 20


class ListedPlugin(NamedTuple):
    manifest: str
    name: str
    # The folders that it names.
    skills: list[str]
    # Its repository or package, if it is not in this one.
    elsewhere: str
    is_package: bool = False


def marketplaces_in(listing: Listing) -> list[str]:
    """Returns the few that are nearest the root, since every skill's version depends on them."""
    found = (path for path in readable_manifests(listing) if path.endswith("marketplace.json"))
    return sorted(found, key=lambda path: (path.count("/"), path))[:_MOST_MARKETPLACES]


def listed_plugins(tree: Tree) -> Iterator[ListedPlugin]:
    """Manifests must be fetched first."""
    for path in marketplaces_in(tree.listing):
        with suppress(Unreadable):
            yield from _plugins_in(path, tree.read([path])[path])


def _plugins_in(path: str, data: bytes) -> Iterator[ListedPlugin]:
    for plugin in as_list(json_object(data).get("plugins")):
        if not isinstance(plugin, dict):
            continue
        name = str(plugin.get("name"))
        source = plugin.get("source", ".")
        if isinstance(source, dict):
            place = source.get("repo") or source.get("url") or source.get("package") or ""
            # Codex names the repository itself as "./".
            elsewhere = "" if str(place).startswith("./") else str(place)
            yield ListedPlugin(path, name, [], elsewhere, is_package="package" in source)
        elif isinstance(source, str) and "://" in source:
            yield ListedPlugin(path, name, [], source)
        elif isinstance(source, str):
            named = (skill for skill in as_list(plugin.get("skills")) if isinstance(skill, str))
            folders = [posixpath.normpath(posixpath.join(root_of_manifest(path), source, skill)) for skill in named]
            yield ListedPlugin(path, name, folders, "")
