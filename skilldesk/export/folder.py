"""Exports in folders: writing one, and keeping those on this machine up to date with the register."""

import os
import shlex
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter
from pydantic_core import from_json

from skilldesk.disk import expanded, write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.export.contents import Selection
from skilldesk.export.tree import ExportTree, ExportWarning, made_from
from skilldesk.export.update import FolderUpdate, is_an_entrys
from skilldesk.home import Home
from skilldesk.laptop.verify import RECORD_FILE, UNKNOWN, Hashes, is_litter, on_disk, read_record, served_from
from skilldesk.progress import Progress, quietly
from skilldesk.skills.export_format import EARLIER_FOLDER, REGISTER_FILE, Register, RegisterHead, read_register
from skilldesk.skills.files import sha256
from skilldesk.skills.text import Json, one_line
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision

_EXPORTS = TypeAdapter(dict[Path, Selection])
# What a new repository is made with.
_WELCOME = (".", "readme", "licen", "cname")


@dataclass(frozen=True)
class ExportReport:
    folder: str
    entries: int
    sequence: int
    warnings: list[ExportWarning]


def export(desk: Desk, folder: Path, selection: Selection, progress: Progress = quietly) -> ExportReport:
    """Unlike a refresh, it reads every file that is there, and so mends any that was changed."""
    folder = expanded(folder).resolve()
    if desk.settings.export.folder and folder == desk.settings.export.folder.resolve() and str(selection):
        raise SkilldeskError(f"{folder} is export.folder, which holds the whole register. Name another folder.")
    with _lock(desk.home, str(folder)):
        state, tree = made_from(desk, selection), ExportTree(desk, selection, progress)
        written = _written_in(folder, tree)
        found = served_from(folder, written)
        _remember(desk.home, folder, selection)
        _update(folder, tree, {path: found.get(path, UNKNOWN) for path in written}, state)
    if strangers := sorted(p for p in found if p not in written and p not in tree.files and not is_litter(p)):
        raise SkilldeskError(f"{folder} holds {one_line(strangers[0])}, which nobody approved. Move it away.")
    return ExportReport(str(folder), len(tree.register.entries), tree.register.sequence, tree.warnings)


def refresh_exports(desk: Desk, progress: Progress = quietly) -> None:
    """Bring `export.folder` and every export of collections up to date. Quick when they are."""
    problems = []
    for folder, selection in _followers(desk).items():
        try:
            with _lock(desk.home, str(folder)):
                if _last_made_from(folder) != (state := made_from(desk, selection)):
                    tree = ExportTree(desk, selection, progress)
                    _update(folder, tree, _written_in(folder, tree), state)
        except (SkilldeskError, OSError) as error:
            problems.append(f"The export in {folder} is out of date. {error}")
    if problems:
        raise SkilldeskError(" ".join(problems))


def snapshots_holding(desk: Desk, decisions: Collection[Decision]) -> list[str]:
    """A warning for each export made here that does not follow the register, and holds what these withdrew."""
    left = {was.slug for d in decisions for name in d.withdraws if (was := d.entries[name][0])}
    warnings, followers = [], _followers(desk)
    for folder, selection in _remembered(desk.home).items() if left else ():
        with suppress(OSError, SkilldeskError):
            entries = (
                [] if folder in followers else read_register((folder / REGISTER_FILE).read_bytes(), Register).entries
            )
            if held := [entry.name for entry in entries if entry.slug in left]:
                again = f"skilldesk export {shlex.quote(str(folder))} {selection}".strip()
                warnings.append(f"The export in {folder} still holds {', '.join(held)}. Refresh it with `{again}`.")
    return warnings


def exports_here(desk: Desk) -> list[RegisterHead]:
    heads = []
    for folder in _remembered(desk.home) | _followers(desk):
        with suppress(OSError, SkilldeskError):
            heads.append(read_register((folder / REGISTER_FILE).read_bytes(), RegisterHead))
    return heads


def _last_made_from(folder: Path) -> Json:
    """A server asks every second, so only the record's start is read."""
    with suppress(OSError, ValueError, LookupError, TypeError), (folder / RECORD_FILE).open("rb") as record:
        state: Json = from_json(record.read(2**16), allow_partial=True)["made_from"]
        return state
    return None


def _followers(desk: Desk) -> dict[Path, Selection]:
    followers = {folder: selection for folder, selection in _remembered(desk.home).items() if selection.collections}
    return followers | ({folder.resolve(): Selection()} if (folder := desk.settings.export.folder) else {})


def _remembered(home: Home) -> dict[Path, Selection]:
    try:
        exports = _EXPORTS.validate_json(home.exports.read_bytes())
    except (OSError, ValueError):
        return {}
    return {folder: selection for folder, selection in exports.items() if os.path.lexists(folder)}


def _remember(home: Home, folder: Path, selection: Selection) -> None:
    with _lock(home, "the list"), suppress(OSError):
        write_atomically(home.exports, _EXPORTS.dump_json(_remembered(home) | {folder: selection}))


def _lock(home: Home, name: str) -> FileLock:
    return FileLock(home.export_locks / f"export-{sha256(os.fsencode(name))[:16]}")


def _update(folder: Path, tree: ExportTree, written: Hashes, state: list[Json]) -> None:
    try:
        FolderUpdate(folder, tree, written).run(state)
    except OSError as error:
        raise SkilldeskError(f"Cannot write the export to {folder}: {error.strerror}.") from None


def _written_in(folder: Path, tree: ExportTree) -> Hashes:
    """What earlier exports left there. A folder that was never one must be about empty."""
    if folder.exists() and not folder.is_dir():
        raise SkilldeskError(f"{folder} is a file. Name an empty folder or an earlier export.")
    if written := read_record(folder).files:
        return written
    # An export whose record is lost, as by a copy that left out hidden files, must still let go of what is revoked.
    with suppress(OSError, SkilldeskError):
        if read_register((folder / REGISTER_FILE).read_bytes(), RegisterHead).id == tree.register.id:
            found = served_from(folder, {*tree.files, EARLIER_FOLDER, "licences"} - {"README.md"})
            return {path: value for path, value in found.items() if path in tree.files or is_an_entrys(path)}
    for place in sorted(folder.glob("*")):
        if not place.name.lower().startswith(_WELCOME) and (path := min(on_disk(folder, place.name), default="")):
            raise SkilldeskError(
                f"{folder} holds {one_line(path)}, which is not part of an export. Move that away, or name an "
                "empty folder."
            )
    return {}
