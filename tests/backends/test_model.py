"""Caps and retries, with a back end that sends nothing."""

import pytest

from skilldesk.backends.faults import BrokenOff, CallFailed, TurnedDown
from skilldesk.backends.interface import Completion, Prompt, Usage
from skilldesk.backends.model import Model
from skilldesk.backends.spending import OverBudget, fits
from skilldesk.home import Home
from skilldesk.judge.llm.budget import DailyCap
from skilldesk.judge.trials.run import TrialBudget
from skilldesk.router.decider_cap import DeciderCap
from skilldesk.settings.load import JudgeSettings
from skilldesk.store.desk import open_desk

# Input is free and a token of output costs a dollar, so a call may cost $10, and does cost $4.
PROMPT = Prompt("", "", None, 10)
ANSWER = Completion("Yes.", Usage(output=4))
BUSY = CallFailed("It is busy", is_retryable=True, wait=0)


class Scripted:
    def __init__(self, replies):
        self.replies = list(replies)

    def body(self, prompt):
        return {}

    def complete(self, prompt):
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply


def model_giving(*replies, tries=3):
    model = Model(JudgeSettings(price_per_million=(0, 1e6)), tries)
    model.backend = Scripted(replies)
    return model


@pytest.fixture(params=["daily", "trial", "decider"])
def cap(request, setting, tmp_path):
    """A cap of $15, in each of the places where one is counted."""
    if request.param == "trial":
        return TrialBudget(15)
    if request.param == "decider":
        return DeciderCap(Home(tmp_path), 15)
    setting(judge_daily_budget_usd=15)
    return DailyCap(open_desk(), "subject", lambda session: None)


def test_a_cap_gets_back_what_a_call_did_not_cost(cap):
    model = model_giving(ANSWER, ANSWER)
    assert [model.complete(PROMPT, cap) for _ in range(2)] == [ANSWER, ANSWER]
    with pytest.raises(OverBudget):
        model.complete(PROMPT, cap)


def test_a_call_that_was_refused_is_free(cap):
    assert model_giving(BUSY, BUSY, ANSWER).complete(PROMPT, cap) == ANSWER


def test_a_call_of_unknown_cost_keeps_its_money_set_aside(cap):
    model = model_giving(BrokenOff(OSError()), tries=1)
    with pytest.raises(BrokenOff):
        model.complete(PROMPT, cap)
    with pytest.raises(OverBudget):
        model.complete(PROMPT, cap)


def test_a_retry_that_the_cap_prevents_gives_the_fault():
    with pytest.raises(CallFailed, match="cut"):
        model_giving(CallFailed("It was cut", is_retryable=True, may_be_charged=True, wait=0)).complete(
            PROMPT, TrialBudget(15)
        )


def test_a_call_that_one_cap_refuses_costs_the_other_nothing():
    roomy = TrialBudget(10)
    with pytest.raises(OverBudget):
        model_giving().complete(PROMPT, roomy, TrialBudget(5))
    assert model_giving(ANSWER).complete(PROMPT, roomy) == ANSWER


@pytest.mark.parametrize("faults", [[BUSY, BUSY, BUSY], [TurnedDown("No")]])
def test_only_a_passing_fault_is_tried_again_up_to_three_times(faults):
    model = model_giving(*faults, ANSWER)
    with pytest.raises(CallFailed):
        model.complete(PROMPT)
    assert model.backend.replies == [ANSWER]


def test_a_call_waits_for_what_others_may_give_back():
    assert not fits(5, left=1, under_way=4, cap_reached="")


def test_a_free_call_fits_a_cap_that_is_overspent():
    assert fits(0, left=-1, under_way=0, cap_reached="")
