"""How well each judge's scores have foretold what people decided."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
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
    # The chance that it had scored an admitted candidate above a rejected one.
    agreement: float | None
    in_words: str


def predictions(db: Database) -> list[Prediction]:
    """Measure each judge against the admissions and rejections that have not been undone."""
    scores: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    with db.read() as session:
        undone = set(session.exec(select(Decision.undoes)))
        rows = select(Decision.sequence, Decision.judged_by, Decision.action, Decision.score)
        rows = rows.where(col(Decision.action).in_((Action.ADMIT, Action.REJECT)))
        for sequence, judge, action, score in session.exec(rows):
            if score is not None and sequence not in undone:
                scores[judge][action].append(score)
    return [prediction(judge, own[Action.ADMIT], own[Action.REJECT]) for judge, own in scores.items()]


def prediction(judge: str, admitted: list[int], rejected: list[int]) -> Prediction:
    """Compare each admitted candidate's score with each rejected one's. A tie counts as half a win."""
    agreement = None
    finding = "it takes both kinds to compare."
    if admitted and rejected:
        rejected = sorted(rejected)
        wins = sum(bisect_left(rejected, score) + bisect_right(rejected, score) for score in admitted) / 2
        agreement = round(wins / len(admitted) / len(rejected), 3)
        finding = f"the admitted one was higher in {agreement:.0%} of pairs; chance is 50%."
    who = "The local judge" if judge == LOCAL else judge
    words = f"{who} scored {len(admitted):,} that were admitted and {len(rejected):,} that were rejected: {finding}"
    return Prediction(judge, len(admitted), len(rejected), agreement, words)
