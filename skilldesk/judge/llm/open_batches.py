"""The batches that have been sent and not yet read, as the database has them."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session

from skilldesk.backends.prices import Prices
from skilldesk.judge.llm import budget
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker

_MARKER = "batches"
_MOST_REMEMBERED = 20


@dataclass
class Batch:
    reservation: int
    sent: datetime
    model: str
    rubric: str
    prices: Prices
    # A candidate for each content's digest.
    candidates: dict[str, int]
    # Empty until the service has named it, which a kill or a lost reply may prevent.
    id: str = ""


@dataclass
class Batches:
    open: list[Batch] = field(default_factory=list)
    # The last few that were read, so that none is taken for a batch that lost its name.
    read: list[str] = field(default_factory=list)

    @property
    def digests(self) -> set[str]:
        return {digest for batch in self.open for digest in batch.candidates}


def load_batches(session: Session) -> Batches:
    return marker(session, _MARKER, Batches)


def read_batches(db: Database) -> Batches:
    with db.read() as session:
        return load_batches(session)


def keep_batch(session: Session, batch: Batch) -> None:
    batches = load_batches(session)
    others = [other for other in batches.open if other.reservation != batch.reservation]
    set_marker(session, _MARKER, Batches([*others, batch], batches.read))


def close_batch(session: Session, batch: Batch, usd: float | None) -> bool:
    """Settles what the batch cost. Returns False if another process has closed it."""
    batches = load_batches(session)
    others = [other for other in batches.open if other.reservation != batch.reservation]
    if others == batches.open:
        return False
    set_marker(session, _MARKER, Batches(others, [*batches.read, batch.id][-_MOST_REMEMBERED:]))
    budget.settle(session, batch.reservation, usd)
    return True
