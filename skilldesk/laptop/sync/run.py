"""Installing an export into an agent's folders. What was withdrawn goes first, whatever else fails."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from skilldesk.errors import NotArriving, SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.synced import PINS_FILE, STATE_FILE
from skilldesk.laptop.state.pins import Pins
from skilldesk.laptop.state.record_file import read_record
from skilldesk.laptop.state.verify import SyncState
from skilldesk.laptop.sync.check_in import check_in, path_hash
from skilldesk.laptop.sync.download import Reader, is_web, reader, source_address
from skilldesk.laptop.sync.record_updates import SyncNotes
from skilldesk.laptop.sync.synced_folder import SyncedFolder, SyncReport
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.laptop.sync.tokens import TeamLogin, login_for, no_login
from skilldesk.laptop.sync.trust import check_signature, follows_on
from skilldesk.laptop.sync.wanted import Choice, Confirm, Targets, as_chosen, as_in_pins, without_revoked
from skilldesk.protocol.check_in import INVITATION
from skilldesk.protocol.export_format import REGISTER_FILE, ExportedEntry, Register, RegisterHead, read_register
from skilldesk.protocol.signature import checked_key
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits


def _refuse(question: str, lines: Sequence[str]) -> None:
    raise SkilldeskError(" ".join([*lines, "That needs confirmation: run `skilldesk sync`."]))


@dataclass(frozen=True)
class SyncOptions:
    # With none, the one that the pins or the folders remember. It outranks the pins.
    choice: Choice | None = None
    pins: Pins | None = None
    # For a repository in the hourly sync, whose pins must not move unasked.
    only_revocations: bool = False
    trust: str = ""
    # One that a person has just typed for this source.
    token: str = ""
    dry_run: bool = False
    reset: bool = False
    confirm: Confirm = _refuse


def sync(home: Home, source: str, folders: Mapping[Kind, Path], limits: Limits, options: SyncOptions) -> SyncReport:
    """With no source, the one that the pins name or the folders remember."""
    return _Sync(home, source, folders, limits, options).run()


class _Sync:
    def __init__(
        self, home: Home, typed: str, folders: Mapping[Kind, Path], limits: Limits, options: SyncOptions
    ) -> None:
        self.home = home
        self.limits = limits
        self.options = options
        self.record = read_record(home)
        self.report = SyncReport(is_pinned=bool(options.pins))
        self.targets = {
            kind: SyncedFolder(folder, self.report, dry_run=options.dry_run) for kind, folder in folders.items()
        }
        self.first = next(iter(self.targets.values()))
        self.recorded = self.record.destinations.get(self.first.folder)
        self.report.source = self.source = source_address(typed or self._remembered_source())
        self.known = self.record.sources.get(self.source)
        self.is_named = bool(typed or (self.known and self.known.named))
        self.notes = SyncNotes(home, self.source, self.report, dry_run=options.dry_run)

    def run(self) -> SyncReport:
        login = self._login()
        last_path = self.first.state.path_hash
        with self.notes.noting_failure(), ExitStack() as stack:
            export, data, head = self._open(stack, login)
            self._check_origin(data, head)
            revoked = self.notes.heard(
                head, self.record, is_named=self.is_named, token=login.bearer.token, reset=self.options.reset
            )
            for target in self.targets.values():
                stack.enter_context(target.held())
            follows = self.options.reset or all(follows_on(head, target.state) for target in self.targets.values())
            revoked = self._withdraw(head, revoked, follows)
            self.notes.ended(is_good=follows and not self.report.failed)
            if follows:
                self._bring_up_to_date(export, data, head, revoked)
            else:
                for target in self.targets.values():
                    _save(target, self.report)
        if INVITATION in export.headers and self.is_named and not self.options.dry_run:
            folders = [target.folder for target in self.targets.values()]
            check_in(self.home, TeamServer(self.source, login), folders, self.report, last_path)
        if not follows:
            removed = f" Removed, as revoked: {', '.join(self.report.removed)}." if self.report.removed else ""
            raise SkilldeskError(
                f"{self.source} lacks decisions that this laptop has seen: it is older, or its history has forked. "
                f"Nothing was installed.{removed} If the desk was restored from a backup, {self._how_to_reset()}."
            )
        return self.report

    def _how_to_reset(self) -> str:
        if self.recorded and self.recorded.source == self.source and self.record.is_of_main_register(self.source):
            return "run `skilldesk resync --reset`"
        return "run `skilldesk sync` for this folder again with --reset"

    def _open(self, stack: ExitStack, login: TeamLogin) -> tuple[Reader, bytes, RegisterHead]:
        limits = self.limits
        try:
            export = stack.enter_context(reader(self.source, self.home, login, limits))
            data = export.read(REGISTER_FILE, limits.table_bytes)
            if len(data) > limits.table_bytes:
                raise SkilldeskError(f"{REGISTER_FILE} is larger than limits.table_bytes ({limits.table_bytes:,}).")
            return export, data, read_register(data, RegisterHead)
        except (SkilldeskError, OSError) as error:
            # Before a first sync there is nothing to revoke.
            holds_skills = self.known or self.first.state.installed or (self.options.pins and self.options.pins.digests)
            failure = NotArriving if holds_skills else SkilldeskError
            raise failure(str(error)) from error

    def _remembered_source(self) -> str:
        if self.options.pins:
            return self.options.pins.source
        if self.first.state.source:
            return self.first.state.source
        if self.recorded:
            return self.recorded.source
        raise SkilldeskError(f"{self.first.folder} remembers no source. Name an export's folder, URL or git URL.")

    def _login(self) -> TeamLogin:
        """A source that only a file names may be a stranger's."""
        if self.is_named and is_web(self.source):
            return login_for(self.home, self.source, self.options.token)
        if not (self.is_named or self.known):
            file = PINS_FILE if self.options.pins else STATE_FILE
            warning = f"{file} names {self.source}, which this laptop has not synced from before."
            effect = "Your agent will follow its skills. It is not sent your token."
            self.options.confirm("Install skills from it?", [warning, effect])
        return no_login(self.source)

    def _check_origin(self, data: bytes, head: RegisterHead) -> None:
        for target in self.targets.values():
            check_signature(data, head, self._trusted_key(head, target.state))
            if not self.options.reset and target.state.id not in ("", head.id):
                raise NotArriving(
                    f"{target.folder} was filled from another register. "
                    f"Check the source; to switch, {self._how_to_reset()}."
                )

    def _trusted_key(self, head: RegisterHead, seen: SyncState) -> str:
        if self.options.trust:
            return checked_key(self.options.trust)
        if self.known and self.known.key:
            return self.known.key
        is_switch = self.options.reset and seen.source != self.source and seen.id != head.id
        if is_switch:
            return ""
        if self.options.pins and self.options.pins.key:
            return self.options.pins.key
        return seen.key

    def _withdraw(self, head: RegisterHead, heard: dict[str, str], follows: bool) -> dict[str, str]:
        """Returns all that is revoked. A history that is refused still brings the revocations that are new here."""
        listed = {digest: slug for slug, digests in head.withdrawn.items() for digest in digests}
        revoked = listed | heard if follows else heard
        for kind, target in self.targets.items():
            self._take_over(kind, target)
            target.withdraw(revoked)
        return revoked

    def _take_over(self, kind: Kind, target: SyncedFolder) -> None:
        """What the pins say of the folder; or, if its own state is lost, what the laptop's record does."""
        if pins := self.options.pins:
            target.adopt(pins.digests_of(kind))
            target.state.collections = pins.collections
            target.state.chosen = pins.entries
        elif self.recorded and not target.state.source:
            target.adopt(self.recorded.digests.get(kind, {}))
            target.state.collections = self.recorded.collections
            target.state.chosen = self.recorded.entries

    def _bring_up_to_date(self, export: Reader, data: bytes, head: RegisterHead, revoked: Collection[str]) -> None:
        self.report.sequence = head.sequence
        self.notes.destination(self.targets, is_pinned=bool(self.options.pins))
        for target in self.targets.values():
            _note_register(target.state, head, self.source)
            target.state.path_hash = path_hash(target.folder)
        try:
            if not self.options.only_revocations:
                register = without_revoked(read_register(data, Register), revoked, self.report)
                _install(register, export, self.targets, self._wanted(register, revoked), self.limits, self.report)
        except SkilldeskError as error:
            self.report.failed.append(f"{error} Nothing was installed.")
        except OSError as error:
            self.report.failed.append(f"Cannot install into {self.first.folder}: {error.strerror}.")
        finally:
            for target in self.targets.values():
                _save(target, self.report)
            self.notes.destination(self.targets, is_pinned=bool(self.options.pins))

    def _wanted(self, register: Register, revoked: Collection[str]) -> list[ExportedEntry]:
        options = self.options
        if options.pins and not options.choice:
            return as_in_pins(register, self.targets, options.pins, revoked, self.report)
        return as_chosen(register, self.targets, options.choice, options.confirm, self.report)


def _note_register(state: SyncState, head: RegisterHead, source: str) -> None:
    state.source, state.key, state.id, state.sequence = source, head.key, head.id, head.sequence
    state.stamp = head.history[-1] if head.history else ""
    state.synced_at = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _save(target: SyncedFolder, report: SyncReport) -> None:
    try:
        target.save()
    except OSError as error:
        report.failed.append(f"Cannot write {target.folder / STATE_FILE}: {error.strerror}.")


def _install(
    register: Register,
    export: Reader,
    targets: Targets,
    wanted: Sequence[ExportedEntry],
    limits: Limits,
    report: SyncReport,
) -> None:
    missing = {
        target: _within_limits(target.compare([entry for entry in wanted if entry.kind == kind]), limits, report)
        for kind, target in targets.items()
    }
    if sum(file.size for own in missing.values() for entry in own for file in entry.files) > limits.sync_bytes:
        raise SkilldeskError(f"The export is over limits.sync_bytes ({limits.sync_bytes:,}).")
    for target, entries in missing.items():
        target.stage(entries, export, {(entry.slug, entry.digest) for entry in register.entries})
    for target in missing:
        target.install()


def _within_limits(entries: list[ExportedEntry], limits: Limits, report: SyncReport) -> list[ExportedEntry]:
    fitting = []
    for entry in entries:
        amounts = {"skill_files": len(entry.files), "skill_bytes": sum(file.size for file in entry.files)}
        if over := next((name for name, amount in amounts.items() if amount > getattr(limits, name)), ""):
            report.failed.append(f"{entry.slug} is over limits.{over} ({getattr(limits, over):,}) and was left out.")
        else:
            fitting.append(entry)
    return fitting


def uninstall(folder: Path) -> SyncReport:
    """Remove all that sync put there. What was edited is set aside."""
    target = SyncedFolder(folder, report := SyncReport(), dry_run=False)
    if (target.folder / STATE_FILE).exists():
        with target.held():
            target.remove(target.state.installed)
            target.save() if report.failed else (target.folder / STATE_FILE).unlink()
        if not (target.workshop / "set-aside").exists():
            shutil.rmtree(target.workshop, ignore_errors=True)
    return report
