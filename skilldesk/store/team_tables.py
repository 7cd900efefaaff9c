"""The tables of what teammates and their laptops say. None of it is a decision."""

from datetime import date, datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from skilldesk.store.columns import record
from skilldesk.store.tables import Numbered, now


class Laptop(SQLModel, table=True):
    """One synced folder, as its last check-in described it."""

    # Hashes of what it sent, so that reading the fleet does not let anyone speak for it.
    id: str = Field(primary_key=True)
    machine: str = ""
    serial: int = Field(default=0, sa_type=BigInteger)
    label: str = ""
    seen: datetime = Field(default_factory=now)
    sequence: int = 0
    # No longer synced. The row stays, or an old check-in could be replayed.
    retired: bool = False
    collections: list[str] = record(list[str])
    held: dict[str, str] = record(dict[str, str])
    # What it once held and no longer does, which is the proof that a revocation arrived.
    dropped: dict[str, str] = record(dict[str, str])
    # The start of each revoked digest that its repository's last commit still has.
    committed: list[str] = record(list[str])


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
