"""A candidate's score as of today. Verdicts are timeless; age is applied here."""

from datetime import datetime
from typing import Any

from sqlmodel import col, select

from skilldesk.skills.text import counted
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, now

LOCAL = "local"
_AGE_FACTORS = ((180, 1.0), (365, 0.85), (730, 0.65))
_OLDEST, _UNDATED = 0.45, 0.85


def freshness_today(freshness: int, last_change: datetime | None) -> int:
    if last_change is None:
        return round(freshness * _UNDATED)
    days = (now() - last_change).days
    return round(freshness * next((factor for most, factor in _AGE_FACTORS if days <= most), _OLDEST))


def merit(candidate: Any) -> int:
    """What orders the queue. Unlike the score, it keeps the local estimate when Claude gave no verdict."""
    freshness = freshness_today(candidate.freshness or 0, candidate.last_change)
    return int(round(0.75 * (candidate.quality or 0) + 0.25 * freshness))


def score_of(candidate: Any) -> int | None:
    return merit(candidate) if candidate.judged_by else None


def age_in_words(last_change: datetime | None) -> str:
    if last_change is None:
        return "date unknown"
    days = (now() - last_change).days
    if days < 1:
        return "changed today"
    length, unit = (1, "day") if days < 60 else (30, "month") if days < 730 else (365, "year")
    return f"changed {counted(days // length, unit)} ago"


def predictions(desk: Desk) -> list[dict[str, Any]]:
    """For each judge, the chance that it had scored an admitted candidate above a rejected one."""
    with desk.db.read() as session:
        undone = set(session.exec(select(Decision.undoes).where(col(Decision.undoes).is_not(None))))
        rows = session.exec(
            select(Decision.sequence, Decision.judged_by, Decision.action, Decision.score).where(
                col(Decision.action).in_(("admit", "reject")), col(Decision.score).is_not(None)
            )
        ).all()
    tallies: dict[str, dict[str, list[int]]] = {}
    for sequence, judge, action, score in rows:
        if sequence not in undone:
            tallies.setdefault(judge, {"admit": [0] * 101, "reject": [0] * 101})[action][score or 0] += 1
    report = []
    for judge, tally in tallies.items():
        admitted, rejected = sum(tally["admit"]), sum(tally["reject"])
        wins = sum(
            count * (sum(tally["reject"][:score]) + tally["reject"][score] / 2)
            for score, count in enumerate(tally["admit"])
        )
        agreement = round(wins / (admitted * rejected), 3) if admitted and rejected else None
        who = "The local judge" if judge == LOCAL else judge
        words = f"{who} scored {admitted:,} that were admitted and {rejected:,} that were rejected: " + (
            "it takes both kinds to compare."
            if agreement is None
            else f"the admitted one was higher in {agreement:.0%} of pairs; chance is 50%."
        )
        report.append(
            {"judge": judge, "admitted": admitted, "rejected": rejected, "agreement": agreement, "in_words": words}
        )
    return report
