"""Reading one found skill whole, within the limits, or saying why not."""

import posixpath
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from skilldesk.errors import Unreadable
from skilldesk.skills import frontmatter, licences
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, digest_of, main_file, main_of, path_problem
from skilldesk.skills.limits import Limits
from skilldesk.skills.need import Need, Rewrite
from skilldesk.skills.reading import layout
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.skills.reading.layout import Found, Listing, Mode, Tree
from skilldesk.text.display import one_line, storable

_MOST_HOPS = 16
# PostgreSQL cannot index much more.
LONGEST_PATH = 2000
_LONGEST_LINK = 4096
_LARGEST_MANIFEST = 1024**2


@dataclass(frozen=True)
class Omitted:
    """In the skill's folder, but never served."""

    path: str
    what: Mode | Literal["unreferenced"]
    target: str


@dataclass
class Snapshot:
    kind: Kind
    path: str
    name: str
    description: str
    files: list[File]
    version: str = ""
    commit: str = ""
    last_change: float | None = None
    licence: str = ""
    licence_file: File | None = None
    omitted: list[Omitted] = field(default_factory=list)
    # The rest are filled in by `whole.take_whole`, and described where they are stored.
    own_digest: str = ""
    needs: list[Need] = field(default_factory=list)
    rewrites: list[Rewrite] = field(default_factory=list)
    plugin: str = ""
    looked_at: list[str] = field(default_factory=list)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.files)


def check_limits(listing: Listing, found: Found, limits: Limits, members: Collection[str] = ()) -> None:
    """Refuse a skill past a limit, as far as the listing knows sizes."""
    members = members or found.members
    if len(storable(found.path).encode()) > LONGEST_PATH:
        raise Unreadable(f"its path is longer than the limit of {LONGEST_PATH:,} bytes")
    if len(members) > limits.skill_files:
        raise Unreadable(f"it has more files than limits.skill_files ({limits.skill_files:,})")
    if (listing[found.path].size or 0) > limits.skill_md_bytes:
        raise Unreadable(f"the file is larger than limits.skill_md_bytes ({limits.skill_md_bytes:,})")
    if sum(listing[path].size or 0 for path in members) > limits.skill_bytes:
        raise Unreadable(f"it is larger than limits.skill_bytes ({limits.skill_bytes:,})")


def _trimmed(listing: Listing, found: Found, limits: Limits) -> Found:
    """A skill at the root of a large repository starts from its own folders, and carries what it refers to."""
    if found.folder or found.kind != Kind.SKILL:
        return found
    own = [path for path in found.members if path == found.path or path.partition("/")[0] in layout.RESOURCE_FOLDERS]
    for members in (found.members, own):
        with suppress(Unreadable):
            check_limits(listing, found, limits, members)
            return replace(found, members=members)
    return replace(found, members=[found.path])


def paths_to_fetch(listing: Listing, found: Found, limits: Limits) -> list[str]:
    found = _trimmed(listing, found, limits)
    try:
        check_limits(listing, found, limits)
    except Unreadable:
        return []
    has_licence = found.licence and (listing[found.licence].size or 0) <= licences.LARGEST_FILE
    paths = [*found.members, found.licence] if has_licence else found.members
    return [path for path in paths if listing[path].mode in ("file", "executable", "link")]


def readable_manifests(listing: Listing) -> list[str]:
    return [path for path in layout.plugin_manifests(listing) if (listing[path].size or 0) <= _LARGEST_MANIFEST]


def agent_folders(tree: Tree) -> set[str]:
    """A folder on disk may itself be the `agents` folder, as ~/.claude/agents is."""
    return {""} if tree.name == "agents" and not tree.commit else set()


def find_all(tree: Tree) -> list[Found]:
    """Skills and subagents, with those that only a plugin manifest names. Manifests must be fetched."""
    agents = agent_folders(tree)
    for path in readable_manifests(tree.listing):
        try:
            agents |= layout.listed_agents(tree.read([path]))
        except Unreadable:
            continue
    return layout.find(tree.listing, agents)


def take(tree: Tree, found: Found, limits: Limits) -> Snapshot | None:
    """The skill's snapshot. None for a Markdown file among subagents that makes no claim to be one."""
    try:
        return _take(tree, found, limits)
    except Unreadable as error:
        inside = [path for path in found.members if path != found.path and layout.may_be_entry(path)]
        if not inside:
            raise
        named = ", ".join(inside[:10]) + (f" and {len(inside) - 10:,} more" if inside[10:] else "")
        raise Unreadable(f"{error}; skipped with it, as its files: {named}") from None


def _take(tree: Tree, found: Found, limits: Limits) -> Snapshot | None:
    whole, found = found, _trimmed(tree.listing, found, limits)
    check_limits(tree.listing, found, limits)
    served, omitted = _served_paths(tree, found, limits)
    if found != whole:
        omitted.append(Omitted(main_file(found.kind), "unreferenced", f"{len(whole.members):,} files"))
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
    licence, licence_file = _licence(tree, found, document.text("license"))
    return Snapshot(
        kind=found.kind,
        path=found.path,
        name=document.name or posixpath.basename(found.folder) or tree.name,
        description=document.description,
        files=files,
        version=found.version,
        commit=tree.commit,
        last_change=tree.last_change(found),
        licence=licence,
        licence_file=licence_file,
        omitted=omitted,
    )


def _licence(tree: Tree, found: Found, declared: str) -> tuple[str, File | None]:
    """The nearest statement counts: the skill's own file, then its front matter, then a file above it."""
    file, named = None, ""
    if found.licence and (tree.listing[found.licence].size or 0) <= licences.LARGEST_FILE:
        file = File(posixpath.basename(found.licence), tree.read([found.licence])[found.licence])
        named = licences.identify(file.text)
    if file and found.licence in found.members:
        return (one_line(declared, 80) if declared and named == "Unrecognised" else named), file
    points_to_a_file = "licen" in declared.lower() and not licences.is_restrictive(declared)
    return (named if file and points_to_a_file else one_line(declared, 80) or named), file


def _served_paths(tree: Tree, found: Found, limits: Limits) -> tuple[dict[str, str], list[Omitted]]:
    """Each served path with the real file behind it, and what is left out."""
    listing, start = tree.listing, len(found.folder) + bool(found.folder)
    # A folder's listing has these as ignored already. A commit's does not.
    env_files = {path for path in found.members if path != found.path and is_env_file(path)}
    members = [path for path in found.members if path not in env_files]
    links = [path for path in members if listing[path].mode == "link"]
    if any((listing[path].size or 0) > _LONGEST_LINK for path in links):
        raise Unreadable(f"a symbolic link's target is longer than the limit of {_LONGEST_LINK:,} bytes")
    targets = {path: target.decode("utf-8", "replace") for path, target in tree.read(links).items()}
    regular = {path for path in members if listing[path].mode in ("file", "executable")}
    served = {}
    omitted = [Omitted(storable(path[start:]), "ignored", "") for path in sorted(env_files)]
    for path in members:
        real = resolve(path, targets.get) if path in targets else path
        if path == found.path:
            if real not in regular:
                raise Unreadable(
                    f"it is a symbolic link to {one_line(targets[path])}, outside its folder; only the real "
                    "file is a candidate"
                    if path in targets
                    else "it is not a regular file"
                )
            if (listing[real].size or 0) > limits.skill_md_bytes:
                raise Unreadable(f"the file is larger than limits.skill_md_bytes ({limits.skill_md_bytes:,})")
            served[main_file(found.kind)] = real
        elif real in regular:
            served[path[start:]] = real
        elif real and path in targets and (inside := [p for p in regular if p.startswith(real + "/")]):
            served |= {path[start:] + file[len(real) :]: file for file in inside}
            check_limits(listing, found, limits, list(served.values()))
        else:
            target = storable(targets.get(path, ""))
            omitted.append(Omitted(storable(path[start:]), listing[path].mode, target))
    check_limits(listing, found, limits, list(served.values()))
    return served, omitted


def resolve(link: str, target_of: Callable[[str], str | None]) -> str | None:
    """Where a path leads through symbolic links. None if it loops or leaves the tree."""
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
            elif (hops := hops + 1) > _MOST_HOPS or target.startswith("/"):
                return None
            else:
                pending += target.split("/")[::-1]
    return "/".join(resolved)
