"""Installing an export into an agent's folder. It needs no database."""

import json
import os
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from skilldesk.disk import exchange, expanded, write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.laptop.download import Read, reader
from skilldesk.laptop.verify import STATE_FILE, Hashes, SyncState, expected, on_disk, read_state
from skilldesk.skills.entry import Kind
from skilldesk.skills.export_format import REGISTER_FILE, ExportedEntry, ExportedFile, Register, read_register
from skilldesk.skills.files import File, write_files
from skilldesk.skills.limits import Limits


@dataclass(frozen=True)
class SetAside:
    name: str
    path: str


@dataclass
class SyncReport:
    sequence: int
    installed: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    set_aside: list[SetAside] = field(default_factory=list)
    # Names that something which sync did not install already has.
    in_the_way: list[str] = field(default_factory=list)


def sync(
    source: str, folders: Mapping[Kind, Path], limits: Limits, *, dry_run: bool = False, reset: bool = False
) -> SyncReport:
    with reader(source) as read, ExitStack() as stack:
        data = read(REGISTER_FILE, limits.table_bytes)
        if len(data) > limits.table_bytes:
            raise SkilldeskError(f"{REGISTER_FILE} is larger than limits.table_bytes ({limits.table_bytes:,}).")
        register = read_register(data)
        _check_limits(register, limits)
        report, targets = SyncReport(register.sequence), []
        for kind, folder in folders.items():
            target = _Target(expanded(folder).resolve(), register, kind)
            if not dry_run:
                stack.enter_context(FileLock(target.workshop / "lock"))
                stack.callback(shutil.rmtree, target.staging, ignore_errors=True)
                shutil.rmtree(target.staging, ignore_errors=True)
            target.compare(report, reset)
            targets.append(target)
        for target in targets:
            target.stage(read, keep=not dry_run)
        for target in [] if dry_run else targets:
            target.apply()
    return report


def _check_limits(register: Register, limits: Limits) -> None:
    sizes = {entry.slug: sum(file.size for file in entry.files) for entry in register.entries}
    for entry in register.entries:
        for name, amount in (("skill_files", len(entry.files)), ("skill_bytes", sizes[entry.slug])):
            if amount > getattr(limits, name):
                raise SkilldeskError(
                    f"{entry.slug} is over limits.{name} ({getattr(limits, name):,}). Nothing was changed."
                )
    if sum(sizes.values()) > limits.sync_bytes:
        raise SkilldeskError(f"The export is over limits.sync_bytes ({limits.sync_bytes:,}). Nothing was changed.")


class _Target:
    def __init__(self, folder: Path, register: Register, kind: Kind) -> None:
        self.folder, self.register = folder, register
        # Beside the folder and not in it, or agents would load drafts and revoked skills from there.
        self.workshop = folder.parent / f".{folder.name.lstrip('.')}.skilldesk"
        self.staging = self.workshop / "staging"
        self.wanted = {entry.location.partition("/")[2]: entry for entry in register.entries if entry.kind == kind}
        self.writes: dict[str, ExportedEntry] = {}
        self.edited: dict[str, Path] = {}

    def compare(self, report: SyncReport, reset: bool) -> None:
        state = read_state(self.folder)
        self.installed = state.installed
        if not reset and state.id not in ("", self.register.id):
            raise SkilldeskError(
                f"{self.folder} was filled from another register. Check the source, or use --reset to switch to it."
            )
        if not reset and self.register.sequence < state.sequence:
            raise SkilldeskError(
                f"This export has sequence {self.register.sequence}, older than the {state.sequence} last seen, and "
                "could bring back what was revoked. If the register was restored from a backup, use --reset."
            )
        stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"
        for name in sorted(self.wanted.keys() | self.installed.keys()):
            entry, is_there = self.wanted.get(name), os.path.lexists(self.folder / name)
            if is_there and name not in self.installed:
                report.in_the_way.append(name)
                del self.wanted[name]
                continue
            found = on_disk(self.folder, name)
            if entry and found == expected(entry):
                report.unchanged += 1
                continue
            if found and not any(_same_but_for_litter(found, version) for version in self.installed[name]):
                self.edited[name] = self.workshop / "set-aside" / stamp / name
                report.set_aside.append(SetAside(name, str(self.edited[name])))
            (report.removed if not entry else report.updated if is_there else report.installed).append(name)
            if entry:
                self.writes[name] = entry

    def stage(self, read: Read, *, keep: bool) -> None:
        def fetch(item: tuple[str, ExportedFile]) -> None:
            path, listed = item
            file = File(path.partition("/")[2], read(path, listed.size), listed.mode == "755")
            if file.sha256 != listed.sha256:
                raise SkilldeskError(f"{path} does not match its hash in {REGISTER_FILE}. Nothing was changed.")
            if keep:
                write_files(self.staging, [file])

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(fetch, [item for entry in self.writes.values() for item in entry.located()]))

    def apply(self) -> None:
        """The state names both versions while a swap is under way, so that a kill makes neither look edited."""
        after = {name: [expected(entry)] for name, entry in self.wanted.items()}
        self._save(self.installed | {name: [*self.installed.get(name, []), *after[name]] for name in self.writes})
        self.staging.mkdir(exist_ok=True)
        for place in self.edited.values():
            place.parent.mkdir(parents=True, exist_ok=True)
        # Removals go first and everything moves by renaming, so nothing that a skill holds can keep a revoked one.
        for name in self.installed.keys() - after.keys():
            if os.path.lexists(self.folder / name):
                (self.folder / name).rename(self.edited.get(name, self.staging / name))
        for name in self.writes:
            draft = self.staging / name
            exchange(draft.rename(self.edited[name]) if name in self.edited else draft, self.folder / name)
        self._save(after)

    def _save(self, installed: dict[str, list[Hashes]]) -> None:
        state = SyncState(id=self.register.id, sequence=self.register.sequence, installed=installed)
        write_atomically(self.folder / STATE_FILE, json.dumps(state.model_dump(), sort_keys=True).encode())


def _same_but_for_litter(found: Hashes, version: Hashes) -> bool:
    """What Python and Finder leave behind is nobody's edit."""
    return version == {
        path: value
        for path, value in found.items()
        if path in version or not ("/__pycache__/" in path or path.endswith("/.DS_Store"))
    }
