"""Turning a revision into what is served: its paths rewritten to lead somewhere once it stands alone."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from skilldesk.skills.entry import Kind
from skilldesk.skills.files import SKILL_FILE, File, main_of
from skilldesk.skills.need import Rewrite
from skilldesk.skills.needs.carrying import CARRIED, anchor_of
from skilldesk.skills.needs.references import text_of


@dataclass(frozen=True)
class Place:
    """Where a sibling is served, or would be."""

    kind: Kind
    slug: str
    # False for a "see also" that is not admitted. Its text was shown to nobody, so a note stands in for it.
    is_expected: bool


def relinked(files: Sequence[File], kind: Kind, rewrites: Sequence[Rewrite], places: Mapping[str, Place]) -> list[File]:
    """`places` has each sibling that a rewrite names."""
    notes: dict[str, File] = {}
    by_file = defaultdict(list)
    for rewrite in rewrites:
        by_file[rewrite.file].append(rewrite)
    served = []
    for file in files:
        text, parts, end = text_of(file) if file.path in by_file else "", [], 0
        for rewrite in sorted(by_file.get(file.path, []), key=lambda rewrite: rewrite.start):
            new = rewrite.to
            if place := places.get(rewrite.sibling):
                if place.is_expected:
                    new += _way_to(place, kind, text[rewrite.start : rewrite.end])
                else:
                    note = notes.setdefault(place.slug, _note_on(place))
                    new += note.path if kind == Kind.SKILL else f"#{anchor_of(note.path)}"
            parts += [text[end : rewrite.start], new]
            end = rewrite.end
        edited = "".join([*parts, text[end:]]).encode("utf-8", "surrogateescape")
        served.append(replace(file, data=edited) if parts else file)
    served = sorted({file.path: file for file in (*notes.values(), *served)}.values(), key=lambda file: file.path)
    return [_with_appendices(served)] if kind == Kind.AGENT else served


def _way_to(place: Place, origin: Kind, written: str) -> str:
    """Wherever they are served, skills lie side by side in `skills`, and subagents in `agents` beside that."""
    if place.kind == Kind.AGENT:
        return f"{'' if origin == Kind.AGENT else '../../agents/'}{place.slug}.md"
    inside = f"/{SKILL_FILE}" if written.lower().endswith(".md") else "/" * written.endswith("/")
    return f"../{'skills/' if origin == Kind.AGENT else ''}{place.slug}{inside}"


def followed(name: str, path: str) -> tuple[str, str]:
    """The entry and file that a path of a served entry leads to, for a reader that has no folders."""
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
