"""Turning a revision into what is served: its paths rewritten to lead somewhere once it stands alone."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from skilldesk.skills.entry import SKILL_FILE, Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.need import Rewrite
from skilldesk.skills.needs.bundled import anchor_of
from skilldesk.skills.needs.carrying import CARRIED
from skilldesk.skills.needs.references import text_of


@dataclass(frozen=True)
class Place:
    """Where a sibling is served, or would be."""

    kind: Kind
    slug: str
    # False for a "see also" that is not admitted. Its text was shown to nobody, so a note stands in for it.
    is_expected: bool


def relinked(files: Sequence[File], kind: Kind, rewrites: Sequence[Rewrite], places: Mapping[str, Place]) -> list[File]:
    """`places` must have each sibling that a rewrite names."""
    served = {file.path: file for file in files}
    by_file = defaultdict(list)
    for rewrite in sorted(rewrites, key=lambda rewrite: rewrite.start):
        by_file[rewrite.file].append(rewrite)
    for file in files:
        if file.path not in by_file:
            continue
        text = text_of(file)
        parts = []
        end = 0
        for rewrite in by_file[file.path]:
            parts += [text[end : rewrite.start], rewrite.to]
            end = rewrite.end
            place = places.get(rewrite.sibling)
            if place and place.is_expected:
                parts.append(_way_to(place, kind, text[rewrite.start : end]))
            elif place:
                note = _note_on(place)
                served.setdefault(note.path, note)
                parts.append(note.path if kind == Kind.SKILL else f"#{anchor_of(note.path)}")
        parts.append(text[end:])
        served[file.path] = replace(file, data="".join(parts).encode("utf-8", "surrogateescape"))
    in_order = [served[path] for path in sorted(served)]
    return [_with_appendices(in_order)] if kind == Kind.AGENT else in_order


def _way_to(place: Place, origin: Kind, written: str) -> str:
    """Wherever they are served, skills lie side by side in `skills`, and subagents in `agents` beside that."""
    if place.kind == Kind.AGENT:
        return f"{place.slug}.md" if origin == Kind.AGENT else f"../../agents/{place.slug}.md"
    folder = f"../skills/{place.slug}" if origin == Kind.AGENT else f"../{place.slug}"
    if written.lower().endswith(".md"):
        return f"{folder}/{SKILL_FILE}"
    return f"{folder}/" if written.endswith("/") else folder


def target_of(name: str, path: str) -> tuple[str, str]:
    """Returns the entry and file that a path of a served entry leads to, for a reader that has no folders."""
    path = posixpath.normpath(path) if path else ""
    if agent := re.fullmatch(r"\.\./\.\./agents/([^/]+)\.md", path):
        return agent[1], ""
    sibling = re.fullmatch(r"\.\./(?:skills/)?([a-z0-9-]+)/?(.*)", path)
    return (sibling[1], sibling[2]) if sibling else (name, path)


def _note_on(place: Place) -> File:
    what = "subagent" if place.kind == Kind.AGENT else "skill"
    text = f"`{place.slug}` is a separate {what}. Use it by that name if it is installed; otherwise go on without it.\n"
    return File(f"{CARRIED}/see-also-{place.slug}.md", text.encode())


def _with_appendices(files: Sequence[File]) -> File:
    """A subagent is served as one file."""
    main = main_of(files, Kind.AGENT)
    others = (f"\n\n## {anchor_of(file.path)}\n\n".encode() + file.data for file in files if file is not main)
    return replace(main, data=main.data + b"".join(others))
