"""What one sync did, or in a dry run would do."""

from dataclasses import dataclass, field

FAILED = 1
# The exit code when all that sync can do is done, and a person must do the rest.
NEEDS_A_PERSON = 3


@dataclass(frozen=True)
class SetAside:
    name: str
    path: str

    @property
    def in_words(self) -> str:
        return f"{self.name} had changes or files of your own; that copy is in {self.path}."


@dataclass
class SyncReport:
    source: str = ""
    is_pinned: bool = False
    # The register's own name, and those of its collections.
    register_name: str = ""
    offered: list[str] = field(default_factory=list)
    sequence: int = 0
    installed: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    set_aside: list[SetAside] = field(default_factory=list)
    # Names that something which sync did not install already has.
    in_the_way: list[str] = field(default_factory=list)
    # The paths and the digests of revoked copies that git still has, and that a checkout would bring back.
    committed: list[str] = field(default_factory=list)
    committed_digests: list[str] = field(default_factory=list)
    # Whether the server took a token that the laptop's record did not have.
    has_new_token: bool = False
    notices: list[str] = field(default_factory=list)
    # Why some of it was not done. What was revoked is gone all the same, unless this says otherwise.
    failed: list[str] = field(default_factory=list)

    @property
    def changes(self) -> dict[str, list[str]]:
        """The names that each kind of change applies to. It is empty if nothing changed."""
        changes = {"installed": self.installed, "updated": self.updated, "removed": self.removed}
        return {change: names for change, names in changes.items() if names}

    @property
    def exit_code(self) -> int:
        if self.failed:
            return FAILED
        return NEEDS_A_PERSON if self.in_the_way or self.committed else 0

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
