"""Exports in folders: writing one, and keeping those on this machine up to date with the register."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import from_json

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.export import tracking
from skilldesk.export.contents import Selection
from skilldesk.export.kept_revocations import keep_revocations
from skilldesk.export.key import signing_secret
from skilldesk.export.tracking import ExportStatus
from skilldesk.export.tree import ExportTree, ExportWarning, made_from
from skilldesk.export.update import ExportUpdate, belongs_to_an_entry
from skilldesk.git.working_copy import shared_versions
from skilldesk.progress import Progress, quietly
from skilldesk.protocol.export_format import EARLIER_FOLDER, REGISTER_FILE, RegisterHead, read_register
from skilldesk.protocol.export_record import RECORD_FILE, served_files, written_files
from skilldesk.protocol.signature import public_key
from skilldesk.registry.entries import register_id
from skilldesk.skills.hashes import UNKNOWN, Hashes, is_litter, on_disk
from skilldesk.store.anchors import keep_anchor
from skilldesk.store.desk import Desk
from skilldesk.text.display import Json, one_line

# How the names start of the files that a new repository is made with.
_STARTER_FILES = (".", "readme", "licen", "cname")


@dataclass(frozen=True)
class ExportReport:
    folder: str
    entries: int
    sequence: int
    warnings: list[ExportWarning]


class _ListedEntry(BaseModel):
    digest: str


class _Listing(BaseModel):
    entries: list[_ListedEntry] = []


def export(desk: Desk, folder: Path, selection: Selection, progress: Progress = quietly) -> ExportReport:
    """Write an export. Unlike a refresh, this reads every file that is there, and so mends any that was changed."""
    folder = expanded(folder).resolve()
    if folder == tracking.configured_folder(desk) and str(selection):
        raise SkilldeskError(f"{folder} is export.folder, which holds the whole register. Name another folder.")
    with tracking.lock(desk.home, str(folder)):
        state = made_from(desk, selection)
        tree = ExportTree(desk, selection, progress)
        written = _written_in(folder, tree)
        found = served_files(folder, written)
        tracking.remember(desk.home, folder, selection)
        _update(folder, tree, {path: found.get(path, UNKNOWN) for path in written}, state)
        tracking.save_status(
            desk, with_holdings(ExportStatus(folder, tracking.this_machine(desk), selection=selection))
        )
    for path in sorted(found.keys() - written.keys() - tree.files.keys()):
        if not is_litter(path):
            raise SkilldeskError(f"{folder} holds {one_line(path)}, which nobody approved. Move it away.")
    return ExportReport(str(folder), len(tree.register.entries), tree.register.sequence, tree.warnings)


def refresh_exports(desk: Desk, progress: Progress = quietly, *, looks_again: bool = False) -> None:
    """Bring every export on this machine up to date, and say in the database how each stands. Quick when they are.

    With `looks_again`, git is asked about those that are current too, since someone may have pushed.
    """
    problems = []
    changed = []
    exports = tracking.exports_here(desk)
    machine = tracking.this_machine(desk) if exports else ""
    reported = {status.folder: status for status in tracking.statuses(desk) if status.machine == machine}
    for folder, selection in exports.items():
        before = reported.get(folder)
        status = replace(before or ExportStatus(folder, machine), selection=selection, problem="")
        try:
            status = _refresh(desk, status, progress, must_look=looks_again or not before)
            if not (before or status.problem):
                tracking.remember(desk.home, folder, selection)
        except (SkilldeskError, OSError) as error:
            status = replace(with_holdings(status), problem=str(error))
            problems.append(f"The export in {folder} is out of date. {error}")
        if status != before:
            changed.append(status)
    # Last, so that a busy database holds back no folder.
    for status in changed:
        tracking.save_status(desk, status)
    keep_revocations(desk)
    keep_anchor(desk)
    if problems:
        raise SkilldeskError(" ".join(problems))


def _refresh(desk: Desk, status: ExportStatus, progress: Progress, *, must_look: bool) -> ExportStatus:
    folder = status.folder
    with tracking.lock(desk.home, str(folder)):
        state = made_from(desk, status.selection)
        if _last_made_from(folder) == state:
            return with_holdings(status) if must_look else status
        if not is_followed(desk, folder):
            return replace(status, problem="It has been moved, deleted or replaced, so it is not kept up to date.")
        tree = ExportTree(desk, status.selection, progress)
        _update(folder, tree, _written_in(folder, tree), state)
        return with_holdings(status)


def head_in(folder: Path) -> RegisterHead | None:
    with suppress(OSError, SkilldeskError):
        return read_register((folder / REGISTER_FILE).read_bytes(), RegisterHead)
    return None


def holds_our_export(desk: Desk, folder: Path) -> bool:
    """Its id or its key will do: the key may have been replaced, and there is no id before the first admission."""
    head = head_in(folder)
    if not head:
        return False
    with desk.db.read() as session:
        is_same_register = bool(head.id) and head.id == register_id(session)
    return is_same_register or head.key == public_key(signing_secret(desk.db))


def is_followed(desk: Desk, folder: Path) -> bool:
    """Only export.folder is made afresh. Any other may since have been given to something else."""
    return holds_our_export(desk, folder) or (folder == tracking.configured_folder(desk) and not head_in(folder))


def with_holdings(status: ExportStatus) -> ExportStatus:
    """Return it with what the folder and its git repository hold now."""
    with suppress(OSError):
        holds = _digests([(status.folder / REGISTER_FILE).read_bytes()])
        return replace(status, holds=holds, git_holds=_digests(shared_versions(status.folder, REGISTER_FILE)))
    return status


def _digests(registers: Iterable[bytes]) -> list[str]:
    digests = set()
    for data in registers:
        with suppress(ValueError):
            digests |= {entry.digest for entry in _Listing.model_validate_json(data).entries}
    return sorted(digests)


def _last_made_from(folder: Path) -> Json:
    """A server asks every second, so only the record's start is read."""
    with suppress(OSError, ValueError, LookupError, TypeError), (folder / RECORD_FILE).open("rb") as record:
        state: Json = from_json(record.read(2**16), allow_partial=True)["made_from"]
        return state
    return None


def _update(folder: Path, tree: ExportTree, written: Hashes, state: list[Json]) -> None:
    try:
        ExportUpdate(folder, tree, written).run(state)
    except OSError as error:
        raise SkilldeskError(f"Cannot write the export to {folder}: {error.strerror}.") from None


def _written_in(folder: Path, tree: ExportTree) -> Hashes:
    """Return what earlier exports left there. A folder that was never one must be about empty."""
    if folder.exists() and not folder.is_dir():
        raise SkilldeskError(f"{folder} is a file. Name an empty folder or an earlier export.")
    if written := written_files(folder):
        return written
    # An export whose record is lost, as by a copy that left out hidden files, must still drop what is revoked.
    head = head_in(folder)
    if head and head.id == tree.register.id:
        found = served_files(folder, {*tree.files, EARLIER_FOLDER, "licences"} - {"README.md"})
        return {path: value for path, value in found.items() if path in tree.files or belongs_to_an_entry(path)}
    for place in sorted(folder.glob("*")):
        if not place.name.lower().startswith(_STARTER_FILES) and on_disk(folder, place.name):
            path = min(on_disk(folder, place.name))
            raise SkilldeskError(
                f"{folder} holds {one_line(path)}, which is not part of an export. Move that away, or name an "
                "empty folder."
            )
    return {}
