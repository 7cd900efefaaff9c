"""How well each judge's scores have foretold what people decided."""

from dataclasses import dataclass

from sqlmodel import col, select

from skilldesk.queue.scores import LOCAL
from skilldesk.store.database import Database
from skilldesk.store.tables import Decision
from skilldesk.store.vocabulary import Action


@dataclass(frozen=True)
class Prediction:
    judge: str
    admitted: int
    rejected: int
    agreement: float | None
    in_words: str


def predictions(db: Database) -> list[Prediction]:
    """For each judge, the chance that it had scored an admitted candidate above a rejected one."""
    with db.read() as session:
        undone = set(session.exec(select(Decision.undoes).where(col(Decision.undoes).is_not(None))))
        rows = session.exec(
            select(Decision.sequence, Decision.judged_by, Decision.action, Decision.score).where(
                col(Decision.action).in_((Action.ADMIT, Action.REJECT)), col(Decision.score).is_not(None)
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
        report.append(Prediction(judge, admitted, rejected, agreement, words))
    return report
