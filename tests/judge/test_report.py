import pytest

from skilldesk.judge.report import Judged, JudgeReport, JudgeResult

FAILED = Judged(1, JudgeResult.FAILED, "It timed out.")


def test_twenty_failures_in_a_row_stop_the_judging():
    report = JudgeReport()
    assert [report.add(FAILED) for _ in range(20)] == [True] * 19 + [False]
    assert report.error == "It timed out."


def test_an_answer_ends_a_row_of_failures():
    report = JudgeReport()
    assert all(report.add(outcome) for outcome in [*[FAILED] * 19, Judged(2, JudgeResult.UNJUDGED), FAILED])


@pytest.mark.parametrize(
    ("outcome", "why"),
    [(Judged(1, JudgeResult.OVER_BUDGET), "daily cap"), (FAILED, "It timed out."), (Judged(1), "next run")],
)
def test_a_model_that_judged_nothing_is_not_credited(outcome, why):
    report = JudgeReport(model="m")
    report.add(outcome)
    report.close(left=1, in_batches=0)
    assert report.judged_by == "local" and why in report.in_words
