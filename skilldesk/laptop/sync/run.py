"""Installing an export into an agent's folders. What was withdrawn goes first, whatever else fails."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from skilldesk.errors import NotArriving, SkilldeskError, TokenRefused
from skilldesk.home import Home
from skilldesk.laptop.agents.synced import PINS_FILE, STATE_FILE
from skilldesk.laptop.state.folder_state import SyncState
from skilldesk.laptop.state.pins import Pins
from skilldesk.laptop.state.record import Destination, LaptopRecord
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.laptop.sync.check_in import check_in
from skilldesk.laptop.sync.download import Reader, is_web, reader, source_address
from skilldesk.laptop.sync.identity import path_hash
from skilldesk.laptop.sync.removal import act_on_a_notice
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.selection import Choice, Confirm, apply_choice, apply_pins, leave_out_revoked, within_limits
from skilldesk.laptop.sync.synced_folder import SyncedFolder
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.laptop.sync.tokens import TeamLogin, login_for
from skilldesk.laptop.sync.trust import check_signature, continues
from skilldesk.network.clients import Bearer
from skilldesk.protocol.export_format import REGISTER_FILE, Register, RegisterHead, read_register
from skilldesk.protocol.revocations import slugs_by_digest
from skilldesk.protocol.signature import checked_key
from skilldesk.skills.entry import Kind
from skilldesk.skills.hashes import digest_from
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
    """With no source, use the one that the pins name or the folders remember."""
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
        self.is_named = bool(typed) or self.record.source(self.source).named

    def run(self) -> SyncReport:
        login = self._login()
        last_path_hash = self.first.state.path_hash
        try:
            with ExitStack() as stack:
                export, data, head = self._open(stack, login)
                self._accept(data, head, login.bearer.token)
                for target in self.targets.values():
                    stack.enter_context(target.locked())
                is_continued = self._apply(export, data, head)
        except (SkilldeskError, OSError):
            self._note_outcome(is_good=False)
            raise
        if export.takes_check_ins and self.is_named and not self.options.dry_run:
            folders = [target.folder for target in self.targets.values()]
            check_in(self.home, TeamServer(self.source, login), folders, self.report, last_path_hash, export.zone)
        if not is_continued and self.options.only_revocations:
            self.report.notices.append("Its state is ahead of the source, so only new revocations were taken.")
        elif not is_continued:
            removed = f" Removed, as revoked: {', '.join(self.report.removed)}." if self.report.removed else ""
            raise SkilldeskError(
                f"{self.source} lacks decisions that this laptop has seen: it is older, or its history has forked or "
                "been rewritten. "
                f"Nothing was installed.{removed} If the desk was restored from a backup, {self._how_to_reset()}."
            )
        return self.report

    def _remembered_source(self) -> str:
        for memory in (self.options.pins, self.first.state, self.recorded):
            if memory and memory.source:
                return memory.source
        raise SkilldeskError(f"{self.first.folder} remembers no source. Name an export's folder, URL or git URL.")

    def _login(self) -> TeamLogin:
        """A source that only a file names may be a stranger's, so it needs confirming and gets no token."""
        if self.is_named and is_web(self.source):
            return login_for(self.home, self.source, self.options.token)
        if not self.is_named and self.source not in self.record.sources:
            file = PINS_FILE if self.options.pins else STATE_FILE
            warning = f"{file} names {self.source}, which this laptop has not synced from before."
            effect = "Your agent will follow its skills. It is not sent your token."
            self.options.confirm("Install skills from it?", [warning, effect])
        return TeamLogin(Bearer(self.source, ""))

    def _open(self, stack: ExitStack, login: TeamLogin) -> tuple[Reader, bytes, RegisterHead]:
        most = self.limits.table_bytes
        try:
            export = stack.enter_context(reader(self.source, self.home, login, self.limits))
            data = export.read(REGISTER_FILE, most)
            if len(data) > most:
                raise SkilldeskError(f"{REGISTER_FILE} is larger than limits.table_bytes ({most:,}).")
            return export, data, read_register(data, RegisterHead)
        except (SkilldeskError, OSError) as error:
            if isinstance(error, TokenRefused):
                act_on_a_notice(self.home, TeamServer(self.source, login), error, dry_run=self.options.dry_run)
            pins = self.options.pins
            if self.source in self.record.sources or self.first.state.installed or (pins and pins.digests):
                raise NotArriving(str(error)) from error
            # Before a first sync there is nothing to revoke.
            raise SkilldeskError(str(error)) from error

    def _accept(self, data: bytes, head: RegisterHead, token: str) -> None:
        """Record the register's revocations, unless it is not the one that these folders trust."""
        reset = self.options.reset
        # A repository's state may be a stranger's, and must not make a sound source count as failing.
        believes_state = not (reset or self.options.only_revocations)
        for target in self.targets.values():
            check_signature(data, head, self._trusted_key(head, target.state))
            if believes_state and target.state.id not in ("", head.id):
                raise NotArriving(
                    f"{target.folder} was filled from another register. "
                    f"Check the source; to switch, {self._how_to_reset()}."
                )
        self.report.register_name = head.name
        self.report.offered = head.collections
        self.report.has_new_token = token not in ("", self.record.source(self.source).token)
        self._change_record(
            lambda record: record.accept(self.source, head, is_named=self.is_named, token=token, reset=reset)
        )

    def _trusted_key(self, head: RegisterHead, state: SyncState) -> str:
        """Return '' where the register's own key will do."""
        if self.options.trust:
            return checked_key(self.options.trust)
        if key := self.record.source(self.source).key:
            return key
        is_switch = self.options.reset and state.source != self.source and state.id != head.id
        if is_switch:
            return ""
        if self.options.pins and self.options.pins.key:
            return self.options.pins.key
        return state.key

    def _how_to_reset(self) -> str:
        if self.recorded and self.recorded.source == self.source and self.record.is_of_main_register(self.source):
            return "run `skilldesk resync --reset`"
        return "run `skilldesk sync` for this folder again with --reset"

    def _apply(self, export: Reader, data: bytes, head: RegisterHead) -> bool:
        """Return whether the history continues the one seen here. If it does not, only new revocations are taken."""
        is_continued = self.options.reset or all(continues(head, target.state) for target in self.targets.values())
        revoked = self.record.revoked_by(self.source)
        if is_continued:
            revoked = slugs_by_digest(head.withdrawn) | revoked
        for kind, target in self.targets.items():
            self._take_over(kind, target)
            target.withdraw(revoked)
        if is_continued or not self.options.only_revocations:
            self._note_outcome(is_good=is_continued and not self.report.failed)
        if not is_continued:
            self._save_states()
            return False
        self._note_register(head)
        # Before anything is installed too, so that a kill leaves no folder that the record does not know.
        self._change_record(self._note_destination)
        try:
            if not self.options.only_revocations:
                self._install(export, read_register(data, Register), revoked)
        except SkilldeskError as error:
            self.report.failed.append(f"{error} Nothing was installed.")
        except OSError as error:
            self.report.failed.append(f"Cannot install into {self.first.folder}: {error.strerror}.")
        finally:
            self._save_states()
            self._change_record(self._note_destination)
        return True

    def _take_over(self, kind: Kind, target: SyncedFolder) -> None:
        """Believe what the pins say of the folder; or, if its own state is lost, what the laptop's record does."""
        if pins := self.options.pins:
            target.adopt(pins.digests_of(kind))
            target.state.collections = pins.collections
            target.state.chosen = pins.entries
        elif self.recorded and not target.state.source:
            target.adopt(self.recorded.digests.get(kind, {}))
            target.state.collections = self.recorded.collections
            target.state.chosen = self.recorded.entries

    def _install(self, export: Reader, register: Register, revoked: Collection[str]) -> None:
        """Fetch and check everything before anything is put in place."""
        options = self.options
        leave_out_revoked(register, revoked, self.report)
        if options.pins and not options.choice:
            entries = apply_pins(register, self.targets, options.pins, revoked, self.report)
        else:
            entries = apply_choice(register, self.targets, options.choice, options.confirm, self.report)
        outdated = {}
        for kind, target in self.targets.items():
            of_this_kind = [entry for entry in entries if entry.kind == kind]
            outdated[target] = within_limits(target.outdated(of_this_kind), self.limits, self.report)
        if sum(entry.size for entries in outdated.values() for entry in entries) > self.limits.sync_bytes:
            raise SkilldeskError(f"The export is over limits.sync_bytes ({self.limits.sync_bytes:,}).")
        current = {(entry.slug, entry.digest) for entry in register.entries}
        for target, entries in outdated.items():
            target.fetch(entries, export, current)
        for target, entries in outdated.items():
            target.install(entries, register.renamed)

    def _note_register(self, head: RegisterHead) -> None:
        self.report.sequence = head.sequence
        for target in self.targets.values():
            state = target.state
            state.source = self.source
            state.key = head.key
            state.id = head.id
            state.sequence = head.sequence
            state.stamp = head.history[-1] if head.history else ""
            state.link = head.links[-1] if head.links else ""
            state.synced_at = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            state.path_hash = path_hash(target.folder)

    def _save_states(self) -> None:
        for target in self.targets.values():
            try:
                target.save()
            except OSError as error:
                self.report.failed.append(f"Cannot write {target.folder / STATE_FILE}: {error.strerror}.")

    def _note_destination(self, record: LaptopRecord) -> None:
        destination = record.destinations.setdefault(self.first.folder, Destination(source=self.source, folders={}))
        destination.source = self.source
        destination.is_pinned = self.report.is_pinned
        destination.collections = self.first.state.collections
        destination.entries = self.first.state.chosen
        for kind, target in self.targets.items():
            installed = target.state.installed.items()
            destination.folders[kind] = target.folder
            destination.digests[kind] = {name: digest_from(versions[-1]) for name, versions in installed}

    def _note_outcome(self, *, is_good: bool) -> None:
        if self.source in self.record.sources:
            self._change_record(lambda record: record.note_outcome(self.source, is_good=is_good))

    def _change_record(self, change: Callable[[LaptopRecord], None]) -> None:
        """Change this sync's copy and then the stored one, so that a full disk holds no revocation back."""
        change(self.record)
        if self.options.dry_run:
            return
        try:
            with changing(self.home) as stored:
                change(stored)
        except OSError as error:
            notice = f"This sync could not be recorded in {self.home.laptop}: {error.strerror}."
            if notice not in self.report.notices:
                self.report.notices.append(notice)
