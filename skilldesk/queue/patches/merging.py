"""Merging the team's change to a skill's files with upstream's, three ways."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby
from posixpath import basename
from typing import NamedTuple

from skilldesk.errors import Unreadable
from skilldesk.git.merging import Hunk, merge_text, moves
from skilldesk.queue.patches.removed import RemovedText
from skilldesk.skills import frontmatter
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File, path_problem
from skilldesk.text.lines import ended_like, without_returns

_MARKED = b"<<<<<<< ours\n%s=======\n%s>>>>>>> theirs\n"
# Stands between the fields of front matter while they are merged, since git takes neighbouring changes for a clash.
_SPACER = "\x01"
_SPACERS = re.compile(rb"^\x01.*\n", re.MULTILINE)
Files = Mapping[str, File]


class Side(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"


class ClashKind(StrEnum):
    SAME_LINES = "The team and upstream changed the same lines"
    SAME_FILE = "The team and upstream both changed this file, and it cannot be merged"
    REMOVED_BY_US = "Upstream changed a file that the team removed"
    REMOVED_BY_THEM = "Upstream removed a file that the team changed"
    BROUGHT_BACK = "Upstream brings back something that the team took out"


@dataclass(frozen=True)
class Clash:
    path: str
    kind: ClashKind

    @property
    def in_words(self) -> str:
        return f"Clash in {self.path}. {self.kind}."


class _Disputed(NamedTuple):
    kind: ClashKind
    ours: bytes
    theirs: bytes


@dataclass
class Merge:
    """The merged files by path, in three forms that differ only where there is a clash."""

    ours: dict[str, File] = field(default_factory=dict)
    theirs: dict[str, File] = field(default_factory=dict)
    # With conflict markers, for a person to edit. It is never served.
    marked: dict[str, File] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)

    @property
    def diff(self) -> str:
        """What taking theirs would change."""
        return difference(list(self.ours.values()), list(self.theirs.values()))

    def put(self, path: str, ours: File | None, theirs: File | None, marked: File | None) -> None:
        for files, file in ((self.ours, ours), (self.theirs, theirs), (self.marked, marked)):
            files.pop(path, None)
            if file:
                files[path] = file

    def agree(self, path: str, file: File | None) -> None:
        self.put(path, file, file, file)

    def clash_whole(self, path: str, kind: ClashKind, ours: File | None, theirs: File | None) -> None:
        self.put(path, ours, theirs, ours)
        self.clashes = [*(clash for clash in self.clashes if clash.path != path), Clash(path, kind)]


def by_path(files: Sequence[File]) -> dict[str, File]:
    return {file.path: file for file in files}


def merge(base: Files, ours: Files, theirs: Files, main: str, removed: Sequence[str] = ()) -> Merge:
    """`removed` are the phrases that the team has ever taken out, and `main` is the main file's path."""
    base, ours = _following_moves(base, ours, theirs)
    removed_text = RemovedText(removed, list(ours.values()))
    merged = Merge()
    for path in sorted({*base, *ours, *theirs}):
        _merge_file(merged, path, base.get(path), ours.get(path), theirs.get(path), removed_text)
    if not all(_is_sound(files[main], ours[main], theirs[main]) for files in (merged.ours, merged.theirs)):
        merged.clash_whole(main, ClashKind.SAME_FILE, ours[main], theirs[main])
    # Each side may have added a path that a file system would take for the other's.
    if path_problem(merged.ours) or path_problem(merged.theirs):
        for own in ours.keys() - theirs.keys():
            for other in theirs.keys() - ours.keys():
                if path_problem([own, other]):
                    merged.clash_whole(own, ClashKind.SAME_FILE, ours[own], None)
                    merged.clash_whole(other, ClashKind.SAME_FILE, None, theirs[other])
    return merged


def _is_sound(merged: File, ours: File, theirs: File) -> bool:
    """Where each side has added one field in another place, both lines merge, and the later would win."""
    try:
        frontmatter.parse(merged.data)
    except Unreadable:
        return False
    return frontmatter.keys_in(merged.data) <= frontmatter.keys_in(ours.data) | frontmatter.keys_in(theirs.data)


def _following_moves(base: Files, ours: Files, theirs: Files) -> tuple[Files, Files]:
    """Moves the files that the team changed or removed to where upstream has moved them."""
    gone = [file for path, file in base.items() if path not in theirs and ours.get(path) != file]
    new = [file for path, file in theirs.items() if path not in base and path not in ours]
    if not (gone and new):
        return base, ours
    positions = moves(*([without_returns(file.data) for file in files] for files in (gone, new)))
    paths = {gone[old].path: new[now].path for old, now in positions.items()}
    # git cannot tell that a short file was moved, if it was changed too.
    unclaimed = {basename(file.path): file.path for file in new if file.path not in paths.values()}
    for file in gone:
        if file.path not in paths and basename(file.path) in unclaimed:
            paths[file.path] = unclaimed.pop(basename(file.path))

    def moved(files: Files) -> Files:
        return by_path([replace(file, path=paths.get(path, path)) for path, file in files.items()])

    return moved(base), moved(ours)


def _merge_file(
    merged: Merge, path: str, base: File | None, ours: File | None, theirs: File | None, removed: RemovedText
) -> None:
    if theirs in (base, ours):
        merged.agree(path, ours)
    elif ours == base and (not theirs or theirs.is_binary):
        merged.agree(path, theirs)
    elif not theirs:
        merged.clash_whole(path, ClashKind.REMOVED_BY_THEM, ours, None)
    elif ours == base:
        _put_text(merged, theirs, [_whole_lines(theirs)], removed)
    elif not ours:
        merged.clash_whole(path, ClashKind.REMOVED_BY_US, None, theirs)
    elif any(b"\0" in file.data for file in (base or ours, ours, theirs)):
        merged.clash_whole(path, ClashKind.SAME_FILE, ours, theirs)
    else:
        base = base or File(path, b"")
        # Line ends and the execute bit are upstream's, unless the team changed them.
        model = ours if _has_returns(base) and not _has_returns(ours) else theirs
        executable = theirs.executable if ours.executable == base.executable else ours.executable
        pieces = merge_text(_spaced(ours), _spaced(base), _spaced(theirs))
        _put_text(merged, replace(model, executable=executable), list(map(_without_spacers, pieces)), removed)


def _has_returns(file: File) -> bool:
    return b"\r\n" in file.data


def _whole_lines(file: File) -> bytes:
    return without_returns(file.data).removesuffix(b"\n") + b"\n" if file.data else b""


def _spaced(file: File) -> bytes:
    lines = _whole_lines(file)
    return lines if _SPACERS.search(lines) else frontmatter.with_fields_apart(lines, _SPACER)


def _without_spacers(piece: bytes | Hunk) -> bytes | Hunk:
    if isinstance(piece, Hunk):
        return Hunk(*(_SPACERS.sub(b"", side) for side in piece))
    return _SPACERS.sub(b"", piece)


def _disputes_in(pieces: Sequence[bytes | Hunk], removed: RemovedText) -> Iterator[bytes | _Disputed]:
    """Adds, to the lines that git disputes, those that bring back what the team took out."""
    for piece in pieces:
        if isinstance(piece, Hunk):
            yield _Disputed(ClashKind.SAME_LINES, piece.ours, piece.theirs)
            continue
        lines = re.findall(rb".*\n", piece)
        for is_back, numbers in groupby(range(len(lines)), removed.back_in(lines).__contains__):
            text = b"".join(lines[number] for number in numbers)
            yield _Disputed(ClashKind.BROUGHT_BACK, b"", text) if is_back else text


def _put_text(merged: Merge, model: File, pieces: Sequence[bytes | Hunk], removed: RemovedText) -> None:
    """The result gets the model's path, execute bit and line ends."""
    ours = []
    theirs = []
    marked = []
    kinds = set()
    for piece in _disputes_in(pieces, removed):
        if isinstance(piece, _Disputed):
            kinds.add(piece.kind)
            ours.append(piece.ours)
            theirs.append(piece.theirs)
            marked.append(_MARKED % (piece.ours, piece.theirs))
        else:
            ours.append(piece)
            theirs.append(piece)
            marked.append(piece)

    def joined(parts: list[bytes]) -> File:
        data = b"".join(parts)
        if not model.data.endswith(b"\n"):
            data = data.removesuffix(b"\n")
        return replace(model, data=ended_like(model.data, data))

    merged.clashes += [Clash(model.path, kind) for kind in ClashKind if kind in kinds]
    merged.put(model.path, joined(ours), joined(theirs), joined(marked))
