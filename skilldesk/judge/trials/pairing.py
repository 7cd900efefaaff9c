"""One task, answered with and without a skill, and compared so that neither order nor length can decide."""

from collections.abc import Callable
from contextlib import suppress

from skilldesk.backends.interface import CUT_OFF, Completion, Prompt
from skilldesk.judge.trials import prompts
from skilldesk.judge.trials.plan import TrialTask
from skilldesk.store.trial_tables import AnswerPair
from skilldesk.store.vocabulary import PairResult
from skilldesk.text.display import storable

Ask = Callable[[Prompt], Completion]
_PADDED_BY = 1.25


def tried(ask: Ask, task: TrialTask, skill: str, baseline: str) -> AnswerPair | None:
    """None where the model would not answer or compare."""
    own, other = replies = [ask(prompts.answering(task.text, side)) for side in (skill, baseline)]
    if all(reply.text.strip() and reply.failure in ("", CUT_OFF) for reply in replies):
        with suppress(ValueError):
            answers = storable(own.text), storable(other.text)
            result = _compared(ask, task.text, *answers)
            return AnswerPair(task.text, task.origin, *answers, result, sum(own.usage) - sum(other.usage))
    return None


def _compared(ask: Ask, task: str, own: str, other: str) -> PairResult:
    """A longer answer must win again once the shorter has been repeated until it is the longer."""
    result = PairResult.TIE if own == other else _in_both_orders(ask, task, own, other)
    if result == PairResult.WIN and len(own) > len(other):
        again = _in_both_orders(ask, task, own, _outgrowing(other, own))
    elif result == PairResult.LOSS and len(other) > len(own):
        again = _in_both_orders(ask, task, _outgrowing(own, other), other)
    else:
        return result
    return result if again == result else PairResult.TIE


def _outgrowing(shorter: str, longer: str) -> str:
    return "\n\n".join([shorter] * (1 + int(_PADDED_BY * len(longer) / len(shorter))))


def _in_both_orders(ask: Ask, task: str, own: str, other: str) -> PairResult:
    choices = tuple(
        ask(prompts.grading(task, *answers)).read_as(prompts.Preference).better
        for answers in ((own, other), (other, own))
    )
    if choices == ("first", "second"):
        return PairResult.WIN
    return PairResult.LOSS if choices == ("second", "first") else PairResult.TIE
