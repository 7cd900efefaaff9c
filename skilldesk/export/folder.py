"""Writing the register as one tree, which replaces its earlier self in one step."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from skilldesk.disk import aside_path, exchange, expanded
from skilldesk.errors import SkilldeskError
from skilldesk.export.contents import Selection, read_contents
from skilldesk.export.tree import ExportTree, ExportWarning, zipped
from skilldesk.laptop.verify import RECORD_FILE, hash_and_mode, read_record
from skilldesk.progress import Progress, quietly
from skilldesk.registry.entries import register_version
from skilldesk.router.model import model_folder, model_name
from skilldesk.skills.files import File, sha256, write_files
from skilldesk.skills.text import Json, one_line
from skilldesk.store.desk import Desk


@dataclass(frozen=True)
class ExportReport:
    folder: str
    entries: int
    sequence: int
    warnings: list[ExportWarning]


def refresh(desk: Desk, folder: Path, progress: Progress = quietly) -> None:
    """Export, unless the folder already holds this state of the register."""
    if read_record(folder).made_from != _made_from(desk, Selection()):
        export(desk, folder, progress=progress, only_if_stale=True)


def export(
    desk: Desk,
    folder: Path,
    selection: Selection | None = None,
    progress: Progress = quietly,
    *,
    only_if_stale: bool = False,
) -> ExportReport | None:
    folder, selection = expanded(folder).resolve(), selection or Selection()
    draft = folder.parent / f".{folder.name}.skilldesk-draft"
    with FileLock(desk.home.export_locks / f"export-{sha256(bytes(folder))[:16]}"):
        _recover(draft, folder)
        made_from = _made_from(desk, selection)
        if only_if_stale and read_record(folder).made_from == made_from:
            return None
        _refuse_foreign(folder)
        with desk.db.read() as session:
            tree = ExportTree(desk, read_contents(session, desk.settings.export.name, selection))
        try:
            write_files(draft, _with_record(tree.files(progress), made_from))
            _replace(draft, folder)
        except OSError as error:
            raise SkilldeskError(
                f"Cannot write the export to {folder}: {error.strerror}. Its last state is kept."
            ) from None
        finally:
            _recover(draft, folder)
    register = tree.contents.register
    return ExportReport(str(folder), len(register.entries), register.sequence, tree.warnings)


def export_as_zip(desk: Desk) -> bytes:
    with desk.db.read() as session:
        tree = ExportTree(desk, read_contents(session, desk.settings.export.name, Selection()))
    return zipped(tree.files(quietly))


def _made_from(desk: Desk, selection: Selection) -> list[Json]:
    settings = desk.settings
    with desk.db.read() as session:
        version = register_version(session)
    model = model_name(settings.router) if model_folder(settings.router) else ""
    return [*version, settings.export.name, settings.export.url, model, *map(sorted, vars(selection).values())]


def _with_record(files: Iterable[File], made_from: list[Json]) -> Iterator[File]:
    written = {}
    for file in files:
        written[file.path] = hash_and_mode(file.sha256, file.executable)
        yield file
    yield File(RECORD_FILE, json.dumps({"made_from": made_from, "files": written}, indent=0).encode() + b"\n")


def _refuse_foreign(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise SkilldeskError(f"{folder} is a file. Name an empty folder or an earlier export.")
    own = {RECORD_FILE, ".git", *read_record(folder).files}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if Path(parent, name) != folder / ".git"]
        for name in [*names, *(name for name in folders if Path(parent, name).is_symlink())]:
            if (path := Path(parent, name).relative_to(folder).as_posix()) not in own and name != ".DS_Store":
                raise SkilldeskError(
                    f"{folder} holds {one_line(path)}, which is not part of an export. Move that away, or name an "
                    "empty folder."
                )


def _replace(draft: Path, folder: Path) -> None:
    """Swap the new tree in, refill the old folder with it and swap back.

    The folder that remains is then the original, with its .git, its permissions and any shell that is in it.
    """
    existed = folder.exists()
    exchange(draft, folder)
    if existed:
        for path in draft.iterdir():
            if path.name != ".git":
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for path in folder.iterdir():
            shutil.copytree(path, draft / path.name) if path.is_dir() else shutil.copy(path, draft)
        exchange(draft, folder)


def _recover(draft: Path, folder: Path) -> None:
    """Clear what an export left beside the folder. If it was cut short, the .git may be there."""
    for leftover in (draft, aside_path(draft)):
        if os.path.lexists(leftover / ".git"):
            folder.mkdir(exist_ok=True)
            (leftover / ".git").rename(folder / ".git")
        shutil.rmtree(leftover, ignore_errors=True)


def refresh_team_export(desk: Desk, progress: Progress = quietly) -> list[str]:
    """Bring `export.folder` up to date, if it is set. Returns what a person should be told."""
    try:
        if folder := desk.settings.export.folder:
            refresh(desk, folder, progress)
    except (SkilldeskError, OSError) as error:
        return [f"The export in {folder} is out of date: {error}"]
    return []
