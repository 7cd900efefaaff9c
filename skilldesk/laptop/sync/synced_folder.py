"""One folder that sync fills: which of its entries are sync's own, and what becomes of those that were edited."""

import os
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from skilldesk.disk import expanded, write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.state.folder_state import SyncState, read_state
from skilldesk.laptop.state.pins import pinned_version
from skilldesk.laptop.state.verify import matches, own_files
from skilldesk.laptop.sync.download import Reader
from skilldesk.laptop.sync.report import SetAside, SyncReport
from skilldesk.laptop.sync.revoked_copies import committed_copies, revoked_copies
from skilldesk.protocol.export_format import EARLIER_FOLDER, REGISTER_FILE, ExportedEntry, ExportedFile
from skilldesk.skills.files import File
from skilldesk.skills.hashes import BYTECODE, digest_from, on_disk
from skilldesk.skills.managed_folder import ManagedFolder

SET_ASIDE_DAYS = 90
_DOWNLOADS_AT_ONCE = 8


def set_aside_folder(folder: Path) -> Path:
    """Return a place beside the folder and not in it, or agents would load revoked skills from there."""
    return folder.parent / f".{folder.name.lstrip('.')}.skilldesk" / "set-aside"


def _timestamp(days_from_now: int = 0) -> str:
    return f"{datetime.now(UTC) + timedelta(days_from_now):%Y%m%dT%H%M%S.%f}"


@dataclass(frozen=True)
class _LeftBehind:
    """The user's own files in an entry that this sync has set aside."""

    entry: ExportedEntry
    place: Path
    paths: list[str]


class SyncedFolder:
    def __init__(self, folder: Path, report: SyncReport, *, dry_run: bool = False) -> None:
        self.folder = expanded(folder).resolve()
        self.state = self._stored_state()
        self._report = report
        self._dry_run = dry_run
        self._set_aside = set_aside_folder(self.folder)
        self._private = self._set_aside.parent
        self._files = ManagedFolder(self.folder, self._private / "staging")
        self._for_edits = self._set_aside / f"until-{_timestamp(SET_ASIDE_DAYS)}"
        # What sync did not install may be its author's only copy, so it never expires.
        self._for_own_copies = self._set_aside / f"kept-{_timestamp()}"
        self._adopted: dict[str, str] = {}
        self._left_behind: list[_LeftBehind] = []

    def _stored_state(self) -> SyncState:
        """Take a damaged state for a lost one, since it must not hold a revocation back."""
        try:
            return read_state(self.folder)
        except SkilldeskError:
            return SyncState()

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self._dry_run:
            yield
            return
        # The folder may be in a stranger's repository.
        lock = self._private / "lock"
        for place in (self._private, self._set_aside, lock):
            if place.is_symlink():
                raise SkilldeskError(f"{place} is a link, and sync writes through none. Delete it.")
        with FileLock(lock), self._files.drafting():
            with suppress(OSError), (self._private / ".gitignore").open("x") as ignored:
                ignored.write("*\n")
            self.state = self._stored_state()
            for place in self._set_aside.glob("until-*"):
                if place.name < f"until-{_timestamp()}":
                    shutil.rmtree(place, ignore_errors=True)
            yield

    def adopt(self, digests: Mapping[str, str]) -> None:
        """Take these names for sync's own though the state lacks them: a repository pins them, or the state is lost."""
        for name, digest in digests.items():
            if found := on_disk(self.folder, name):
                version = pinned_version(found, digest)
                self.state.installed[name] = [version] if version else self.state.installed.get(name, [{}])
                self._adopted[name] = digest

    def withdraw(self, revoked: Mapping[str, str]) -> None:
        """Remove what sync installed even if edited, and any other copy by its bytes. `revoked` has slugs by digest."""
        if not revoked:
            return
        names = revoked_copies(self.folder, revoked)
        names |= {name for name, digest in self._adopted.items() if digest in revoked}
        for name, versions in self.state.installed.items():
            if any(digest_from(version) in revoked for version in versions):
                names.add(name)
        self.remove(names)
        for name, digests in committed_copies(self.folder, revoked, names).items():
            self._report.committed.append(str(self.folder / name))
            self._report.committed_digests += sorted(digests)

    def remove(self, names: Iterable[str]) -> None:
        """Remove each by itself, with nothing written first, so that neither a full disk nor another skill stops it."""
        for name in sorted(names):
            try:
                self._take_out(name)
            except OSError as error:
                self._report.failed.append(f"{self.folder / name} could not be removed: {error.strerror}. Delete it.")
                continue
            self._report.removed.append(name)
            self.state.installed.pop(name, None)
            self.state.entries.pop(name, None)

    def _take_out(self, name: str) -> None:
        own = self._own_files(name)
        if own or self._is_edited(name):
            # A name that only the pins claim has an empty version, and may be the user's own work.
            was_installed = any(self.state.installed.get(name, []))
            keep_in = self._for_edits if was_installed and not own else self._for_own_copies
            kept = keep_in / name if self._dry_run else self._files.set_aside(name, keep_in)
            self._report.set_aside.append(SetAside(name, str(kept)))
            if own and name in self.state.entries and kept.is_dir():
                self._left_behind.append(_LeftBehind(self.state.entries[name], kept, own))
        elif not self._dry_run:
            self._files.remove(name)

    def _is_edited(self, name: str) -> bool:
        found = on_disk(self.folder, name)
        own = self._own_among(found)
        return bool(found) and not any(matches(version, found, own) for version in self.state.installed.get(name, []))

    def _own_among(self, found: Iterable[str]) -> set[str]:
        return own_files(self.folder, found, is_in_a_repository=self._report.is_pinned)

    def _own_files(self, name: str) -> list[str]:
        """Return the user's settings and packages in a skill's folder."""
        approved = {path for version in self.state.installed.get(name, []) for path in version}
        return sorted(self._own_among(on_disk(self.folder, name)) - approved)

    def hand_own_files_to(self, other: Path) -> None:
        for name in self.state.installed.keys() & read_state(other).installed.keys():
            copy_own_files(self.folder / name, self._own_files(name), other / name)

    def outdated(self, entries: Iterable[ExportedEntry]) -> list[ExportedEntry]:
        """Return those that must be fetched. The others are reported as unchanged, or as having their name taken."""
        outdated = []
        for entry in entries:
            name = entry.name_on_disk
            found = on_disk(self.folder, name)
            own = self._own_among(found)
            if self._dry_run and name in self._report.removed:
                outdated.append(entry)
            elif name not in self.state.installed and os.path.lexists(self.folder / name):
                self._report.in_the_way.append(name)
            elif matches(entry.hashes, found, own):
                self._report.unchanged += 1
                self._note_installed(entry)
                self._delete_bytecode(found.keys() - entry.hashes.keys() - own)
            else:
                outdated.append(entry)
        return outdated

    def _delete_bytecode(self, litter: Iterable[str]) -> None:
        """Python would run it in place of the approved script."""
        for path in litter:
            if BYTECODE.search(path) and not self._dry_run:
                (self.folder / path).unlink()
                with suppress(OSError):
                    (self.folder / path).parent.rmdir()

    def fetch(self, entries: Iterable[ExportedEntry], export: Reader, current: Container[tuple[str, str]]) -> None:
        """Check and draft every file. `current` holds the slug and digest of what is not an earlier version."""
        places = []
        files = []
        for entry in entries:
            for path, listed in entry.located():
                places.append(path if (entry.slug, entry.digest) in current else f"{EARLIER_FOLDER}/{listed.sha256}")
                files.append((path.partition("/")[2], listed))

        def fetch_file(place: str, destination: tuple[str, ExportedFile]) -> None:
            path, listed = destination
            file = File(path, export.read(place, listed.size), listed.mode == "755")
            if file.sha256 != listed.sha256:
                raise SkilldeskError(f"{place} does not match its hash in {REGISTER_FILE}.")
            if not self._dry_run:
                self._files.draft([file])

        export.prefetch(places)
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(fetch_file, places, files))

    def install(self, entries: list[ExportedEntry], renamed: Mapping[str, str]) -> None:
        """Put fetched entries in place. Meanwhile the state has both versions, so that a kill makes neither an edit."""
        edited = {entry.name_on_disk for entry in entries if self._is_edited(entry.name_on_disk)}
        for entry in entries:
            # Where the new version has a file of that name, the user's goes aside with the old.
            if not entry.hashes.keys().isdisjoint(self._own_files(entry.name_on_disk)):
                edited.add(entry.name_on_disk)
            if not self._dry_run:
                self._draft_own_files(entry, renamed)
            self.state.installed.setdefault(entry.name_on_disk, []).append(entry.hashes)
        if entries:
            self.save()
        for entry in entries:
            self._put_in_place(entry.name_on_disk, entry.name_on_disk in edited)
            self._note_installed(entry)

    def _draft_own_files(self, entry: ExportedEntry, renamed: Mapping[str, str]) -> None:
        """They follow the same skill through a rename or a rollback. Another that takes its name must not get them."""
        name = entry.name_on_disk
        copy_own_files(self.folder / name, self._own_files(name), self._files.draft_of(name))
        for left in self._left_behind:
            is_same_skill = (left.entry.source, left.entry.path) == (entry.source, entry.path)
            if is_same_skill and renamed.get(left.entry.slug, left.entry.slug) == entry.slug:
                copy_own_files(left.place, left.paths, self._files.draft_of(name))

    def _put_in_place(self, name: str, is_edited: bool) -> None:
        report = self._report
        was_there = os.path.lexists(self.folder / name)
        if not self._dry_run:
            self._files.publish(name, self._for_edits if is_edited else None)
        # A withdrawn version was removed before its successor was fetched.
        if name in report.removed:
            report.removed.remove(name)
            was_there = True
        elif is_edited:
            report.set_aside.append(SetAside(name, str(self._for_edits / name)))
        (report.updated if was_there else report.installed).append(name)

    def _note_installed(self, entry: ExportedEntry) -> None:
        self.state.installed[entry.name_on_disk] = [entry.hashes]
        self.state.entries[entry.name_on_disk] = entry

    def save(self) -> None:
        if not self._dry_run:
            write_atomically(self.folder / STATE_FILE, self.state.model_dump_json().encode())


def copy_own_files(old: Path, paths: Iterable[str], new: Path) -> None:
    """`old` and `new` are a skill's folders, and each path starts with the old one's name. Nothing is overwritten."""
    for path in paths:
        within = path.partition("/")[2]
        if not os.path.lexists(new / within):
            (new / within).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(old / within, new / within, follow_symlinks=False)


def uninstall(folder: Path, successor: Path | None = None) -> SyncReport:
    """Remove all that sync put there. What was edited is set aside, and the successor gets the user's own files."""
    report = SyncReport()
    target = SyncedFolder(folder, report)
    with target.locked():
        if successor:
            target.hand_own_files_to(successor)
        target.remove(target.state.installed)
        if report.failed:
            target.save()
        else:
            (target.folder / STATE_FILE).unlink(missing_ok=True)
    set_aside = set_aside_folder(target.folder)
    if not set_aside.exists():
        shutil.rmtree(set_aside.parent, ignore_errors=True)
    return report
