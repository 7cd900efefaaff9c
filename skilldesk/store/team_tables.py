"""The tables of what teammates and their laptops say. None of it is a decision."""

from datetime import date, datetime

from sqlalchemy import BigInteger, UniqueConstraint
from sqlmodel import Field, SQLModel

from skilldesk.store.columns import record
from skilldesk.store.tables import Numbered, now


class Teammate(SQLModel, table=True):
    """A person who has had a token, or has been cut off."""

    __tablename__ = "person"
    # In lower case.
    address: str = Field(primary_key=True)
    # When their tokens were last ended. That ends their earlier sign-ins too, but for the one that asked for it.
    cut_off_at: datetime | None = None
    spared_login: str = ""


class Removal(SQLModel, table=True):
    """A period in which a person is shut out."""

    address: str = Field(foreign_key="person.address", primary_key=True)
    since: datetime = Field(default_factory=now, primary_key=True)
    removed_by: str
    until: datetime | None = None
    let_back_by: str = ""


class PersonalToken(SQLModel, table=True):
    """One that has ended is kept, so that its laptop can be told why."""

    sha256: str = Field(primary_key=True)
    address: str = Field(foreign_key="person.address", index=True)
    made_at: datetime = Field(default_factory=now)
    made_by: str
    ended_at: datetime | None = None
    ended_by: str = ""


class LaptopFolder(SQLModel, table=True):
    """One synced folder, as its last check-in described it. A laptop is all those of one machine."""

    __tablename__ = "laptop"
    # Hashes of what it sent, so that reading the fleet does not let anyone speak for it.
    id: str = Field(primary_key=True)
    machine: str = Field(default="", index=True)
    serial: int = Field(default=0, sa_type=BigInteger)
    label: str = ""
    # Whose token it came with; empty for SKILLDESK_TOKEN, or for none.
    owner: str = ""
    token_sha256: str = ""
    has_shared_token: bool = False
    agents: list[str] = record(list[str])
    client_version: str = ""
    seen: datetime = Field(default_factory=now)
    sequence: int = 0
    # No longer synced. The row stays, or an old check-in could be replayed.
    retired: bool = False
    # Retired by the curator, which says nothing of what it holds.
    is_forgotten: bool = False
    collections: list[str] = record(list[str])
    held: dict[str, str] = record(dict[str, str])
    # What it once held and no longer does, which is the proof that a revocation arrived.
    dropped: dict[str, str] = record(dict[str, str])
    # The start of each revoked digest that its repository's last commit still has.
    committed: list[str] = record(list[str])


class Holder(Numbered, table=True):
    """A machine in one owner's hands. Like a version, it has a number so that a holding can be small."""

    __table_args__ = (UniqueConstraint("machine", "owner"),)
    machine: str
    owner: str
    label: str


class HeldVersion(Numbered, table=True):
    __table_args__ = (UniqueConstraint("name", "digest"),)
    name: str
    # Its start, as a check-in gives it.
    digest: str


class Holding(SQLModel, table=True):
    """From the first check-in that had a version to the first that did not, in seconds since 1970."""

    __table_args__ = {"sqlite_with_rowid": False}
    holder_id: int = Field(primary_key=True)
    version_id: int = Field(primary_key=True)
    since: int = Field(primary_key=True, sa_type=BigInteger)
    until: int | None = Field(default=None, sa_type=BigInteger)


class MachinePicks(SQLModel, table=True):
    machine: str = Field(primary_key=True)
    weeks: dict[date, dict[str, int]] = record(dict[date, dict[str, int]])
    # How often its agents loaded each slug, by each week's Monday; and the first week in which they loaded any.
    uses: dict[date, dict[str, int]] = record(dict[date, dict[str, int]])
    first_use: date | None = None
    # What its decider spent, by each week's Monday.
    decider_usd: dict[date, float] = record(dict[date, float])


class Suggestion(Numbered, table=True):
    at: datetime = Field(default_factory=now, index=True)
    who: str
    is_verified: bool = False
    address: str
    reason: str
    # Set once it has been crawled: where its skills are, or why there are none.
    source_id: int | None = Field(default=None, foreign_key="source.id")
    folder: str = ""
    problem: str = ""
    # It cannot be read without the desk's credentials, which are not used until the curator agrees.
    awaits_curator: bool = False
    # Stays set once the curator has answered.
    may_be_private: bool = False
