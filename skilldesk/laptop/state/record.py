"""A laptop's one record: its connection, its sources, what it has synced and every revocation that has reached it."""

import secrets
import time
from pathlib import Path

from pydantic import BaseModel, Field

from skilldesk.laptop.agents.synced import is_in_use
from skilldesk.laptop.state.connection import Connection
from skilldesk.protocol.export_format import RegisterHead, Revoked
from skilldesk.protocol.plugins import plugin_name
from skilldesk.protocol.revocations import Revocations
from skilldesk.skills.entry import Kind


def _random_id() -> str:
    return secrets.token_hex(16)


class ReportedFolder(BaseModel):
    id: str = Field(default_factory=_random_id)
    # What it held at the last check-in. An entry's picks are reported once more after it has gone.
    names: list[str] = []


class CheckIns(BaseModel):
    """Each register gets its own ids, so that no team's server can speak for this machine to another's."""

    machine: str = Field(default_factory=_random_id)
    serial: int = 0
    folders: dict[Path, ReportedFolder] = {}


class RevokedEntry(BaseModel):
    reason: str = ""
    # The folders that this laptop took it out of, and when, in seconds since 1970.
    removed_from: list[Path] = []
    removed_at: float = 0


class KnownSource(BaseModel):
    key: str = ""
    # The register's name, every plugin that its marketplace has had, and by slug the entries that it has revoked.
    name: str = ""
    plugins: list[str] = []
    revoked: dict[str, RevokedEntry] = {}
    # Whether a command has named it. One that only a file has named never gets a token.
    named: bool = False
    token: str = ""
    # When its revocations last arrived, in seconds since 1970; and whether they have failed to since.
    last_good_sync: float = 0
    is_failing: bool = False
    # What the team's signed notice said, while this laptop is cut off by one.
    removal: str = ""
    # By slug, what that notice took off this laptop.
    given_up: dict[str, RevokedEntry] = {}
    check_ins: CheckIns = Field(default_factory=CheckIns)


class Destination(BaseModel):
    """Where one sync installs: a folder of skills and perhaps one of subagents."""

    source: str
    folders: dict[Kind, Path]
    # Whether a repository's pins say what it holds.
    is_pinned: bool = False
    # These three stand in for a folder's own state, if that is lost.
    collections: list[str] = []
    entries: list[str] = []
    digests: dict[Kind, dict[str, str]] = {}

    @property
    def first_folder(self) -> Path:
        return next(iter(self.folders.values()))

    @property
    def exists(self) -> bool:
        return any(is_in_use(folder, self.digests.get(kind, {})) for kind, folder in self.folders.items())


class LaptopRecord(BaseModel):
    connection: Connection | None = None
    sources: dict[str, KnownSource] = {}
    # By the first of its folders.
    destinations: dict[Path, Destination] = {}
    # By the key that signed them, so that they hold at every address of a register, and for no other team's.
    revocations: dict[str, Revocations] = {}
    # The top of each repository with pins in which an agent or a command has been at work.
    projects: list[Path] = []
    # The first folder of each destination that a person has asked to be left alone.
    forgotten: list[Path] = []

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that `connect` kept."""
        return self.connection.variables if self.connection else {}

    def source(self, address: str) -> KnownSource:
        """Return a blank one for an address that is new here."""
        return self.sources.get(address, KnownSource())

    def revoked_by(self, source: str) -> dict[str, str]:
        """Return the slug of each revoked digest."""
        return self._revocations_of(self.source(source).key).standing

    def is_of_main_register(self, source: str) -> bool:
        """Whether it is an address of the register that `connect` was given. Before `connect`, any source is."""
        if not self.connection or source == self.connection.source:
            return True
        key = self.source(source).key
        return bool(key) and key == self.source(self.connection.source).key

    def accept(self, source: str, head: RegisterHead, *, is_named: bool, token: str, reset: bool) -> None:
        """Take the key and the revocations from a register whose signature is good."""
        known = self.sources.setdefault(source, KnownSource(key=head.key))
        # What was revoked under a source's earlier key stays so under its next.
        inherited = self._revocations_of(known.key).by_digest | self._revocations_of(head.key).by_digest
        revocations = self.revocations[head.key] = Revocations(by_digest=inherited).model_copy(deep=True)
        revocations.merge(head.withdrawn, head.stamps)
        if reset:
            revocations.fall_back_to(head.withdrawn, head.stamps)
        known.key = head.key
        known.named = is_named
        known.token = token or known.token
        known.name = head.name
        known.removal = ""
        known.given_up = {}
        if token:
            self._end_removals(head.key)
        plugins = [plugin_name(head.name, collection) for collection in ("", *head.collections)]
        known.plugins = sorted({*known.plugins, *plugins})
        known.revoked = {row.slug: self._noted(row, source) for row in head.revoked}

    def _end_removals(self, key: str) -> None:
        """The owner is back, perhaps at the server's new address."""
        for known in self.sources.values():
            if known.key == key:
                known.removal = ""

    def _noted(self, row: Revoked, source: str) -> RevokedEntry:
        noted = self.source(source).revoked.get(row.slug)
        if noted and noted.removed_from:
            return noted.model_copy(update={"reason": row.reason})
        folders = [
            synced.folders[kind]
            for synced in self.destinations.values()
            for kind, names in synced.digests.items()
            if synced.source == source and {row.slug, f"{row.slug}.md"} & names.keys()
        ]
        return RevokedEntry(reason=row.reason, removed_from=folders, removed_at=time.time() if folders else 0)

    def give_up(self, first_folder: Path) -> None:
        """Forget a destination that has been emptied. A conversation that is open is refused what it held."""
        destination = self.destinations.pop(first_folder, None)
        if not destination:
            return
        given_up = self.source(destination.source).given_up
        for kind, names in destination.digests.items():
            for name in names:
                entry = given_up.setdefault(name.removesuffix(".md"), RevokedEntry())
                entry.removed_from.append(destination.folders[kind])
                entry.removed_at = time.time()

    def note_outcome(self, source: str, *, is_good: bool) -> None:
        known = self.source(source)
        known.is_failing = not is_good
        if is_good:
            known.last_good_sync = time.time()

    def _revocations_of(self, key: str) -> Revocations:
        return self.revocations.get(key, Revocations())
