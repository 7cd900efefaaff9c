"""The queue as rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, or_
from sqlmodel import col, select

from skilldesk.queue.scores import freshness_today, score_of
from skilldesk.queue.shortlist import shortlist, wake_snoozed
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Decision, Source

_FIELDS = {
    *("id", "kind", "name", "description", "path", "digest", "state", "judged_by", "findings"),
    *("alarms", "commit", "licence", "last_change", "first_seen", "snoozed_until"),
}
_DECIDED = ("admitted", "rejected", "revoked")


@dataclass(frozen=True)
class Filter:
    text: str = ""
    states: Collection[str] = ()
    alarms_only: bool = False
    most_quality: int = 100

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        for word in self.text.replace("\0", " ").split()[:10]:
            columns = (Candidate.name, Candidate.description, Candidate.path, Source.location)
            yield or_(*(col(column).icontains(word, autoescape=True) for column in columns))
        if self.states:
            yield col(Candidate.state).in_(self.states)
        if self.alarms_only:
            yield col(Candidate.alarms) > 0
        if self.most_quality < 100:
            yield col(Candidate.quality) <= self.most_quality


def row_of(candidate: Candidate, source: str) -> dict[str, Any]:
    is_judged = bool(candidate.judged_by)
    return candidate.model_dump(mode="json", include=_FIELDS) | {
        "source": source,
        "score": score_of(candidate),
        "quality": candidate.quality if is_judged else None,
        "freshness": freshness_today(candidate.freshness or 0, candidate.last_change) if is_judged else None,
        "group": candidate.copy_group or f"g{candidate.id}",
    }


def todays_rows(desk: Desk, *, more: bool = False) -> list[dict[str, Any]]:
    listed = shortlist(desk, more=more)
    with desk.db.read() as session:
        return [
            row_of(candidate, session.get_one(Source, candidate.source_id).location) | {"why": why}
            for candidate, why in listed
        ]


def search(desk: Desk, wanted: Filter, page: int = 0, size: int | None = None) -> tuple[list[dict[str, Any]], int]:
    """One page of the matching candidates, and how many match. Pages are best first; the whole is in id order."""
    wake_snoozed(desk)
    conditions = list(wanted.conditions())
    order = [func.coalesce(Candidate.quality, 0).desc()] if size else []
    query = select(Candidate, Source.location).join(Source).where(*conditions).order_by(*order, col(Candidate.id))
    with desk.db.read() as session:
        total = session.exec(select(func.count()).select_from(Candidate).join(Source).where(*conditions)).one()
        rows = [row_of(*row) for row in session.exec(query.limit(size).offset(page * (size or 0)))]
        decided = select(Candidate.copy_group, Candidate.id, Candidate.state).where(col(Candidate.state).in_(_DECIDED))
        by_group = {group: {"id": number, "state": state} for group, number, state in session.exec(decided)}
    for row in rows:
        row["copy_of"] = None if row["state"] in _DECIDED else by_group.get(row["group"])
    return rows, total


def funnel(desk: Desk) -> dict[str, int]:
    with desk.db.read() as session:
        candidates = select(func.count()).select_from(Candidate).join(Source).where(Source.kind != "import")
        reviewed = select(Decision.sequence).where(Decision.candidate_id == Candidate.id).exists()
        groups = select(func.count(col(Candidate.copy_group).distinct())).join(Source).where(Source.kind != "import")
        return {
            "Found": session.exec(candidates).one(),
            "Judged": session.exec(candidates.where(Candidate.judged_by != "")).one(),
            "Distinct": session.exec(groups).one(),
            "Reviewed": session.exec(candidates.where(reviewed)).one(),
            "Admitted": session.exec(candidates.where(Candidate.state == "admitted")).one(),
        }


def waiting_count(desk: Desk) -> int:
    with desk.db.read() as session:
        return session.exec(select(func.count()).where(Candidate.state == "waiting")).one()
