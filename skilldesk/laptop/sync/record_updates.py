"""What one sync writes in the laptop's record. A record that cannot be written holds no revocation back."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.state.record import Destination, KnownSource, LaptopRecord
from skilldesk.laptop.state.record_file import changing
from skilldesk.laptop.sync.synced_folder import SyncedFolder, SyncReport
from skilldesk.protocol.export_format import RegisterHead
from skilldesk.protocol.revocations import Revocations
from skilldesk.skills.entry import Kind
from skilldesk.skills.hashes import digest_from


class SyncNotes:
    def __init__(self, home: Home, source: str, report: SyncReport, *, dry_run: bool) -> None:
        self._home = home
        self._source = source
        self._report = report
        self._dry_run = dry_run

    def heard(
        self, head: RegisterHead, record: LaptopRecord, *, is_named: bool, token: str, reset: bool
    ) -> dict[str, str]:
        """Take in a register whose signature is good. Returns the slug of each digest that is now revoked."""

        def hear(record: LaptopRecord) -> None:
            known = record.trust(self._source, head.key)
            known.named = is_named
            known.token = token or known.token
            revocations = record.revocations.setdefault(head.key, Revocations())
            revocations.hear(head.withdrawn, head.turns)
            if reset:
                revocations.fall_back_to(head.withdrawn, head.turns)

        self._report.has_new_token = token not in ("", record.sources.get(self._source, KnownSource()).token)
        hear(record)
        self._change(hear)
        return record.revoked_by(self._source)

    def destination(self, targets: Mapping[Kind, SyncedFolder], *, is_pinned: bool) -> None:
        """Called before anything is installed too, so that a kill leaves no folder that the record does not know."""
        first = next(iter(targets.values()))

        def note(record: LaptopRecord) -> None:
            destination = record.destinations.setdefault(first.folder, Destination(source=self._source, folders={}))
            destination.source = self._source
            destination.is_pinned = is_pinned
            destination.collections = first.state.collections
            destination.entries = first.state.chosen
            for kind, target in targets.items():
                installed = target.state.installed.items()
                destination.folders[kind] = target.folder
                destination.digests[kind] = {name: digest_from(versions[-1]) for name, versions in installed}

        self._change(note)

    def ended(self, *, is_good: bool) -> None:
        def note(record: LaptopRecord) -> None:
            if known := record.sources.get(self._source):
                known.is_failing = not is_good
                known.last_good_sync = time.time() if is_good else known.last_good_sync

        if is_good or self._home.laptop.exists():
            self._change(note)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (SkilldeskError, OSError):
            self.ended(is_good=False)
            raise

    def _change(self, change: Callable[[LaptopRecord], None]) -> None:
        if self._dry_run:
            return
        try:
            with changing(self._home) as record:
                change(record)
        except OSError as error:
            notice = f"This sync could not be recorded in {self._home.laptop}: {error.strerror}."
            if notice not in self._report.notices:
                self._report.notices.append(notice)
