"""Choosing which discovered repositories a run reads: the best of the unread, and the known ones that are due."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from math import ceil

from sqlalchemy import delete, exists, func
from sqlmodel import Session, col, select

from skilldesk.crawler.discovery.promise import Promises
from skilldesk.crawler.owners import owner_in
from skilldesk.crawler.report import Backlog
from skilldesk.store.content import batches
from skilldesk.store.database import Database
from skilldesk.store.tables import Decision, Entry, Skill, Skip, Source, SourceName, now
from skilldesk.store.team_tables import Suggestion
from skilldesk.store.vocabulary import Action, SourceResult, Standing

_IS_DISCOVERED = col(Source.standing) == Standing.DISCOVERED
_IS_UNREAD = _IS_DISCOVERED & (col(Source.result) == SourceResult.NEW)
_HAS_ENTRY = col(Source.id).in_(select(Skill.source_id).join(Entry))
_IS_KNOWN = _IS_DISCOVERED & (col(Source.result) != SourceResult.NEW) & ~_HAS_ENTRY
# Of a run's reads: the least for newcomers of which nothing is known, and the most for one owner.
_FOR_NEWCOMERS = 0.25
_FOR_AN_OWNER = 0.02
# Of a run's looks: the least for those that have been due longest, and for good ones with no known push.
_FOR_THE_LONGEST_DUE = 0.1
_FOR_THE_GOOD = 0.2
# Added to the promise of a known repository that has yielded something good.
_GOOD = 3
_EXPIRES_AFTER = timedelta(days=14)
_LARGEST_BACKLOG = 20_000


def always_polled(session: Session) -> list[Source]:
    """Returns the watched sources and those of entries, the longest unchecked first, so partial runs take turns."""
    is_kept = (col(Source.standing) == Standing.WATCHED) | (_IS_DISCOVERED & _HAS_ENTRY)
    in_turn = (col(Source.checked_at).nulls_last(), col(Source.id))
    return list(session.exec(select(Source).where(is_kept).order_by(*in_turn)))


def unread_to_read(session: Session, promises: Promises, count: int) -> list[Source]:
    """Returns the best first."""
    unread = _best_unread(session, promises)
    newcomers = [source for source in _within_share(unread, count) if not promises.evidence_for(source)]
    return _chosen(count, unread, reserved=newcomers[: int(count * _FOR_NEWCOMERS)])


def _best_unread(session: Session, promises: Promises) -> list[Source]:
    as_found = session.exec(select(Source).where(_IS_UNREAD).order_by(col(Source.id)))
    return sorted(as_found, key=promises.of, reverse=True)


def _within_share(sources: Iterable[Source], count: int) -> list[Source]:
    taken = Counter[str]()
    kept = []
    for source in sources:
        taken[owner_in(source.location)] += 1
        if taken[owner_in(source.location)] <= ceil(count * _FOR_AN_OWNER):
            kept.append(source)
    return kept


def _chosen(count: int, ranked: Sequence[Source], reserved: Sequence[Source]) -> list[Source]:
    """Keeps the order of `ranked`. An owner gets more than its share only of the room that nobody else needs."""
    in_turn = dict.fromkeys(source.id for source in (*reserved, *_within_share(ranked, count), *ranked))
    chosen = set(list(in_turn)[:count])
    return [source for source in ranked if source.id in chosen]


def known_to_poll(session: Session, promises: Promises, count: int) -> list[Source]:
    """Returns the best first, of those that are good, that a search showed a push to, or that are due."""
    known = select(Source).where(_IS_KNOWN)
    is_due = col(Source.due_at).is_(None) | (col(Source.due_at) <= now())
    due = session.exec(known.where(is_due).order_by(col(Source.due_at).nulls_first()).limit(count)).all()
    was_reopened = (col(Source.fingerprint) == "") & col(Source.result).in_((SourceResult.OK, SourceResult.MIRROR))
    is_pushed = col(Source.pushed_at) > col(Source.checked_at)
    newest_first = known.where(is_pushed | was_reopened).order_by(col(Source.pushed_at).desc().nulls_last())
    pushed = {source.id: source for source in session.exec(newest_first.limit(_LARGEST_BACKLOG))}
    good = [one for ids in batches(list(promises.good)) for one in session.exec(known.where(col(Source.id).in_(ids)))]

    def worth(source: Source) -> float:
        return promises.of(source) + (_GOOD if source.id in promises.good else 0)

    # A known push comes before the chance of one.
    listed = {source.id: source for source in (*due, *pushed.values(), *good)}.values()
    ranked = sorted(listed, key=lambda source: (source.id in pushed, worth(source)), reverse=True)
    quiet = [source for source in good if source.id not in pushed]
    quiet.sort(key=lambda source: source.checked_at or source.first_seen)
    reserved = [*due[: int(count * _FOR_THE_LONGEST_DUE)], *quiet[: int(count * _FOR_THE_GOOD)]]
    return sorted(_chosen(count, ranked, reserved), key=worth, reverse=True)


def unread_count(session: Session) -> int:
    return session.exec(select(func.count()).where(_IS_UNREAD)).one()


def trim_backlog(db: Database, promises: Promises) -> Backlog:
    """Forgets the unread that have waited too long, and the least promising past a limit."""
    with db.read() as session:
        unread = _best_unread(session, promises)
    fresh = [source.id for source in unread if now() - _last_news(source) < _EXPIRES_AFTER]
    spare = {source.id for source in unread}.difference(fresh[:_LARGEST_BACKLOG])
    with db.write() as session:
        expired = _forget(session, spare)
        waiting, oldest = session.exec(select(func.count(), func.min(col(Source.first_seen))).where(_IS_UNREAD)).one()
    return Backlog(waiting, (now() - oldest).days if oldest else 0, expired)


def _last_news(source: Source) -> datetime:
    return max(source.first_seen, source.pushed_at or source.first_seen)


def _forget(session: Session, ids: set[int]) -> int:
    """Keeps any that something else refers to, and any that took over a name, which must stay on record."""
    blocks = select(Decision.sources).where(col(Decision.action).in_((Action.BLOCK, Action.UNBLOCK)))
    ids = ids - {int(key) for decided in session.exec(blocks) for key in decided if key.isdecimal()}
    forgettable = select(Source.id).where(_IS_UNREAD, ~col(Source.took_name))
    for referring in (Skill.source_id, Skip.source_id, Suggestion.source_id):
        forgettable = forgettable.where(~exists().where(col(referring) == Source.id))
    count = 0
    for some in batches(list(ids)):
        gone = session.exec(forgettable.where(col(Source.id).in_(some))).all()
        session.exec(delete(SourceName).where(col(SourceName.source_id).in_(gone)))
        count += session.exec(delete(Source).where(col(Source.id).in_(gone))).rowcount
    return count
