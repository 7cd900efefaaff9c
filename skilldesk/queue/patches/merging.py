"""Merging the team's change to a skill's files with upstream's, three ways."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby

from skilldesk.errors import Unreadable
from skilldesk.git.merging import Hunk, merge_text, moves
from skilldesk.queue.patches.removed import RemovedText
from skilldesk.skills import frontmatter
from skilldesk.skills.files import File, path_problem
from skilldesk.text.lines import ended_like, without_returns
from skilldesk.text.secrets import masked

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
    # Each side's lines. They are empty where a whole file clashes.
    ours: bytes = b""
    theirs: bytes = b""

    @property
    def in_words(self) -> str:
        return f"{self.path}: {self.kind}."

    @property
    def diff(self) -> str:
        lines = []
        for side, sign, data in ((Side.OURS, "-", self.ours), (Side.THEIRS, "+", self.theirs)):
            text = masked(data.decode("utf-8", "replace")).removesuffix("\n")
            if data:
                lines += [f"@@ {side} @@", *(sign + line for line in text.split("\n"))]
            else:
                lines.append(f"@@ {side}: no lines @@")
        return "\n".join(lines) if self.ours or self.theirs else ""


@dataclass
class Merge:
    """The merged files by path, in three forms that differ only where there is a clash."""

    ours: dict[str, File] = field(default_factory=dict)
    theirs: dict[str, File] = field(default_factory=dict)
    # With conflict markers, for a person to edit. It is never served.
    marked: dict[str, File] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)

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
    try:
        frontmatter.parse(merged.ours[main].data)
        frontmatter.parse(merged.theirs[main].data)
    except Unreadable:
        merged.clash_whole(main, ClashKind.SAME_FILE, ours[main], theirs[main])
    # Each side may have added a path that a file system would take for the other's.
    if path_problem(merged.ours) or path_problem(merged.theirs):
        for own in ours.keys() - theirs.keys():
            for other in theirs.keys() - ours.keys():
                if path_problem([own, other]):
                    merged.clash_whole(own, ClashKind.SAME_FILE, ours[own], None)
                    merged.clash_whole(other, ClashKind.SAME_FILE, None, theirs[other])
    return merged


def _following_moves(base: Files, ours: Files, theirs: Files) -> tuple[Files, Files]:
    """Moves the files that the team changed or removed to where upstream has moved them."""
    gone = [file for path, file in base.items() if path not in theirs and ours.get(path) != file]
    new = [file for path, file in theirs.items() if path not in base and path not in ours]
    if not (gone and new):
        return base, ours
    positions = moves(*([without_returns(file.data) for file in files] for files in (gone, new)))
    paths = {gone[old].path: new[now].path for old, now in positions.items()}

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
        _put_text(merged, replace(model, executable=executable), [_settled(piece) for piece in pieces], removed)


def _has_returns(file: File) -> bool:
    return b"\r\n" in file.data


def _whole_lines(file: File) -> bytes:
    return without_returns(file.data).removesuffix(b"\n") + b"\n" if file.data else b""


def _spaced(file: File) -> bytes:
    lines = _whole_lines(file)
    return lines if _SPACERS.search(lines) else frontmatter.with_fields_apart(lines, _SPACER)


def _settled(piece: bytes | Hunk) -> bytes | Hunk:
    """Takes the spacers out. Where upstream's lines hold all of the team's change, nothing is left to clash."""
    if isinstance(piece, bytes):
        return _SPACERS.sub(b"", piece)
    hunk = Hunk(*(_SPACERS.sub(b"", side) for side in piece))
    ours, base, theirs = (set(side.split(b"\n")) for side in hunk)
    is_adopted = ours - base and ours - base <= theirs and theirs.isdisjoint(base - ours)
    return hunk.theirs if is_adopted else hunk


def _with_clashes(path: str, pieces: Sequence[bytes | Hunk], removed: RemovedText) -> Iterator[bytes | Clash]:
    for piece in pieces:
        if isinstance(piece, Hunk):
            yield Clash(path, ClashKind.SAME_LINES, piece.ours, piece.theirs)
            continue
        for is_back, lines in groupby(re.findall(rb".*\n", piece), removed.is_back_in):
            text = b"".join(lines)
            yield Clash(path, ClashKind.BROUGHT_BACK, b"", text) if is_back else text


def _put_text(merged: Merge, model: File, pieces: Sequence[bytes | Hunk], removed: RemovedText) -> None:
    """The result gets the model's path, execute bit and line ends."""
    ours = []
    theirs = []
    marked = []
    for piece in _with_clashes(model.path, pieces, removed):
        if isinstance(piece, Clash):
            merged.clashes.append(piece)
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

    merged.put(model.path, joined(ours), joined(theirs), joined(marked))
