"""One folder that sync fills. Everything moves by renaming, so that an agent never sees half a skill."""

import os
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from skilldesk.disk import exchange, expanded, write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents.synced import STATE_FILE
from skilldesk.laptop.state.pins import as_pinned
from skilldesk.laptop.state.verify import SyncState, expected, matches, read_state
from skilldesk.laptop.sync.download import Reader
from skilldesk.laptop.sync.revoked_copies import committed_copies, revoked_copies
from skilldesk.protocol.export_format import EARLIER_FOLDER, REGISTER_FILE, ExportedEntry, ExportedFile
from skilldesk.skills.files import SKILL_FILE, File, write_files
from skilldesk.skills.hashes import BYTECODE, digest_from, on_disk

SET_ASIDE_DAYS = 90


@dataclass(frozen=True)
class SetAside:
    name: str
    path: str


@dataclass
class SyncReport:
    source: str = ""
    sequence: int = 0
    installed: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    set_aside: list[SetAside] = field(default_factory=list)
    # Names that something which sync did not install already has.
    in_the_way: list[str] = field(default_factory=list)
    # The paths of revoked copies that git still has, and that a checkout would bring back.
    committed: list[str] = field(default_factory=list)
    committed_digests: list[str] = field(default_factory=list)
    is_pinned: bool = False
    # Whether the server took a token that the laptop's record did not have.
    has_new_token: bool = False
    notices: list[str] = field(default_factory=list)
    # Why some of it was not done. What was revoked is gone all the same, unless this says otherwise.
    failed: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        if self.failed:
            return 1
        return 3 if self.in_the_way or self.committed else 0

    @property
    def how_to_commit(self) -> str:
        if self.is_pinned:
            return "Run `skilldesk sync --update` in that repository, and commit."
        return "Commit its removal."

    def add_removals(self, other: "SyncReport") -> None:
        self.removed += [name for name in other.removed if name not in self.removed + self.updated]
        self.set_aside += [row for row in other.set_aside if row not in self.set_aside]
        self.committed += [path for path in other.committed if path not in self.committed]
        self.failed += [line for line in other.failed if line not in self.failed]


def name_on_disk(entry: ExportedEntry) -> str:
    return entry.location.partition("/")[2]


def workshop_of(folder: Path) -> Path:
    """Beside the folder and not in it, or agents would load drafts and revoked skills from there."""
    return folder.parent / f".{folder.name.lstrip('.')}.skilldesk"


def _until(days: int) -> str:
    return f"until-{datetime.now(UTC) + timedelta(days):%Y%m%dT%H%M%S.%f}"


class SyncedFolder:
    def __init__(self, folder: Path, report: SyncReport, *, dry_run: bool) -> None:
        self.folder, self._report, self._dry_run = expanded(folder).resolve(), report, dry_run
        self.workshop = workshop_of(self.folder)
        self._staging = self.workshop / "staging"
        self._aside = self.workshop / "set-aside" / _until(SET_ASIDE_DAYS)
        # What sync did not install may be its author's only copy, so it never expires.
        self._kept = self._aside.with_name(f"kept-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
        self.state = self._stored_state()
        self._adopted: dict[str, str] = {}
        self._writes: dict[str, ExportedEntry] = {}

    def _stored_state(self) -> SyncState:
        """A damaged one counts as lost, since it must not hold a revocation back."""
        try:
            return read_state(self.folder)
        except SkilldeskError:
            return SyncState()

    @contextmanager
    def held(self) -> Iterator[None]:
        if self._dry_run:
            yield
            return
        # The folder may be in a stranger's repository.
        if link := next(filter(Path.is_symlink, (self.workshop, self._staging, self._aside.parent)), None):
            raise SkilldeskError(f"{link} is a link, and sync writes through none. Delete it.")
        with FileLock(self.workshop / "lock"):
            with suppress(OSError), (self.workshop / ".gitignore").open("x") as ignored:
                ignored.write("*\n")
            self.state = self._stored_state()
            expired = [place for place in self._aside.parent.glob("until-*") if place.name < _until(0)]
            for place in [self._staging, *expired]:
                shutil.rmtree(place, ignore_errors=True)
            try:
                yield
            finally:
                shutil.rmtree(self._staging, ignore_errors=True)

    def adopt(self, digests: Mapping[str, str]) -> None:
        """Take these names for sync's own though the state lacks them: a repository pins them, or the state is lost."""
        for name, digest in digests.items():
            if found := on_disk(self.folder, name):
                version = as_pinned(found, digest)
                self.state.installed[name] = [version] if version else self.state.installed.get(name, [{}])
                self._adopted[name] = digest

    def withdraw(self, revoked: Mapping[str, str]) -> None:
        """What sync installed goes even if edited, and any other copy by its bytes. `revoked` has slugs by digest."""
        if not revoked:
            return
        names = {name for name, digest in self._adopted.items() if digest in revoked}
        for name, versions in self.state.installed.items():
            if any(digest_from(version) in revoked for version in versions):
                names.add(name)
        names |= revoked_copies(self.folder, revoked)
        self.remove(names)
        for name, digests in committed_copies(self.folder, revoked, names).items():
            self._report.committed.append(str(self.folder / name))
            self._report.committed_digests += sorted(digests)

    def remove(self, names: Iterable[str]) -> None:
        """Each by itself, and with nothing written first, so that neither a full disk nor another skill stops it."""
        for name in sorted(names):
            is_edited = self._is_edited(name)
            aside = self._aside if name in self.state.installed else self._kept
            try:
                if not self._dry_run and os.path.lexists(self.folder / name):
                    self._take_away(name, aside if is_edited else None)
            except OSError as error:
                self._report.failed.append(f"{self.folder / name} could not be removed: {error.strerror}. Delete it.")
                continue
            self._report.removed.append(name)
            if is_edited and (self._dry_run or os.path.lexists(aside / name)):
                self._report.set_aside.append(SetAside(name, str(aside / name)))
            self.state.installed.pop(name, None)
            self.state.entries.pop(name, None)

    def _take_away(self, name: str, aside: Path | None) -> None:
        place = self.folder / name
        away = aside or self._staging
        try:
            away.mkdir(parents=True, exist_ok=True)
            place.rename(away / name)
        except OSError:
            # No room even for a folder. Without its main file, no agent loads it.
            main = place / SKILL_FILE if place.is_dir() else place
            if aside:
                kept = main.rename(main.with_suffix(".revoked"))
                self._report.set_aside.append(SetAside(name, str(kept)))
            else:
                main.unlink()
                shutil.rmtree(place, ignore_errors=True)

    def _is_edited(self, name: str) -> bool:
        found = on_disk(self.folder, name)
        return bool(found) and not any(matches(version, found) for version in self.state.installed.get(name, []))

    def compare(self, wanted: Iterable[ExportedEntry]) -> list[ExportedEntry]:
        """Those that must be fetched."""
        missing, installed = [], self.state.installed
        for entry in wanted:
            name = name_on_disk(entry)
            is_gone = self._dry_run and name in self._report.removed
            found, approved = {} if is_gone else on_disk(self.folder, name), expected(entry)
            if name not in installed and not is_gone and os.path.lexists(self.folder / name):
                self._report.in_the_way.append(name)
            elif matches(approved, found):
                self._report.unchanged += 1
                installed[name], self.state.entries[name] = [approved], entry
                self._delete_bytecode(found.keys() - approved.keys())
            else:
                missing.append(entry)
        return missing

    def _delete_bytecode(self, litter: Iterable[str]) -> None:
        """Python would run it in place of the approved script."""
        for path in [] if self._dry_run else filter(BYTECODE.search, litter):
            (self.folder / path).unlink()
            with suppress(OSError):
                (self.folder / path).parent.rmdir()

    def stage(self, entries: Iterable[ExportedEntry], source: Reader, current: Container[tuple[str, str]]) -> None:
        """Fetch and check every file. `current` holds the slug and digest of what is not an earlier version."""

        def fetch(item: tuple[str, str, ExportedFile]) -> None:
            place, path, listed = item
            file = File(path.partition("/")[2], source.read(place, listed.size), listed.mode == "755")
            if file.sha256 != listed.sha256:
                raise SkilldeskError(f"{place} does not match its hash in {REGISTER_FILE}.")
            if not self._dry_run:
                write_files(self._staging / "new.d", [file])

        self._writes = {name_on_disk(entry): entry for entry in entries}
        items = [
            (path if (entry.slug, entry.digest) in current else f"{EARLIER_FOLDER}/{listed.sha256}", path, listed)
            for entry in self._writes.values()
            for path, listed in entry.located()
        ]
        source.expect([place for place, _, _ in items])
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(fetch, items))

    def install(self) -> None:
        """The state names both versions while a swap is under way, so that a kill makes neither look edited."""
        report, installed = self._report, self.state.installed
        edited = {name for name in self._writes if name in installed and self._is_edited(name)}
        for name, entry in self._writes.items():
            installed[name] = [*installed.get(name, []), expected(entry)]
        if self._writes:
            self.save()
        for name, entry in self._writes.items():
            draft, was_there = self._staging / "new.d" / name, os.path.lexists(self.folder / name)
            if not self._dry_run:
                if name in edited:
                    self._aside.mkdir(parents=True, exist_ok=True)
                exchange(draft.rename(self._aside / name) if name in edited else draft, self.folder / name)
            if name in edited:
                report.set_aside.append(SetAside(name, str(self._aside / name)))
            # A withdrawn version was removed before its successor was fetched.
            if name in report.removed:
                report.removed.remove(name)
                was_there = True
            (report.updated if was_there else report.installed).append(name)
            installed[name], self.state.entries[name] = [expected(entry)], entry

    def save(self) -> None:
        if not self._dry_run:
            write_atomically(self.folder / STATE_FILE, self.state.model_dump_json().encode())
