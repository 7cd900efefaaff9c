import pytest

from skilldesk.router.entry import Outcome, Result
from skilldesk.router.evaluate import Case, Confusion, summarise, verdict


def result(outcome, *picks):
    return Result(Outcome(outcome), list(picks), 1, [(name, 0) for name in picks], "local index", "")


@pytest.mark.parametrize(
    ("expect", "given", "expected"),
    [
        (["a"], result("run", "a"), "right"),
        (["a"], result("ask", "b", "a"), "right"),
        (["a"], result("run", "b"), "wrong"),
        (["a"], result("ask", "b", "c"), "missed"),
        (["a"], result("none"), "missed"),
        ([], result("run", "a"), "needless"),
        ([], result("ask", "a", "b"), "right"),
    ],
)
def test_each_result_has_a_verdict(expect, given, expected):
    assert verdict(Case("task", expect), given) == expected


def test_shares_are_of_the_cases_that_they_can_happen_to():
    wanted = Case("task", ["a"])
    measured = summarise([(wanted, result("ask", "b", "a")), (wanted, result("run", "b"))])
    assert measured.figures == {
        "cases": 2,
        "covered": 2,
        "hit@1": 0,
        "hit@3": 0.5,
        "hit@5": 0.5,
        "right": 0.5,
        "wrong": 0.5,
        "missed": 0,
        "needless": None,
        "asked": 0.5,
        "asked_uncovered": None,
    }
    assert measured.confused == [Confusion("a", "b", 1)]
