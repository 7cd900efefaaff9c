"""The database's tables. A change here needs a migration. JSON values must be replaced, not edited in place."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

OPEN_STATES = ("waiting", "snoozed")
STATES = (*OPEN_STATES, "admitted", "rejected", "revoked", "superseded")


def now() -> datetime:
    return datetime.now(UTC)


def _json(empty: type) -> Any:
    return Field(default_factory=empty, sa_type=JSON)


class Numbered(SQLModel):
    # None until the row is flushed; typed as it is seen everywhere else.
    id: int = Field(default=None, primary_key=True)


class Source(Numbered, table=True):
    key: str = Field(unique=True)
    kind: str  # github, git, folder or import
    location: str = Field(index=True)
    standing: str  # watched, discovered, blocked or removed
    node_id: str = ""
    # The commit that has been stored whole, and a newer one that waits to be crawled.
    head: str = ""
    new_head: str = ""
    # Of the paths that matter at `head`, and of the limits that they were read under.
    fingerprint: str = ""
    wanted: bool = False
    archived: bool = False
    took_name: bool = False
    result: str = "new"  # new, ok, failed, empty, gone, unavailable or mirror
    detail: str = ""
    first_seen: datetime = Field(default_factory=now)
    checked_at: datetime | None = None


class SourceName(SQLModel, table=True):
    """Every name that a GitHub repository has had, so that a stranger who takes one over is noticed."""

    name: str = Field(primary_key=True)
    source_id: int = Field(foreign_key="source.id")


class BlockedOwner(SQLModel, table=True):
    name: str = Field(primary_key=True)


class Skill(Numbered, table=True):
    __table_args__ = (UniqueConstraint("source_id", "path"),)
    source_id: int = Field(foreign_key="source.id")
    path: str
    kind: str
    name: str
    digest: str
    version: str = ""
    gone: bool = False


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
    # Ids are in links and on people's screens, so SQLite must not reuse one after a purge.
    __table_args__ = (UniqueConstraint("skill_id", "digest"), {"sqlite_autoincrement": True})
    skill_id: int = Field(foreign_key="skill.id")
    source_id: int = Field(foreign_key="source.id", index=True)
    digest: str = Field(index=True)
    kind: str
    name: str
    description: str
    path: str
    commit: str = ""
    last_change: datetime | None = None
    first_seen: datetime = Field(default_factory=now)
    licence: str = ""
    licence_sha256: str = ""
    omitted: list[dict[str, str]] = _json(list)
    state: str = Field(default="waiting", index=True)
    snoozed_until: datetime | None = None
    pruned: bool = False
    # Which rules gave the findings; empty until they have run.
    rules: str = Field(default="", index=True)
    findings: list[dict[str, Any]] = _json(list)
    alarms: int = 0
    quality: int | None = None
    freshness: int | None = None
    judged_by: str = ""
    copy_group: str = Field(default="", index=True)
    sketch: bytes = b""


class CopyKey(SQLModel, table=True):
    key: int = Field(primary_key=True, sa_type=BigInteger)
    candidate_id: int = Field(primary_key=True, foreign_key="candidate.id", ondelete="CASCADE", index=True)


class Verdict(Numbered, table=True):
    """Append-only. A failed attempt has a `failure` and no scores."""

    __table_args__ = (Index("ix_verdict_content", "digest", "model", "rubric"),)
    digest: str
    rubric: str
    model: str
    at: datetime = Field(default_factory=now)
    failure: str = ""
    quality: int | None = None
    freshness: int | None = None
    details: dict[str, Any] = _json(dict)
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


class Decision(SQLModel, table=True):
    """Append-only. `candidates` and `entries` map each id and name that it changed to [before, after]."""

    sequence: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at: datetime = Field(default_factory=now)
    who: str
    action: str
    reason: str = ""
    name: str = ""
    candidate_id: int | None = Field(default=None, foreign_key="candidate.id", index=True)
    upstream_digest: str = ""
    served_digest: str = ""
    score: int | None = None
    judged_by: str = ""
    undoes: int | None = Field(default=None, index=True)
    changes_register: bool = Field(default=False, index=True)
    candidates: dict[str, Any] = _json(dict)
    entries: dict[str, Any] = _json(dict)
    sources: dict[str, Any] = _json(dict)
    withdraws: list[str] = _json(list)


class Entry(SQLModel, table=True):
    name: str = Field(primary_key=True)
    slug: str = Field(unique=True)
    kind: str
    description: str
    digest: str
    candidate_id: int = Field(foreign_key="candidate.id", index=True)
    skill_id: int = Field(foreign_key="skill.id", index=True)
    admitted_by: int  # The sequence number of the decision.
    intents: list[str] = _json(list)
    cost_class: str = "light"
    examples: list[str] = _json(list)
    user_only: bool = False
    # The reviewer's front-matter edits, which are offered again with each update.
    edits: dict[str, Any] = _json(dict)


class Slot(SQLModel, table=True):
    day: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    candidate_id: int = Field(foreign_key="candidate.id", ondelete="CASCADE", index=True)
    why: str


class Run(Numbered, table=True):
    started: datetime = Field(default_factory=now)
    finished: datetime | None = None
    status: str = "running"  # running, done, partial, failed or interrupted
    # False for a run over named sources, which does not stand in for the day's.
    daily: bool = True
    progress: str = ""
    report: dict[str, Any] = _json(dict)


class Lease(SQLModel, table=True):
    name: str = Field(primary_key=True)
    holder: str
    expires: datetime


class Marker(SQLModel, table=True):
    """Cursors and other small values that a later run picks up."""

    name: str = Field(primary_key=True)
    value: dict[str, Any] = _json(dict)


class Want(Numbered, table=True):
    text: str = Field(unique=True)
    at: datetime = Field(default_factory=now)
    met_by: str = ""


class RoutingCase(Numbered, table=True):
    task: str
    expect: list[str] = _json(list)


class IndexReport(Numbered, table=True):
    sequence: int
    at: datetime = Field(default_factory=now)
    figures: dict[str, Any] = _json(dict)
    passing: list[int] = _json(list)
    broke: list[str] = _json(list)


class Pick(SQLModel, table=True):
    id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    at: datetime
    outcome: str
    name: str = Field(index=True)
    confidence: float
    request: str
