"""Bringing an export's folder up to date in place. What was withdrawn goes first, and only what we wrote is deleted."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic_core import to_json

from skilldesk.disk import exchange, write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.export.tree import WELL_KNOWN, ExportTree, Listed
from skilldesk.laptop.state.verify import RECORD_FILE
from skilldesk.protocol.export_format import EARLIER_FOLDER, REGISTER_FILE
from skilldesk.skills.files import File, path_problem, write_files
from skilldesk.skills.hashes import UNKNOWN, Hashes, is_litter, on_disk
from skilldesk.text.display import Json, one_line

# An entry's folder or file, in any of its places. It changes in one step.
_PIECE = re.compile(
    rf"(?:(?:plugins/[^/]+/)?(?:skills|agents|tools|docs|licences)|{re.escape(WELL_KNOWN)})/"
    r"(?P<slug>[a-z0-9-]+)(?:\.md|\.txt|\.zip|(?=/))"
)
DRAFTS = ".skilldesk-draft"


def _pieces(files: Hashes) -> dict[str, Hashes]:
    pieces: dict[str, Hashes] = defaultdict(dict)
    for path, value in files.items():
        pieces[found[0] if (found := _PIECE.match(path)) else path][path] = value
    return dict(pieces)


def _hashes(files: Mapping[str, Listed]) -> Hashes:
    return {path: [listed.sha256, listed.mode] for path, listed in files.items()}


def _slug_in(piece: str) -> str:
    return found["slug"] if (found := _PIECE.match(f"{piece}/")) else ""


def is_an_entrys(path: str) -> bool:
    return bool(_PIECE.match(path)) or path.startswith(f"{EARLIER_FOLDER}/")


class FolderUpdate:
    def __init__(self, folder: Path, tree: ExportTree, written: Hashes) -> None:
        self._folder, self._tree, self._written = folder, tree, _pieces(written)
        self._drafts = folder / DRAFTS
        self._problems: list[str] = []

    def run(self, made_from: list[Json]) -> None:
        """One piece that fails holds back no other."""
        self._folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self._drafts, ignore_errors=True)
        try:
            self._withdraw()
            self._write_changes()
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)
        if self._problems:
            raise SkilldeskError(self._problems[0])
        self._record(self._written.values(), made_from)

    def _withdraw(self) -> None:
        register, current = self._tree.register, _pieces(_hashes(self._tree.for_sync))
        staying = {
            entry.slug
            for entry in register.entries
            if entry.slug not in register.withdrawn or self._written.get(entry.location) == current[entry.location]
        }
        gone = [piece for piece in self._written if (slug := _slug_in(piece)) and slug not in staying]
        gone += [piece for piece in self._written if piece.startswith(f"{EARLIER_FOLDER}/") and piece not in current]
        self._each(self._remove, gone)
        # Laptops then learn of it whatever else fails. Otherwise it comes last, after the files that it lists.
        if gone:
            write_atomically(self._folder / REGISTER_FILE, self._tree.for_sync[REGISTER_FILE].data or b"")
            self._written[REGISTER_FILE] = current[REGISTER_FILE]

    def _write_changes(self) -> None:
        wanted, folder = _pieces(_hashes(self._tree.files)), str(self._folder)
        self._each(self._remove, self._written.keys() - wanted.keys())
        changed = [
            piece
            for piece, files in wanted.items()
            if self._written.get(piece) != files or not os.path.lexists(f"{folder}/{piece}")
        ]
        free = [piece for piece in sorted(changed, key=lambda piece: piece == REGISTER_FILE) if self._is_free(piece)]
        # Claimed before they are written, so that after a kill they are neither trusted nor taken for a person's.
        claimed = [dict.fromkeys([*self._written.get(piece, ()), *wanted[piece]], UNKNOWN) for piece in free]
        self._record([*self._written.values(), *claimed], None)
        self._each(lambda piece: self._write(piece, wanted[piece]), free)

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

    def _strangers(self, piece: str) -> list[str]:
        """What a person put there."""
        own = self._written.get(piece, {})
        return sorted(path for path in on_disk(self._folder, piece) if path not in own and not is_litter(path))

    def _is_free(self, piece: str) -> bool:
        strangers = self._strangers(piece) if self._is_inside(piece) else [piece.rpartition("/")[0]]
        # A person's own README.md or index.html stays in place of ours.
        if strangers and "/" in piece:
            self._problems.append(f"{one_line(strangers[0])} is not part of the export. Move it away.")
        return not strangers or piece == REGISTER_FILE

    def _remove(self, piece: str) -> None:
        place = self._folder / piece
        if self._is_inside(piece) and place.is_dir() and not self._strangers(piece):
            # A full disk may have no room even for this folder, and the files then go one by one.
            with suppress(OSError):
                self._drafts.mkdir(exist_ok=True)
                shutil.rmtree(place.rename(self._drafts / os.urandom(8).hex()), ignore_errors=True)
        for path in filter(self._is_inside, self._written[piece]):
            (self._folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(path).parents[:-1]:
                    with suppress(FileNotFoundError):
                        (self._folder / parent).rmdir()
        del self._written[piece]

    def _write(self, piece: str, files: Hashes) -> None:
        draft, place = self._drafts / os.urandom(8).hex(), self._folder / piece
        read = (self._tree.read(path, self._tree.files[path]) for path in files)
        write_files(self._drafts, (File(draft.name + f.path[len(piece) :], f.data, f.executable) for f in read))
        place.parent.mkdir(parents=True, exist_ok=True)
        exchange(draft, place) if draft.is_dir() else draft.replace(place)
        shutil.rmtree(draft, ignore_errors=True)
        self._written[piece] = files

    def _record(self, pieces: Iterable[Hashes], made_from: list[Json] | None) -> None:
        files = {path: value for piece in pieces for path, value in piece.items()}
        record = {"made_from": made_from, "files": dict(sorted(files.items()))}
        write_atomically(self._folder / RECORD_FILE, to_json(record, indent=0) + b"\n")
