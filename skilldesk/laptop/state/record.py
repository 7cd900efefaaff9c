"""A laptop's one record: its connection, its sources, what it has synced and every revocation that it has heard."""

import secrets
from pathlib import Path

from pydantic import BaseModel, Field

from skilldesk.laptop.agents.synced import is_in_use
from skilldesk.laptop.state.connection import Connection
from skilldesk.protocol.revocations import Revocations
from skilldesk.skills.entry import Kind


def _random_id() -> str:
    return secrets.token_hex(16)


class ReportedFolder(BaseModel):
    id: str = Field(default_factory=_random_id)
    # What it held last time, whose picks are still told once after it has gone.
    names: list[str] = []


class CheckIns(BaseModel):
    """Each server gets its own ids, so that none can speak for this machine to another."""

    machine: str = Field(default_factory=_random_id)
    serial: int = 0
    folders: dict[Path, ReportedFolder] = {}


class KnownSource(BaseModel):
    key: str = ""
    # Whether a command has named it. One that only a file has named never gets a token.
    named: bool = False
    token: str = ""
    # When its revocations last arrived, in seconds since 1970; and whether they have failed to since.
    last_good_sync: float = 0
    is_failing: bool = False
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

    def is_of_main_register(self, source: str) -> bool:
        if not self.connection or source == self.connection.source:
            return True
        main, other = self.sources.get(self.connection.source), self.sources.get(source)
        return bool(main and other and main.key == other.key)

    def revoked_by(self, source: str) -> dict[str, str]:
        """The slug of each revoked digest."""
        key = self.sources.get(source, KnownSource()).key
        return self.revocations.get(key, Revocations()).standing

    def trust(self, source: str, key: str) -> KnownSource:
        """What was revoked under a source's earlier key stays so under its next."""
        known = self.sources.setdefault(source, KnownSource(key=key))
        if known.key != key:
            earlier = self.revocations.get(known.key, Revocations()).model_copy(deep=True)
            earlier.by_digest |= self.revocations.get(key, Revocations()).by_digest
            self.revocations[key] = earlier
            known.key = key
        return known
