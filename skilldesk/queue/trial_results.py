"""What trials found: counts, an interval and a conclusion."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import comb

from sqlmodel import Session, col, select

from skilldesk.store.trial_tables import AnswerPair, Trial
from skilldesk.store.vocabulary import Conclusion, PairResult, TaskOrigin
from skilldesk.text.display import counted

# With fewer, winning them all could be chance.
LEAST_TASKS = 6
# The chance left out on each side of a 95% interval.
_TAIL = 0.025
# The interval's ends are found to one part in this many.
_STEPS = 2**20
_MOST_LISTED = 50


@dataclass(frozen=True)
class TrialResult:
    name: str
    digest: str
    against: str
    model: str
    at: datetime
    conclusion: Conclusion
    wins: int
    ties: int
    losses: int
    # 95%, for the share of wins among the pairs that were not tied.
    interval: tuple[float, float]
    # For a task, on average.
    extra_tokens: int
    tasks_from: dict[TaskOrigin, int]
    cost: float
    in_words: str


def interval(wins: int, losses: int) -> tuple[float, float]:
    """Return Clopper and Pearson's interval, which holds for a few tasks where the usual approximations do not."""
    return _lowest_share(wins, losses), 1 - _lowest_share(losses, wins)


def _lowest_share(wins: int, losses: int) -> float:
    pairs = wins + losses

    def chance_of_so_many_wins(step: int) -> float:
        share = step / _STEPS
        return sum(comb(pairs, won) * share**won * (1 - share) ** (pairs - won) for won in range(wins, pairs + 1))

    return bisect_left(range(1, _STEPS), _TAIL, key=chance_of_so_many_wins) / _STEPS


def concluded(pairs: Sequence[AnswerPair]) -> Conclusion:
    if len(pairs) < LEAST_TASKS:
        return Conclusion.CANNOT_TELL
    results = Counter(pair.result for pair in pairs)
    low, high = interval(results[PairResult.WIN], results[PairResult.LOSS])
    if low > 0.5:
        return Conclusion.HELPS
    return Conclusion.HARMS if high < 0.5 else Conclusion.NO_DIFFERENCE


def result_of(trial: Trial) -> TrialResult:
    results = Counter(pair.result for pair in trial.pairs)
    wins, ties, losses = (results[result] for result in PairResult)
    low, high = (round(share, 3) for share in interval(wins, losses))
    origins = Counter(pair.origin for pair in trial.pairs)
    extra = round(sum(pair.extra_tokens for pair in trial.pairs) / (len(trial.pairs) or 1))

    def sentences() -> Iterator[str]:
        yield f"{trial.conclusion.capitalize()}, against {'the admitted version' if trial.against else 'no skill'}."
        if trial.pairs:
            counts = f"{counted(wins, 'win')}, {counted(ties, 'tie')} and {counted(losses, 'loss', 'losses')}"
            yield f"{counts} on {trial.model}."
            if wins or losses:
                yield f"Ties aside, it wins {low:.0%} to {high:.0%} of the time (95% interval)."
            yield f"A task takes {abs(extra):,} {'fewer' if extra < 0 else 'more'} tokens."
            yield f"Tasks: {', '.join(f'{count} from {origin}' for origin, count in origins.items())}."
        if TaskOrigin.PUBLISHER in origins:
            yield "A publisher's own tasks flatter its skill."
        yield trial.caveat

    return TrialResult(
        **trial.model_dump(exclude={"id", "caveat", "pairs"}),
        wins=wins,
        ties=ties,
        losses=losses,
        interval=(low, high),
        extra_tokens=extra,
        tasks_from=dict(origins),
        in_words=" ".join(sentences()).strip(),
    )


def stored_trials(session: Session, digest: str = "") -> Sequence[Trial]:
    """List the newest trials of this content, or of any. A trial that could not tell replaces no result."""
    trials = select(Trial)
    if digest:
        trials = trials.filter_by(digest=digest).order_by(col(Trial.conclusion) == Conclusion.CANNOT_TELL)
    return session.exec(trials.order_by(col(Trial.id).desc()).limit(_MOST_LISTED)).all()


def trials_of(session: Session, digest: str = "") -> list[TrialResult]:
    return list(map(result_of, stored_trials(session, digest)))


def latest_conclusions(session: Session) -> dict[str, Conclusion]:
    """Map each digest to the conclusion of its last trial against no skill that could tell."""
    trials = select(Trial.digest, Trial.conclusion).filter_by(against="").order_by(col(Trial.id))
    rows = session.exec(trials.where(Trial.conclusion != Conclusion.CANNOT_TELL))
    return {digest: Conclusion(found) for digest, found in rows}
