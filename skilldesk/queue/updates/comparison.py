"""How the files of two revisions differ, beyond their diff."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from posixpath import basename, splitext

from skilldesk.errors import Unreadable
from skilldesk.skills import frontmatter, licences
from skilldesk.skills.capabilities import Capabilities, capabilities_of
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File
from skilldesk.text.display import Json

# A change is a rewrite if it is more than a few lines, and more than this share of all the lines.
_FEW_LINES = 10
_SMALL_SHARE = 0.3
# Above either of these, a change is too long to read among others.
_MOST_LINES = 60
_MOST_CHARACTERS = 12_000
# Not .txt, since requirements.txt installs things.
_PROSE = (".md", ".mdx", ".markdown", ".rst")
# These fields of front matter, and of its `metadata`, only describe. Any other may grant or start something.
_DESCRIPTIVE_FIELDS = {"name", "description", "title", "license", "version", "author", "tags", "updated"}


@dataclass(frozen=True)
class FileComparison:
    # Empty if it is long.
    diff: str
    added: int
    removed: int
    is_rewrite: bool
    # Whether it names a command, a path or a secret that it did not name before.
    has_new_capability: bool
    changes_front_matter: bool
    new_paths: set[str]
    changed_paths: set[str]
    binary_paths: set[str]
    not_prose_paths: set[str]


def compare(before: list[File], after: list[File], main: str) -> FileComparison:
    """`main` is the path of the skill's or the subagent's main file."""
    diff = difference(before, after)
    # A diff starts with a file's heading, so every changed line follows a line break.
    added = diff.count("\n+")
    removed = diff.count("\n-")
    size = max(added, removed)
    lines = sum(file.data.count(b"\n") + 1 for file in before)
    is_long = size > _MOST_LINES or len(diff) > _MOST_CHARACTERS
    old_files = _files_not_in(after, before)
    new_files = _files_not_in(before, after)
    return FileComparison(
        diff=diff if len(diff) <= _MOST_CHARACTERS else "",
        added=added,
        removed=removed,
        is_rewrite=is_long or size > max(_FEW_LINES, _SMALL_SHARE * lines),
        has_new_capability=not is_long and _has_new_capability(before, new_files, main),
        changes_front_matter=_front_matter(old_files) != _front_matter(new_files),
        new_paths=_paths(new_files) - _paths(old_files),
        changed_paths=_paths(old_files),
        binary_paths={file.path for file in new_files if file.is_binary},
        not_prose_paths={file.path for file in old_files + new_files if not _is_prose(file)},
    )


def _files_not_in(others: list[File], files: list[File]) -> list[File]:
    by_path = {file.path: file for file in others}
    return [file for file in files if by_path.get(file.path) != file]


def _paths(files: list[File]) -> set[str]:
    return {file.path for file in files}


def _is_prose(file: File) -> bool:
    is_licence = licences.FILE_NAME.fullmatch(basename(file.path)) and splitext(file.path)[1] in ("", ".txt")
    return not file.executable and bool(is_licence or file.path.lower().endswith(_PROSE))


def _has_new_capability(before: Sequence[File], new_files: Sequence[File], main: str) -> bool:
    """A list that was cut short may hide what is new."""
    capabilities = capabilities_of(new_files, main)
    return not capabilities.is_complete or not _named_in(capabilities) <= _named_in(capabilities_of(before, main))


def _named_in(capabilities: Capabilities) -> set[tuple[str, str]]:
    return {(kind, sighting.text) for kind, sightings in capabilities.by_kind.items() for sighting in sightings}


def _front_matter(files: Iterable[File]) -> dict[str, Json]:
    """Map each path to its fields that do more than describe. A bundled command or subagent has front matter too."""
    found: dict[str, Json] = {}
    for file in filter(_is_prose, files):
        try:
            fields = _not_descriptive(frontmatter.parse(file.data).fields)
        except frontmatter.NoFrontMatter:
            continue
        except Unreadable:
            fields = {"unparsed": file.text.partition("\n---")[0]}
        if fields:
            found[file.path] = fields
    return found


def _not_descriptive(fields: dict[str, Json]) -> dict[str, Json]:
    kept = {key: value for key, value in fields.items() if key not in _DESCRIPTIVE_FIELDS}
    metadata = kept.get("metadata")
    if isinstance(metadata, dict):
        kept["metadata"] = _not_descriptive(metadata)
    return {key: value for key, value in kept.items() if value != {}}
