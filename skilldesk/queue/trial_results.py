"""What trials found: counts, an interval and a conclusion."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import comb

from sqlmodel import Session, col, select

from skilldesk.store.trial_tables import AnswerPair, Trial
from skilldesk.store.vocabulary import Conclusion, PairResult, TaskOrigin
from skilldesk.text.display import counted

# With fewer, winning them all could be chance.
LEAST_TASKS = 6
_TAIL, _STEPS, _MOST_LISTED = 0.025, 20, 50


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
    """Clopper and Pearson's, which holds for a few tasks where the usual approximations do not."""
    return _lowest_share(wins, losses), 1 - _lowest_share(losses, wins)


def _lowest_share(wins: int, losses: int) -> float:
    low, high, pairs = 0.0, 1.0, wins + losses
    for _ in range(_STEPS):
        share = (low + high) / 2
        chance = sum(comb(pairs, k) * share**k * (1 - share) ** (pairs - k) for k in range(wins, pairs + 1))
        low, high = (share, high) if chance < _TAIL else (low, share)
    return low


def concluded(pairs: Sequence[AnswerPair]) -> Conclusion:
    if len(pairs) < LEAST_TASKS:
        return Conclusion.CANNOT_TELL
    results = Counter(pair.result for pair in pairs)
    low, high = interval(results[PairResult.WIN], results[PairResult.LOSS])
    return Conclusion.HELPS if low > 0.5 else Conclusion.HARMS if high < 0.5 else Conclusion.NO_DIFFERENCE


def result_of(trial: Trial) -> TrialResult:
    results, origins = Counter(pair.result for pair in trial.pairs), Counter(pair.origin for pair in trial.pairs)
    wins, ties, losses = (results[result] for result in PairResult)
    low, high = (round(share, 3) for share in interval(wins, losses))
    extra = round(sum(pair.extra_tokens for pair in trial.pairs) / (len(trial.pairs) or 1))
    sentences = [f"{trial.conclusion.capitalize()}, against {'the admitted version' if trial.against else 'no skill'}."]
    if trial.pairs:
        sentences += [
            f"{counted(wins, 'win')}, {counted(ties, 'tie')} and {counted(losses, 'loss', 'losses')} on {trial.model}.",
            *[f"Ties aside, it wins {low:.0%} to {high:.0%} of the time (95% interval)."] * bool(wins + losses),
            f"A task takes {abs(extra):,} {'fewer' if extra < 0 else 'more'} tokens.",
            f"Tasks: {', '.join(f'{count} from {origin}' for origin, count in origins.items())}.",
            *["A publisher's own tasks flatter its skill."] * (TaskOrigin.PUBLISHER in origins),
        ]
    return TrialResult(
        **trial.model_dump(include={"name", "digest", "against", "model", "at", "conclusion", "cost"}),
        wins=wins,
        ties=ties,
        losses=losses,
        interval=(low, high),
        extra_tokens=extra,
        tasks_from=dict(origins),
        in_words=" ".join([*sentences, trial.caveat]).strip(),
    )


def stored_trials(session: Session, digest: str = "") -> Sequence[Trial]:
    """Newest first: on this content, or on any."""
    trials = select(Trial).order_by(col(Trial.id).desc()).limit(_MOST_LISTED)
    return session.exec(trials.where(Trial.digest == digest) if digest else trials).all()


def trials_of(session: Session, digest: str = "") -> list[TrialResult]:
    return list(map(result_of, stored_trials(session, digest)))


def latest_conclusions(session: Session) -> dict[str, Conclusion]:
    """By digest, from trials against no skill that could tell."""
    telling = select(Trial.digest, Trial.conclusion).where(
        Trial.against == "", Trial.conclusion != Conclusion.CANNOT_TELL
    )
    return {digest: Conclusion(found) for digest, found in session.exec(telling.order_by(col(Trial.id)))}
