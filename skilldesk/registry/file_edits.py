"""A person's changes to a skill's files: making them as they were meant, and refusing what cannot be served."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import replace

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.queue.patches.merging import Files, Merge, merge
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File, path_problem
from skilldesk.skills.limits import Limits
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.text.display import storable
from skilldesk.text.lines import ended_like, without_returns

# By path, each file that is changed or added, and None for each that is removed.
FileEdits = Mapping[str, File | None]
# In characters, as the Agent Skills format has it.
_LONGEST_DESCRIPTION = 1024
_OUTER_MARKER = re.compile(rb"^(?:<{7}|>{7}|\|{7})(?: .*)?\r?$", re.MULTILINE)
# Alone, it is more likely the underline of a heading, unless the file has just clashed.
_MIDDLE_MARKER = re.compile(rb"^={7}\r?$", re.MULTILINE)


def as_meant(typed: File, before: File | None) -> File:
    """An editor's line ends and byte-order mark are no change. CRLF after `#!` is a fault, and may be mended."""
    if typed.is_binary or not before or before.is_binary:
        return typed
    mark = codecs.BOM_UTF8 if before.data.startswith(codecs.BOM_UTF8) else b""
    data = mark + typed.data.removeprefix(codecs.BOM_UTF8)
    is_mended = data.startswith(b"#!") and b"\r\n" not in data
    return replace(typed, data=data if is_mended else ended_like(before.data, without_returns(data)))


def with_file_edits(files: Files, edits: FileEdits, merged: Merge, kind: Kind) -> dict[str, File]:
    edited = dict(files)
    for path, file in edits.items():
        if file:
            _check_file(file, merged)
            edited[path] = file
        else:
            edited.pop(path, None)
    main = main_file(kind)
    if main not in edited:
        raise SkilldeskError(f"It needs its {main}. To stop serving it, revoke it.")
    if kind != Kind.SKILL and len(edited) > 1:
        raise SkilldeskError(f"It is served as one file, {main}, so no other can be added.")
    if problem := path_problem(edited):
        raise SkilldeskError(f"Those files cannot be served: {problem}.")
    return edited


def _check_file(file: File, merged: Merge) -> None:
    if is_env_file(file.path):
        raise SkilldeskError(f"{file.path} is a file of logins, and those are never served.")
    markers = [_OUTER_MARKER]
    if any(clash.path == file.path for clash in merged.clashes):
        markers.append(_MIDDLE_MARKER)
    sides = [files[file.path].data for files in (merged.ours, merged.theirs) if file.path in files]
    for marker in markers:
        # A skill about merging may have some of its own.
        own = max((len(marker.findall(data)) for data in sides), default=0)
        found = list(marker.finditer(file.data))
        if len(found) > own:
            line = file.data.count(b"\n", 0, found[0].start()) + 1
            raise SkilldeskError(f"{file.path} has a conflict marker on line {line}. Take it out, or indent it.")


def edited_document(main: File) -> frontmatter.Document:
    try:
        return frontmatter.parse(main.data)
    except Unreadable as error:
        if _OUTER_MARKER.search(main.data):
            raise SkilldeskError(f"{main.path} has a conflict marker in its front matter. Take it out.") from None
        raise SkilldeskError(f"An agent could not read the changed {main.path}: {error}.") from None


def with_description(main: File, base: File, typed: str) -> File:
    """`base` is the main file without the team's change."""
    text = storable(typed).replace("\r\n", "\n").strip()
    if text == frontmatter.parse(base.data).description:
        # Upstream's own spelling comes back too, so that nothing is left of the change.
        described = replace(base, data=_described(base, frontmatter.parse(main.data).description))
        return merge({main.path: described}, {main.path: main}, {main.path: base}, main.path).theirs[main.path]
    if not 0 < len(text) <= _LONGEST_DESCRIPTION:
        raise SkilldeskError(f"A description must be 1 to {_LONGEST_DESCRIPTION:,} characters.")
    return replace(main, data=_described(main, text))


def _described(main: File, text: str) -> bytes:
    return frontmatter.edit(main.data, {"description": text})


def check_limits(sizes: Mapping[str, int], kind: Kind, limits: Limits) -> None:
    """`sizes` has each file's, by path."""
    if len(sizes) > limits.skill_files:
        raise SkilldeskError(f"That is more files than limits.skill_files ({limits.skill_files:,}).")
    if sum(sizes.values()) > limits.skill_bytes:
        raise SkilldeskError(f"That is larger than limits.skill_bytes ({limits.skill_bytes:,}).")
    if sizes.get(main_file(kind), 0) > limits.skill_md_bytes:
        raise SkilldeskError(f"{main_file(kind)} is larger than limits.skill_md_bytes ({limits.skill_md_bytes:,}).")
