"""The database's tables. A change here needs a migration."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import JsonValue, model_validator
from sqlalchemy import BigInteger, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from skilldesk.skills.entry import CostClass, Kind
from skilldesk.skills.findings import Finding
from skilldesk.skills.need import Need, Rewrite
from skilldesk.skills.reading.snapshot import Omitted
from skilldesk.store.columns import record, word
from skilldesk.store.records import Assessment, CandidateState, NameEdits
from skilldesk.store.vocabulary import Action, KnownBy, RunStatus, SourceKind, SourceResult, Standing, State

# The ids that can be looked up. A larger one would overflow PostgreSQL's integer.
ROW_NUMBERS = range(1, 2**31)


def now() -> datetime:
    return datetime.now(UTC)


class Numbered(SQLModel):
    # None until the row is flushed; typed as it is seen everywhere else.
    id: int = Field(default=None, primary_key=True)


class Source(Numbered, table=True):
    """A repository, a folder or an imported roster."""

    key: str = Field(unique=True)
    kind: SourceKind = word(SourceKind)
    location: str = Field(index=True)
    standing: Standing = word(Standing)
    node_id: str = ""
    # The commit that has been stored whole, and a newer one that waits to be crawled.
    head: str = ""
    new_head: str = ""
    # Of the paths that matter at `head`. Empty when they must be read again.
    fingerprint: str = ""
    wanted: bool = False
    archived: bool = False
    took_name: bool = False
    result: SourceResult = word(SourceResult, SourceResult.NEW)
    detail: str = ""
    first_seen: datetime = Field(default_factory=now)
    checked_at: datetime | None = None
    # Its description and topics, and its latest push, as a search last showed them.
    about: str = ""
    pushed_at: datetime | None = None
    # When its skills were last seen to change, and when a discovered one gets its next look.
    changed_at: datetime | None = None
    due_at: datetime | None = None
    # Only these are read; none stands for the whole repository.
    folders: list[str] = record(list[str])
    # Whether git may use the credentials of the person who named it on the command line.
    uses_login: bool = False
    # For the team's own source, the collection that its skills join.
    collection: str = ""

    @property
    def is_own(self) -> bool:
        return bool(self.collection) or self.kind == SourceKind.IMPORT

    @property
    def is_blocked(self) -> bool:
        return self.standing == Standing.BLOCKED

    @property
    def is_gone(self) -> bool:
        return self.result in (SourceResult.GONE, SourceResult.UNAVAILABLE)

    @property
    def repository(self) -> str:
        return self.location.removesuffix(f"#{self.ref}") if self.ref else self.location

    @property
    def ref(self) -> str:
        """The branch, tag or commit that ends the location; '' is the default branch."""
        return self.location.partition("#")[2] if self.kind in (SourceKind.GIT, SourceKind.GITHUB) else ""


class SourceName(SQLModel, table=True):
    """Every name that a GitHub repository has had, so that a stranger who takes one over is noticed."""

    name: str = Field(primary_key=True)
    source_id: int = Field(foreign_key="source.id")


class BlockedOwner(SQLModel, table=True):
    name: str = Field(primary_key=True)


class Skill(Numbered, table=True):
    """A skill or a subagent as its source has it now. Each of its revisions is a candidate."""

    __table_args__ = (UniqueConstraint("source_id", "path"),)
    source_id: int = Field(foreign_key="source.id")
    path: str
    kind: Kind = word(Kind)
    name: str
    digest: str
    version: str = ""
    gone: bool = False
    # What it looked at outside its folder, which `version` covers too.
    looked_at: list[str] = record(list[str])


class Skip(SQLModel, table=True):
    """A file that is not queued. With no reason it is a Markdown file that never claimed to be a subagent."""

    source_id: int = Field(foreign_key="source.id", primary_key=True)
    path: str = Field(primary_key=True)
    reason: str
    version: str


class Blob(SQLModel, table=True):
    sha256: str = Field(primary_key=True)
    compressed: bytes


class RevisionFile(SQLModel, table=True):
    digest: str = Field(primary_key=True)
    path: str = Field(primary_key=True)
    sha256: str = Field(foreign_key="blob.sha256", index=True)
    executable: bool
    size: int


class Candidate(Numbered, table=True):
    """One revision of a skill, with its state in the queue and what the judge found."""

    # Ids are in links and on people's screens, so SQLite must not reuse one after a purge.
    __table_args__ = (
        UniqueConstraint("skill_id", "digest"),
        Index("ix_candidate_filed", "state", "filed_under", "promise"),
        {"sqlite_autoincrement": True},
    )
    skill_id: int = Field(foreign_key="skill.id")
    source_id: int = Field(foreign_key="source.id", index=True)
    digest: str = Field(index=True)
    kind: Kind = word(Kind)
    name: str = Field(index=True)
    description: str
    path: str
    commit: str = ""
    # Only in the team's own source, where `commit` is the one that last changed it.
    author: str = ""
    last_change: datetime | None = None
    first_seen: datetime = Field(default_factory=now)
    licence: str = ""
    licence_sha256: str = ""
    omitted: list[Omitted] = record(list[Omitted])
    # The digest without the files that it carries; '' if it carries none.
    own_digest: str = Field(default="", index=True)
    needs: list[Need] = record(list[Need])
    rewrites: list[Rewrite] = record(list[Rewrite])
    # Its plugin's folder in the source, '.' for the root; '' outside a plugin.
    plugin: str = ""
    state: State = word(State, State.WAITING, index=True)
    snoozed_until: datetime | None = None
    pruned: bool = False
    # Which rules gave the findings; empty until they have run.
    rules: str = Field(default="", index=True)
    findings: list[Finding] = record(list[Finding])
    alarms: int = 0
    quality: int | None = None
    freshness: int | None = None
    judged_by: str = ""
    copy_group: str = Field(default="", index=True)
    sketch: bytes = b""
    # What it is about, in the form of `skills.subjects`; empty until it has been examined.
    subjects: str = ""
    # Its chief subject, and its rank there for any team. The shortlist looks only at the first few under each.
    filed_under: str = ""
    promise: int = 0
    # "words" or "meaning", once its findings include the second reading's.
    read_by: str = ""


class Patch(SQLModel, table=True):
    """The team's change to a candidate's files. It is the difference between two stored revisions."""

    candidate_id: int = Field(primary_key=True, foreign_key="candidate.id")
    # Of the files with the change, as an entry serves them.
    digest: str = Field(primary_key=True)
    # Of the files as they would be served without it.
    base: str
    removed_files: list[str] = record(list[str])
    # The words of what it took out, which an update must not bring back unnoticed.
    removed_phrases: list[str] = record(list[str])
    # As for a candidate, but of the changed files.
    rules: str = ""
    findings: list[Finding] = record(list[Finding])


class ExpiredCandidate(SQLModel, table=True):
    """All that retention leaves of a candidate that waited too long."""

    __tablename__ = "letgo"
    candidate_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    skill_id: int = Field(foreign_key="skill.id", ondelete="CASCADE", index=True)
    at: datetime


class MissedRequest(Numbered, table=True):
    """A request that got no entry, and that this waiting skill would have served. Its text is not kept here."""

    at: datetime = Field(default_factory=now, index=True)
    skill_id: int = Field(foreign_key="skill.id", ondelete="CASCADE", index=True)


class CopyKey(SQLModel, table=True):
    """A hash of part of a candidate's text. Candidates that share one may be copies."""

    key: int = Field(primary_key=True, sa_type=BigInteger)
    candidate_id: int = Field(primary_key=True, foreign_key="candidate.id", ondelete="CASCADE", index=True)


class Verdict(Numbered, table=True):
    """Never changed, and deleted only by retention. A failed attempt has a `failure` and no scores."""

    __table_args__ = (Index("ix_verdict_content", "digest", "model", "rubric"),)
    digest: str
    rubric: str
    model: str
    at: datetime = Field(default_factory=now)
    failure: str = ""
    # The service turns down this content's text, so it is sent no more.
    is_set_aside: bool = False
    quality: int | None = None
    freshness: int | None = None
    details: Assessment = record(Assessment)
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0


class Spend(Numbered, table=True):
    """The most that a call may cost, set aside before it is made; then what it did cost."""

    day: str = Field(index=True)
    digest: str = Field(index=True)
    usd: float
    # Who is making the call. Empty once it is settled.
    holder: str
    expires: datetime


class EntryFields(SQLModel):
    """A new field needs a default, the same that its migration gives. A changed one needs a step in `_UPGRADES`."""

    name: str = Field(primary_key=True)
    slug: str = Field(unique=True)
    kind: Kind = word(Kind)
    description: str
    digest: str
    candidate_id: int = Field(foreign_key="candidate.id", index=True)
    skill_id: int = Field(foreign_key="skill.id", index=True)
    admitted_by: int  # The sequence number of the decision.
    intents: list[str] = record(list[str])
    cost_class: CostClass = word(CostClass, CostClass.LIGHT)
    examples: list[str] = record(list[str])
    not_for: list[str] = record(list[str])
    user_only: bool = False
    edits: NameEdits = record(NameEdits)
    collections: list[str] = record(list[str])


class Entry(EntryFields, table=True):
    pass


class CollectionName(SQLModel, table=True):
    """Entries name their collections. This keeps one that a revocation has emptied, for the laptops that chose it."""

    name: str = Field(primary_key=True)


# Each turns a stored `EntryVersion` into the next format. The first takes format 1.
_UPGRADES: list[Callable[[dict[str, JsonValue]], dict[str, JsonValue]]] = []
_ENTRY_FORMAT = len(_UPGRADES) + 1


class EntryVersion(EntryFields):
    """An entry as a decision recorded it, read as today's schema has it. Decisions themselves are never migrated."""

    format: int = _ENTRY_FORMAT

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(**entry.model_dump(), format=_ENTRY_FORMAT)

    def matches(self, other: Self) -> bool:
        """Compare all but the collections, which change on their own and which undo merges."""
        return self.in_collections(other.collections) == other

    def in_collections(self, names: list[str]) -> Self:
        return self.model_copy(update={"collections": names})

    def as_entry(self) -> Entry:
        return Entry(**dict(self))

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        for upgrade in _UPGRADES[stored.get("format", 1) - 1 :]:
            stored = upgrade(stored)
        return stored | {"format": _ENTRY_FORMAT}


EntryChange = tuple[EntryVersion | None, EntryVersion | None]
CandidateChange = tuple[CandidateState, CandidateState]
# Starts the key of an owner among a decision's sources.
OWNER_PREFIX = "owner:"
# An owner that is not blocked has no standing.
StandingOrBlank = Standing | Literal[""]
StandingChange = tuple[StandingOrBlank, StandingOrBlank]


class DecisionFields(SQLModel):
    """The columns of a decision that are listed."""

    sequence: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at: datetime = Field(default_factory=now)
    who: str
    known_by: KnownBy = word(KnownBy, KnownBy.UNVERIFIED)
    action: Action = word(Action, index=True)
    reason: str = ""
    name: str = ""
    candidate_id: int | None = Field(default=None, foreign_key="candidate.id", index=True)
    upstream_digest: str = ""
    served_digest: str = ""
    score: int | None = None
    judged_by: str = ""
    undoes: int | None = Field(default=None, index=True)
    changes_register: bool = Field(default=False, index=True)
    # The candidate's alarms and warnings at the time.
    findings: list[Finding] = record(list[Finding])
    # Whether teammates may read the reason.
    shares_reason: bool = False
    # The proposal that it carries out, as the second of two approvals.
    seconds: int | None = None


@dataclass(frozen=True)
class ProposedChange:
    """What a proposal would do. The fields are those of the decision that it would be."""

    action: Action = Action.PROPOSE
    undoes: int | None = None
    candidates: dict[int, CandidateChange] = field(default_factory=dict)
    entries: dict[str, EntryChange] = field(default_factory=dict)
    # Why it needs two.
    cause: str = ""


class Decision(DecisionFields, table=True):
    """Append-only. It holds the before and after of each candidate, entry, source and collection that it changed."""

    candidates: dict[int, CandidateChange] = record(dict[int, CandidateChange])
    entries: dict[str, EntryChange] = record(dict[str, EntryChange])
    # By a source's id, or by `owner:NAME`, which is blocked or has no standing.
    sources: dict[str, StandingChange] = record(dict[str, StandingChange])
    # Whether each existed.
    collections: dict[str, tuple[bool, bool]] = record(dict[str, tuple[bool, bool]])
    withdraws: list[str] = record(list[str])
    # Admitted with its needs or its plugin, and undone with them.
    is_batched: bool = False
    proposed: ProposedChange = record(ProposedChange)


class DecisionLink(SQLModel, table=True):
    """The hash of a decision and of the link before it. `store/chain.py` makes and checks them."""

    sequence: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    sha256: str


class Slot(SQLModel, table=True):
    """A place on a day's shortlist."""

    day: str = Field(primary_key=True)
    # The group whose own list it is on; '' for the whole team's.
    list_of: str = Field(default="", primary_key=True)
    position: int = Field(primary_key=True)
    candidate_id: int = Field(foreign_key="candidate.id", ondelete="CASCADE", index=True)
    why: str
    # The group and the need that it was listed for, and how many rejections told against it then.
    collection: str = ""
    need: str = ""
    rejections: int = 0


class Run(Numbered, table=True):
    started: datetime = Field(default_factory=now)
    finished: datetime | None = None
    status: RunStatus = word(RunStatus, RunStatus.RUNNING)
    # False for a run over named sources, which does not stand in for the day's.
    daily: bool = True
    progress: str = ""
    # A `RunReport`, which is whole once the run has ended.
    report: dict[str, JsonValue] = record(dict[str, JsonValue])


class Lease(SQLModel, table=True):
    name: str = Field(primary_key=True)
    holder: str
    expires: datetime


class Marker(SQLModel, table=True):
    """Cursors and other small values that a later run picks up."""

    name: str = Field(primary_key=True)
    value: dict[str, JsonValue] = record(dict[str, JsonValue])


class Want(Numbered, table=True):
    text: str = Field(unique=True)
    at: datetime = Field(default_factory=now)
    # The skill that meets it, which counts for as long as it is in the register under any name.
    met_by_skill: int | None = None


class RoutingCase(Numbered, table=True):
    task: str
    expect: list[str] = record(list[str])


class IndexReport(Numbered, table=True):
    """How the saved cases fared on the index that was built after a decision."""

    sequence: int
    at: datetime = Field(default_factory=now)
    figures: dict[str, int | float | None] = record(dict[str, int | float | None])
    passing: list[int] = record(list[int])
    broke: list[str] = record(list[str])


class Pick(SQLModel, table=True):
    """One of the entries that the router gave for a request. A request that got none has a row with no name."""

    id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    at: datetime
    outcome: str
    name: str = Field(index=True)
    confidence: float
    request: str
