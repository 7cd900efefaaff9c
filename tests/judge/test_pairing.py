"""Comparing answers, with graders that have habits."""

import pytest

from skilldesk.backends.interface import CUT_OFF, Completion, Usage
from skilldesk.judge.trials.pairing import compare_answers
from skilldesk.judge.trials.plan import TrialTask
from skilldesk.queue.trial_results import interval
from skilldesk.store.vocabulary import TaskOrigin
from tests.fakes.trial_model import TrialModel, fair, leans_to_the_longer, prefers_the_first, prefers_the_longer


def test_the_interval_is_the_exact_binomial_one():
    assert interval(8, 2) == pytest.approx((0.4439, 0.9748), abs=1e-4)
    assert interval(0, 0) == pytest.approx((0, 1), abs=1e-4)


@pytest.mark.parametrize("grader", [fair, prefers_the_first, prefers_the_longer, leans_to_the_longer])
def test_a_gain_is_seldom_claimed_where_there_is_none(grader):
    runs = 200 if grader is fair else 30
    claims = [TrialModel(0, grader, seed).conclusion() for seed in range(runs)].count("helps")
    assert claims <= 0.05 * runs


@pytest.mark.parametrize(("gain", "found"), [(4, "helps"), (-4, "harms")])
def test_a_planted_difference_is_found(gain, found):
    assert {TrialModel(gain, leans_to_the_longer, seed).conclusion() for seed in range(10)} == {found}


@pytest.mark.parametrize(("text", "failure", "is_compared"), [("Half", CUT_OFF, True), ("", "it refused.", False)])
def test_only_answers_with_text_are_compared(text, failure, is_compared):
    pair = compare_answers(
        lambda prompt: Completion(text, Usage(), failure), TrialTask("Do it", TaskOrigin.TEAM), "skill", ""
    )
    assert bool(pair) == is_compared
