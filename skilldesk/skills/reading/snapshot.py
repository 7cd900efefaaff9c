"""Reading one found skill whole, within the limits, or saying why not."""

import posixpath
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from skilldesk.errors import Unreadable
from skilldesk.skills import frontmatter, licences
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File, digest_of, main_of, path_problem
from skilldesk.skills.limits import Limits
from skilldesk.skills.need import Need, NeedKind, Rewrite
from skilldesk.skills.reading import layout
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.skills.reading.layout import Found, Listing, Mode, Node, Tree
from skilldesk.text.display import one_line, storable

_MOST_LINK_HOPS = 16
# In bytes. PostgreSQL cannot index much more.
LONGEST_PATH = 2000
_LONGEST_LINK_BYTES = 4096
_LARGEST_MANIFEST_BYTES = 1024**2
_MOST_NAMED_IN_A_REASON = 10


@dataclass(frozen=True)
class Omitted:
    """Something in the skill's folder that is never served."""

    path: str
    what: Mode | Literal["unreferenced"]
    target: str


@dataclass
class Snapshot:
    """One revision of a skill or a subagent, as it was read."""

    kind: Kind
    path: str
    name: str
    description: str
    files: list[File]
    version: str = ""
    commit: str = ""
    author: str = ""
    last_change: float | None = None
    licence: str = ""
    licence_file: File | None = None
    omitted: list[Omitted] = field(default_factory=list)
    # The rest are filled in by `needs.bundle.read_with_needs`, and described where they are stored.
    own_digest: str = ""
    needs: list[Need] = field(default_factory=list)
    rewrites: list[Rewrite] = field(default_factory=list)
    plugin: str = ""
    looked_at: list[str] = field(default_factory=list)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.files)

    @property
    def places(self) -> list[str]:
        """In its source: its folder, or a subagent's file, and what it carries."""
        own = posixpath.dirname(self.path) if self.kind == Kind.SKILL else self.path
        carried = [need.path for need in self.needs if need.kind == NeedKind.FILE and need.path and not need.problem]
        return [own or ".", *carried]


def _check_limits(listing: Listing, found: Found, limits: Limits, members: Collection[str]) -> None:
    """Refuses a skill that is past a limit, as far as the listing knows sizes."""
    if len(storable(found.path).encode()) > LONGEST_PATH:
        raise Unreadable(f"its path is longer than the limit of {LONGEST_PATH:,} bytes")
    if len(members) > limits.skill_files:
        raise Unreadable(f"it has more files than limits.skill_files ({limits.skill_files:,})")
    _check_main_size(listing[found.path], limits)
    if sum(listing[path].known_size for path in members) > limits.skill_bytes:
        raise Unreadable(f"it is larger than limits.skill_bytes ({limits.skill_bytes:,})")


def _check_main_size(main: Node, limits: Limits) -> None:
    if main.known_size > limits.skill_md_bytes:
        raise Unreadable(f"the file is larger than limits.skill_md_bytes ({limits.skill_md_bytes:,})")


def _members_within_limits(listing: Listing, found: Found, limits: Limits) -> list[str]:
    """A skill at the root of a large repository starts from its own folders, and carries what it refers to."""
    members = found.members
    if not found.folder:
        own = [path for path in members if path == found.path or path.partition("/")[0] in layout.RESOURCE_FOLDERS]
        for choice in (members, own):
            with suppress(Unreadable):
                _check_limits(listing, found, limits, choice)
                return choice
        members = [found.path]
    _check_limits(listing, found, limits, members)
    return members


def _has_readable_licence(listing: Listing, found: Found) -> bool:
    return bool(found.licence) and listing[found.licence].known_size <= licences.LARGEST_FILE_BYTES


def paths_to_fetch(listing: Listing, found: Found, limits: Limits) -> list[str]:
    try:
        members = _members_within_limits(listing, found, limits)
    except Unreadable:
        return []
    paths = [*members, *found.licence_statements]
    if _has_readable_licence(listing, found):
        paths.append(found.licence)
    return [path for path in paths if listing[path].has_content]


def readable_manifests(listing: Listing) -> list[str]:
    return [path for path in layout.plugin_manifests(listing) if listing[path].known_size <= _LARGEST_MANIFEST_BYTES]


def agent_folders(tree: Tree) -> set[str]:
    """A folder on disk may itself be the `agents` folder, as ~/.claude/agents is."""
    return {""} if tree.name == "agents" and not tree.commit else set()


def find_all(tree: Tree) -> list[Found]:
    """Finds skills and subagents, with those that only a plugin manifest names. Manifests must be fetched first."""
    agents = agent_folders(tree)
    for path in readable_manifests(tree.listing):
        with suppress(Unreadable):
            agents.update(layout.listed_agents(path, tree.read([path])[path]))
    return layout.find(tree.listing, agents)


def take(tree: Tree, found: Found, limits: Limits) -> Snapshot | None:
    """Returns None for a Markdown file among subagents that makes no claim to be one."""
    try:
        return _take(tree, found, limits)
    except Unreadable as error:
        inside = [path for path in found.members if path != found.path and layout.may_be_entry(path)]
        if not inside:
            raise
        named = ", ".join(inside[:_MOST_NAMED_IN_A_REASON])
        if others := inside[_MOST_NAMED_IN_A_REASON:]:
            named += f" and {len(others):,} more"
        raise Unreadable(f"{error}; skipped with it, as its files: {named}") from None


def _take(tree: Tree, listed: Found, limits: Limits) -> Snapshot | None:
    found = replace(listed, members=_members_within_limits(tree.listing, listed, limits))
    served, omitted = _served_paths(tree, found, limits)
    if found != listed:
        omitted.append(Omitted(main_file(found.kind), "unreferenced", f"{len(listed.members):,} files"))
    if problem := path_problem(served):
        raise Unreadable(problem)
    if storable(found.path) != found.path:
        raise Unreadable("its path is not UTF-8")
    contents = tree.read(set(served.values()))
    files = [
        File(path, contents[real], tree.listing[real].mode == "executable") for path, real in sorted(served.items())
    ]
    try:
        document = frontmatter.parse(main_of(files, found.kind).data, limits)
    except frontmatter.NoFrontMatter:
        if found.kind == Kind.AGENT and not found.path.lower().endswith(".agent.md"):
            return None
        raise
    if found.kind == Kind.AGENT and not document.name:
        raise Unreadable("it has no name, which a subagent needs")
    licence_file = None
    if _has_readable_licence(tree.listing, found):
        licence_file = File(posixpath.basename(found.licence), tree.read([found.licence])[found.licence])
    licence = licences.name_of(document.text("license"), licence_file, is_own_file=found.licence in found.members)
    return Snapshot(
        kind=found.kind,
        path=found.path,
        name=document.name or posixpath.basename(found.folder) or tree.name,
        description=document.description,
        files=files,
        version=found.version,
        commit=tree.commit,
        last_change=tree.last_change(found),
        licence=licence or _stated_licence(tree, found.licence_statements),
        licence_file=licence_file,
        omitted=omitted,
    )


def _stated_licence(tree: Tree, paths: list[str]) -> str:
    for path in paths:
        # A README that cannot be read is no reason to skip the skill.
        with suppress(Unreadable):
            file = File(path, tree.read([path])[path])
            if path.endswith(".json"):
                stated = layout.json_object(file.data).get("license")
            else:
                stated = licences.in_readme(file.text)
            if stated and isinstance(stated, str):
                return storable(one_line(stated, 80))
    return ""


def _served_paths(tree: Tree, found: Found, limits: Limits) -> tuple[dict[str, str], list[Omitted]]:
    """Returns each served path with the real file behind it, and what is left out."""
    listing = tree.listing
    prefix = posixpath.join(found.folder, "")
    members = []
    omitted = []
    for path in found.members:
        # A folder's listing has these as ignored already. A commit's does not.
        if path != found.path and is_env_file(path):
            omitted.append(Omitted(storable(path.removeprefix(prefix)), "ignored", ""))
        else:
            members.append(path)
    targets = _link_targets(tree, members)
    regular = {path for path in members if listing[path].is_regular}
    served = {}
    for path in members:
        real = resolve(path, targets.get) if path in targets else path
        place = main_file(found.kind) if path == found.path else path.removeprefix(prefix)
        if real in regular:
            served[place] = real
        elif path == found.path:
            raise Unreadable(_why_not_a_main_file(targets.get(path)))
        elif real and path in targets and (inside := [file for file in regular if file.startswith(f"{real}/")]):
            served |= {place + file.removeprefix(real): file for file in inside}
            _check_limits(listing, found, limits, served.values())
        else:
            omitted.append(Omitted(storable(place), listing[path].mode, storable(targets.get(path, ""))))
    _check_main_size(listing[served[main_file(found.kind)]], limits)
    _check_limits(listing, found, limits, served.values())
    return served, omitted


def _link_targets(tree: Tree, paths: Collection[str]) -> dict[str, str]:
    links = [path for path in paths if tree.listing[path].mode == "link"]
    if any(tree.listing[path].known_size > _LONGEST_LINK_BYTES for path in links):
        raise Unreadable(f"a symbolic link's target is longer than the limit of {_LONGEST_LINK_BYTES:,} bytes")
    return {path: target.decode("utf-8", "replace") for path, target in tree.read(links).items()}


def _why_not_a_main_file(link_target: str | None) -> str:
    if link_target is None:
        return "it is not a regular file"
    return f"it is a symbolic link to {one_line(link_target)}, outside its folder; only the real file is a candidate"


def resolve(link: str, target_of: Callable[[str], str | None]) -> str | None:
    """Returns where a path leads through symbolic links, or None if it loops or leaves the tree."""
    resolved: list[str] = []
    pending = link.split("/")[::-1]
    hops = 0
    while pending:
        part = pending.pop()
        if part == "..":
            if not resolved:
                return None
            resolved.pop()
        elif part not in ("", "."):
            target = target_of("/".join([*resolved, part]))
            if target is None:
                resolved.append(part)
                continue
            hops += 1
            if hops > _MOST_LINK_HOPS or target.startswith("/"):
                return None
            pending += target.split("/")[::-1]
    return "/".join(resolved)
