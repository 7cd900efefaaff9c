"""Needs that the register cannot meet yet."""

import math
from collections import Counter
from collections.abc import Sequence

from sqlmodel import col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.changes import queue_changed
from skilldesk.queue.rows import CandidateSummary
from skilldesk.router.entry import Outcome
from skilldesk.router.route import Router
from skilldesk.skills.text import storable
from skilldesk.skills.words import stems
from skilldesk.store.database import Database
from skilldesk.store.tables import Want


def add_want(db: Database, text: str) -> None:
    text = " ".join(storable(text).split())
    if not stems(text) or len(text) > 500:
        raise SkilldeskError('Say what is wanted in up to 500 characters, such as "post to Mastodon".')
    with db.write() as session:
        if text.lower() not in map(str.lower, session.exec(select(Want.text))):
            session.add(Want(text=text))
            queue_changed(session)


def remove_want(db: Database, text_or_id: str) -> None:
    with db.write() as session:
        for want in session.exec(select(Want)):
            if " ".join(text_or_id.lower().split()) in (want.text.lower(), str(want.id)):
                session.delete(want)
                return queue_changed(session)
    raise SkilldeskError("There is no such want. `skilldesk want` lists them.")


def list_wants(db: Database) -> list[Want]:
    with db.read() as session:
        return list(session.exec(select(Want).order_by(col(Want.id))))


def may_meet(wants: Sequence[str], candidates: Sequence[CandidateSummary]) -> dict[int, str]:
    """For each candidate that may meet one, the want. Its rarest word, such as a product's name, counts most."""
    words = {row.id: frozenset(stems(f"{row.name} {row.description}")) for row in candidates} if wants else {}
    holders, met = Counter(stem for own in words.values() for stem in own), dict[int, str]()
    for want in wants:
        # The longer word wins a tie, which is usual in a short queue.
        weights = {stem: math.log((len(words) + 1) / (holders[stem] + 0.5)) + len(stem) / 100 for stem in stems(want)}
        rarest, total = max(weights, key=weights.__getitem__), sum(weights.values())
        for row in candidates:
            share = sum(weight for stem, weight in weights.items() if stem in words[row.id]) / total
            if share >= 0.75 or (rarest in words[row.id] and (share >= 0.5 or rarest in stems(row.name))):
                met.setdefault(row.id, want)
    return met


def check_wants(db: Database, router: Router) -> None:
    """A want is met while the router would run an entry for it, so a revocation opens it again."""
    for want in list_wants(db):
        result = router.route(want.text)
        met_by = result.picks[0] if result.outcome == Outcome.RUN else ""
        if met_by != want.met_by:
            with db.write() as session:
                if stored := session.get(Want, want.id):
                    stored.met_by = met_by
                    queue_changed(session)
