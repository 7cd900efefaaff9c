"""One task, answered with and without a skill, and compared so that neither order nor length can decide."""

from collections.abc import Callable
from contextlib import suppress

from skilldesk.backends.interface import Completion, Prompt
from skilldesk.judge.llm.still_open import CalledOff
from skilldesk.judge.trials import prompts
from skilldesk.judge.trials.plan import TrialTask
from skilldesk.store.trial_tables import AnswerPair
from skilldesk.store.vocabulary import PairResult
from skilldesk.text.display import storable

Ask = Callable[[Prompt], Completion]
# A padded answer is at least this many times as long as its rival.
_PADDED_BY = 1.25


def compare_answers(ask: Ask, task: TrialTask, skill: str, baseline: str) -> AnswerPair | None:
    """Returns None where the model would not answer or compare, or the trial was called off."""
    with suppress(CalledOff, ValueError):
        own = ask(prompts.answering(task.text, skill))
        other = ask(prompts.answering(task.text, baseline))
        if own.text.strip() and other.text.strip():
            answers = storable(own.text), storable(other.text)
            result = _compared(ask, task.text, *answers)
            return AnswerPair(task.text, task.origin, *answers, result, sum(own.usage) - sum(other.usage))
    return None


def _compared(ask: Ask, task: str, own: str, other: str) -> PairResult:
    """A longer answer must win again once the shorter has been repeated until it is the longer."""
    result = PairResult.TIE if own == other else _in_both_orders(ask, task, own, other)
    if result == PairResult.WIN and len(own) > len(other):
        again = _in_both_orders(ask, task, own, _padded(other, own))
    elif result == PairResult.LOSS and len(other) > len(own):
        again = _in_both_orders(ask, task, _padded(own, other), other)
    else:
        return result
    return result if again == result else PairResult.TIE


def _padded(shorter: str, longer: str) -> str:
    return "\n\n".join([shorter] * (1 + int(_PADDED_BY * len(longer) / len(shorter))))


def _in_both_orders(ask: Ask, task: str, own: str, other: str) -> PairResult:
    def better(first: str, second: str) -> str:
        return ask(prompts.grading(task, first, second)).read_as(prompts.Preference).better

    match better(own, other), better(other, own):
        case "first", "second":
            return PairResult.WIN
        case "second", "first":
            return PairResult.LOSS
    return PairResult.TIE
