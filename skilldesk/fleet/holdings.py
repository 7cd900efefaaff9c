"""Recording which version each laptop had, from when until when."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import insert, tuple_
from sqlmodel import Session, col, select, update

from skilldesk.store.content import batches
from skilldesk.store.queries import find_one
from skilldesk.store.team_tables import HeldVersion, Holder, Holding

# An entry's name, and the start of its digest.
Version = tuple[str, str]


def note_holdings(session: Session, laptop: Holder, versions: Collection[Version], at: datetime) -> None:
    """`versions` are all that the machine has now. What it had in another owner's hands ends here."""
    holder = find_one(session, Holder, machine=laptop.machine, owner=laptop.owner) or laptop
    holder.label = laptop.label
    session.add(holder)
    session.flush()
    moment = int(at.timestamp())
    is_open = col(Holding.until).is_(None)
    others = select(Holder.id).where(Holder.machine == holder.machine, Holder.id != holder.id)
    session.exec(update(Holding).where(is_open, col(Holding.holder_id).in_(others)).values(until=moment))
    is_own = col(Holding.holder_id) == holder.id
    had = set(session.exec(select(Holding.version_id).where(is_own, is_open)))
    has = _numbers_of(session, versions)
    for numbers in batches(sorted(had - has)):
        session.exec(update(Holding).where(is_own, is_open, col(Holding.version_id).in_(numbers)).values(until=moment))
    if has - had:
        # One that came and went within this very second is opened again, since its row has the same key.
        again = set(session.exec(select(Holding.version_id).where(is_own, Holding.since == moment))) & (has - had)
        is_again = is_own & (col(Holding.since) == moment) & col(Holding.version_id).in_(again)
        session.exec(update(Holding).where(is_again).values(until=None))
        if rows := [{"holder_id": holder.id, "version_id": new, "since": moment} for new in has - had - again]:
            session.connection().execute(insert(Holding), rows)


def _numbers_of(session: Session, versions: Collection[Version]) -> set[int]:
    known: dict[Version, int] = {}
    for some in batches(sorted(versions)):
        found = select(HeldVersion.name, HeldVersion.digest, HeldVersion.id)
        found = found.where(tuple_(col(HeldVersion.name), col(HeldVersion.digest)).in_(some))
        known |= {(name, digest): number for name, digest, number in session.exec(found)}
    new = [HeldVersion(name=name, digest=digest) for name, digest in versions if (name, digest) not in known]
    session.add_all(new)
    session.flush()
    return {*known.values(), *(version.id for version in new)}
