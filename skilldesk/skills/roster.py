"""A person's own entries, from a roster file or from folders of skills."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import CostClass, Kind, main_file
from skilldesk.skills.files import File
from skilldesk.skills.findings import Skipped
from skilldesk.skills.limits import Limits
from skilldesk.skills.names import checked_name, slugify
from skilldesk.skills.needs.neighbourhood import Neighbourhood
from skilldesk.skills.needs.whole_skill import read_with_needs
from skilldesk.skills.reading import snapshot
from skilldesk.skills.reading.folder import FolderTree
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.skills.reading.row_files import FileRow, read_rows
from skilldesk.skills.reading.snapshot import Snapshot

_LEFT_OUT = "git ignores it, or it is a tool's litter, so it is left out of its skill"


@dataclass
class RosterItem:
    snapshot: Snapshot
    place: str
    # None where the roster has no such column, which keeps what the entry has.
    intents: list[str] | None = None
    cost_class: str | None = None
    examples: list[str] | None = None
    # True where the Markdown was composed from a row, so that its name is ours to choose.
    composed: bool = False


@dataclass
class Roster:
    origin: str
    items: list[RosterItem] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # For a folder in a clone, what stays the same in every other clone.
    identity: str = ""


def read_roster(path: Path, limits: Limits) -> Roster:
    if path.is_dir():
        return read_folders(str(path.resolve()), [path], limits)
    if path.suffix.lower() == ".md":
        raise SkilldeskError(f"{path.name} is one file of a skill or a subagent. Name the folder that holds it.")
    roster = Roster(str(path.resolve()))
    places: dict[str, str] = {}
    for row in read_rows(path, ("name", "description"), limits.table_bytes):
        item = _item(row, limits)
        name = item.snapshot.name
        if name in places:
            raise row.error(f"the name {name!r} is already used at {places[name]}")
        places[name] = row.place
        roster.items.append(item)
    return roster


def read_folders(origin: str, folders: Iterable[Path], limits: Limits) -> Roster:
    """Where two skills have one name, the first is taken and the other is skipped, saying so."""
    roster = Roster(origin)
    places: dict[str, str] = {}
    for folder in folders:
        tree = FolderTree(folder, limits)
        roster.skipped += [Skipped(str(folder), path, why) for path, why in tree.unlisted.items()]
        around = Neighbourhood(tree, snapshot.find_all(tree), limits, {})
        for found in around.found:
            try:
                taken = read_with_needs(around, found)
                if not taken:
                    continue
                taken.name = checked_name(taken.name)
                if taken.name in places:
                    raise Unreadable(f"its name is already used by {places[taken.name]}")
            except SkilldeskError as error:
                roster.skipped.append(Skipped(str(folder), found.path, str(error)))
                continue
            places[taken.name] = str(folder / found.path)
            for item in taken.omitted:
                # An environment file has a finding of its own, with its real reason.
                if item.what == "ignored" and not is_env_file(item.path):
                    roster.skipped.append(Skipped(str(folder), posixpath.join(found.folder, item.path), _LEFT_OUT))
            # Paths identify skills within one origin, and several folders may hold the same ones.
            if origin != str(tree.root):
                _place_under(folder, taken)
            roster.items.append(RosterItem(taken, places[taken.name]))
    return roster


def _place_under(folder: Path, taken: Snapshot) -> None:
    def under(path: str) -> str:
        return str(folder / path) if path else ""

    taken.path = under(taken.path)
    taken.needs = [replace(need, path=under(need.path)) for need in taken.needs]
    taken.rewrites = [replace(rewrite, sibling=under(rewrite.sibling)) for rewrite in taken.rewrites]


def _item(row: FileRow, limits: Limits) -> RosterItem:
    name = row.text("name", required=True)
    kind = _kind(row)
    description = row.text("description", required=kind != Kind.MCP_TOOL)
    if not description:
        # MCP makes a tool's description optional.
        description = row.text("title") or name
    cost_class = row.text("cost_class").lower()
    if cost_class and cost_class not in list(CostClass):
        raise row.error(f'"cost_class" must be one of {", ".join(CostClass)}')
    main = File(main_file(kind), _composed(row, name, description, limits))
    return RosterItem(
        Snapshot(kind, name, name, description, [main]),
        row.place,
        intents=[intent.lower() for intent in row.texts("intents")] if "intents" in row.values else None,
        cost_class=cost_class if "cost_class" in row.values else None,
        examples=row.texts("examples", ";|\n") if "examples" in row.values else None,
        composed=True,
    )


def _kind(row: FileRow) -> Kind:
    word = row.text("kind").lower().replace("_", "-").replace(" ", "-") or Kind.SKILL
    try:
        return Kind.AGENT if word == "subagent" else Kind(word)
    except ValueError:
        raise row.error(f'"kind" must be one of {", ".join(Kind)}') from None


def _composed(row: FileRow, name: str, description: str, limits: Limits) -> bytes:
    """Writes the row as a main file, and checks it as one that was read."""
    fields = {"name": slugify(name), "description": description}
    if row.flag("disable_model_invocation"):
        fields["disable-model-invocation"] = "true"
    body = row.text("body")
    data = frontmatter.compose(fields, f"{body}\n" if body else "")
    try:
        checked_name(name)
        if len(data) > limits.skill_md_bytes:
            raise Unreadable(f"it is larger than limits.skill_md_bytes ({limits.skill_md_bytes:,})")
        frontmatter.parse(data, limits)
    except SkilldeskError as error:
        raise row.error(str(error)) from None
    return data
