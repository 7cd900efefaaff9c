"""Bringing an export's folder up to date in place. What was withdrawn goes first, and only what we wrote is deleted."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.export.listed import Listed
from skilldesk.export.tree import WELL_KNOWN, ExportTree
from skilldesk.protocol.export_format import EARLIER_FOLDER, REGISTER_FILE
from skilldesk.protocol.export_record import RECORD_FILE, ExportRecord
from skilldesk.skills.files import path_problem
from skilldesk.skills.hashes import UNKNOWN, Hashes, is_litter, on_disk
from skilldesk.skills.managed_folder import ManagedFolder
from skilldesk.text.display import Json, one_line

# A piece is what changes in one step: an entry's folder or file, in any of its places, or any other single file.
_ENTRYS_PIECE = re.compile(
    rf"(?:(?:plugins/[^/]+/)?(?:skills|agents|tools|docs|licences)|{re.escape(WELL_KNOWN)})/"
    r"(?P<slug>[a-z0-9-]+)(?:\.md|\.txt|\.zip|(?=/))"
)
_PLUGINS_ARCHIVE = re.compile(r"plugins/[^/]+\.zip")


def _by_piece(files: Hashes) -> dict[str, Hashes]:
    pieces: dict[str, Hashes] = defaultdict(dict)
    for path, value in files.items():
        found = _ENTRYS_PIECE.match(path)
        pieces[found[0] if found else path][path] = value
    return dict(pieces)


def _listed_pieces(files: Mapping[str, Listed]) -> dict[str, Hashes]:
    return _by_piece({path: [listed.sha256, listed.mode] for path, listed in files.items()})


def belongs_to_an_entry(path: str) -> bool:
    return bool(_ENTRYS_PIECE.match(path)) or path.startswith(f"{EARLIER_FOLDER}/")


class ExportUpdate:
    def __init__(self, folder: Path, tree: ExportTree, written: Hashes) -> None:
        self._folder = folder
        self._files = ManagedFolder(folder, folder / ".skilldesk-draft")
        self._tree = tree
        self._written = _by_piece(written)
        self._problems: list[str] = []

    def run(self, made_from: list[Json]) -> None:
        """One piece that fails holds back no other."""
        with self._files.drafting():
            self._withdraw()
            self._write_changes()
        if self._problems:
            raise SkilldeskError(self._problems[0])
        self._record(self._written.values(), made_from)

    def _withdraw(self) -> None:
        register = self._tree.register
        current = _listed_pieces(self._tree.for_sync)
        staying = {
            entry.slug
            for entry in register.entries
            if entry.slug not in register.withdrawn or self._written.get(entry.location) == current[entry.location]
        }
        gone = []
        for piece in self._written:
            found = _ENTRYS_PIECE.match(f"{piece}/")
            is_dropped_version = piece.startswith(f"{EARLIER_FOLDER}/") and piece not in current
            if is_dropped_version or (found and found["slug"] not in staying):
                gone.append(piece)
        if gone:
            # Any of them may hold what is withdrawn. They are written again with the rest.
            gone += filter(_PLUGINS_ARCHIVE.fullmatch, self._written)
        self._each(self._remove, gone)
        # Laptops then learn of it whatever else fails. Otherwise it comes last, after the files that it lists.
        if gone:
            write_atomically(self._folder / REGISTER_FILE, self._tree.signed_register)
            self._written[REGISTER_FILE] = current[REGISTER_FILE]

    def _write_changes(self) -> None:
        pieces = _listed_pieces(self._tree.files)
        self._each(self._remove, self._written.keys() - pieces.keys())
        changed = [
            piece
            for piece, files in pieces.items()
            if self._written.get(piece) != files or not os.path.lexists(f"{self._folder}/{piece}")
        ]
        changed.sort(key=lambda piece: piece == REGISTER_FILE)
        free = list(filter(self._is_free, changed))
        # Claimed before they are written, so that after a kill they are neither trusted nor taken for a person's.
        claimed = [dict.fromkeys([*self._written.get(piece, ()), *pieces[piece]], UNKNOWN) for piece in free]
        self._record([*self._written.values(), *claimed], None)
        self._each(lambda piece: self._write(piece, pieces[piece]), free)

    def _each(self, change: Callable[[str], None], pieces: Iterable[str]) -> None:
        for piece in pieces:
            try:
                change(piece)
            except OSError as error:
                self._problems.append(f"Cannot change {one_line(piece)}: {error.strerror}.")
            except SkilldeskError as error:
                self._problems.append(str(error))

    def _is_inside(self, path: str) -> bool:
        """The folder and its record may come from a shared repository, so neither is trusted."""
        parent = (self._folder / path).parent
        return not path_problem([path]) and parent.resolve() == parent

    def _foreign_files(self, piece: str) -> list[str]:
        """Return what a person put there."""
        own = self._written.get(piece, {})
        return sorted(path for path in on_disk(self._folder, piece) if path not in own and not is_litter(path))

    def _is_free(self, piece: str) -> bool:
        foreign = self._foreign_files(piece) if self._is_inside(piece) else [piece.rpartition("/")[0]]
        # A person's own README.md or index.html stays in place of ours.
        if foreign and "/" in piece:
            self._problems.append(f"{one_line(foreign[0])} is not part of the export. Move it away.")
        return not foreign or piece == REGISTER_FILE

    def _remove(self, piece: str) -> None:
        if self._is_inside(piece) and not self._foreign_files(piece):
            self._files.remove(piece)
        # Among a person's files, ours go one by one. So does each folder that is left empty.
        for path in filter(self._is_inside, self._written[piece]):
            (self._folder / path).unlink(missing_ok=True)
            for parent in Path(path).parents[:-1]:
                with suppress(OSError):
                    (self._folder / parent).rmdir()
        del self._written[piece]

    def _write(self, piece: str, files: Hashes) -> None:
        self._files.draft(self._tree.read(path, self._tree.files[path]) for path in files)
        self._files.publish(piece)
        self._written[piece] = files

    def _record(self, pieces: Iterable[Hashes], made_from: list[Json] | None) -> None:
        files = {path: value for piece in pieces for path, value in piece.items()}
        record = ExportRecord.model_construct(made_from=made_from, files=dict(sorted(files.items())))
        write_atomically(self._folder / RECORD_FILE, record.model_dump_json(indent=0).encode() + b"\n")
