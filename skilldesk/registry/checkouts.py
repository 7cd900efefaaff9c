"""Writing a skill's files into a folder for a person to change, and reading their changes back."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from sqlmodel import Session

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.lookup import candidate_number
from skilldesk.queue.patches.merging import Files, Merge, by_path
from skilldesk.registry.file_edits import FileEdits, as_meant, check_limits, edited_document
from skilldesk.registry.patches import licence_notes
from skilldesk.registry.plan import Edits, plan
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File, digest_of, write_files
from skilldesk.skills.limits import Limits
from skilldesk.skills.reading.folder import FolderTree
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, Entry
from skilldesk.store.vocabulary import OPEN_STATES
from skilldesk.text.display import one_line

_MARKER = "checkouts"
_MOST_REMEMBERED = 200
_EDITORS_LITTER = ("~", ".swp", ".swo")


@dataclass(frozen=True)
class _Checkout:
    """Kept at the desk, so that the folder holds nothing but the skill."""

    skill_id: int
    # Of each state that the folder has been seen in. It may be edited from for as long as one of them is served.
    digests: list[str]


@dataclass(frozen=True)
class CheckedOut:
    candidate: int
    # Empty for a candidate that is not admitted.
    entry: str
    files: list[str]
    notes: list[str]


@dataclass(frozen=True)
class FolderEdits:
    files: FileEdits
    notes: list[str]


def files_to_edit(session: Session, candidate: Candidate) -> Merge:
    """Return what an entry serves, or what an open candidate would."""
    if entry := find_one(session, Entry, candidate_id=candidate.id):
        served = by_path(content.load_revision(session, entry.digest))
        return Merge(served, served, served)
    if candidate.state not in OPEN_STATES:
        raise SkilldeskError(f"Candidate {candidate.id} is {candidate.state}. `skilldesk reopen` brings it back.")
    return plan(session, candidate, Edits()).followed.merge


def check_out(desk: Desk, named: str, folder: Path) -> CheckedOut:
    """`named` is an entry's name, or else a candidate's number or name."""
    if folder.exists() and (not folder.is_dir() or any(path.name != ".git" for path in folder.iterdir())):
        raise SkilldeskError(f"{folder} is not an empty folder. Name a new one, so that nothing is overwritten.")
    with desk.db.write() as session:
        entry = find_one(session, Entry, (Entry.name == one_line(named)) | (Entry.slug == one_line(named)))
        candidate = get_candidate(session, entry.candidate_id if entry else candidate_number(session, named))
        entry = find_one(session, Entry, candidate_id=candidate.id)
        start = files_to_edit(session, candidate)
        notes = [*licence_notes(session, candidate), *(clash.in_words for clash in start.clashes)]
        if start.clashes:
            notes.append("Conflict markers show the lines. A file that has none is written as the team has it.")
        _remember(session, folder, _Checkout(candidate.skill_id, [digest_of(start.ours.values())]))
    write_files(folder, start.marked.values())
    return CheckedOut(candidate.id, entry.name if entry else "", sorted(start.marked), notes)


def _remember(session: Session, folder: Path, checkout: _Checkout) -> None:
    checkouts = marker(session, _MARKER, dict[str, _Checkout])
    # Taken out first, so that the newest comes last.
    checkouts.pop(_key(folder), None)
    checkouts[_key(folder)] = checkout
    set_marker(session, _MARKER, dict(list(checkouts.items())[-_MOST_REMEMBERED:]))


def _key(folder: Path) -> str:
    return folder.resolve().as_uri()


def edits_in(desk: Desk, candidate_id: int, folder: Path) -> FolderEdits:
    """Compare the folder with what there is to edit. Every clash counts as settled by what the folder holds."""
    with desk.db.read() as session:
        candidate = get_candidate(session, candidate_id)
        start = files_to_edit(session, candidate)
        checkout = marker(session, _MARKER, dict[str, _Checkout]).get(_key(folder))
    if checkout and checkout.skill_id != candidate.skill_id:
        raise SkilldeskError(f"{folder} is a checkout of another skill. Check the name and the folder.")
    typed, notes = _read(folder, start.ours, candidate.kind, desk.settings.limits)
    held = digest_of(typed.values())
    if checkout and digest_of(start.ours.values()) not in checkout.digests:
        raise Conflict(
            f"Conflict: {one_line(candidate.name)} has changed since {folder} was checked out, and that folder would "
            "revert the change. Check it out again into a new folder, and edit there."
        )
    if checkout and held not in checkout.digests:
        with desk.db.write() as session:
            _remember(session, folder, replace(checkout, digests=[*checkout.digests, held]))
    changed = {path for path in {*typed, *start.ours} if typed.get(path) != start.ours.get(path)}
    changed.update(clash.path for clash in start.clashes)
    return FolderEdits({path: typed.get(path) for path in changed}, notes)


def _read(folder: Path, before: Files, kind: Kind, limits: Limits) -> tuple[Files, list[str]]:
    """Return the folder's files, and a note on each that is left out."""
    tree = FolderTree(folder, limits)
    main = main_file(kind)
    if main not in tree.listing:
        raise SkilldeskError(f"{folder} has no {main}. Name the folder that `skilldesk checkout` wrote.")
    # A file that is served stays, even where git would ignore it.
    for path in before:
        tree.list_even_if_ignored(path)
    notes = []
    paths = []
    for path, node in tree.listing.items():
        if node.mode == "ignored" or (path.endswith(_EDITORS_LITTER) and path not in before):
            if not any(own.startswith(f"{path}/") for own in before):
                notes.append(f"{one_line(path)} is left out: git ignores it, or it holds logins or a tool's litter.")
        elif node.is_regular:
            paths.append(path)
        else:
            raise SkilldeskError(f"{one_line(path)} is a link, or cannot be read. Put an ordinary file there.")
    check_limits({path: tree.listing[path].known_size for path in paths}, kind, limits)
    files = {}
    for path, data in tree.read(paths).items():
        executable = tree.listing[path].mode == "executable"
        # Windows has no execute bit.
        if sys.platform == "win32" and path in before:
            executable = before[path].executable
        files[path] = as_meant(File(path, data, executable), before.get(path))
    edited_document(files[main])
    return files, notes
