import pytest

from skilldesk.crawler.report import Failure
from skilldesk.daily.report import RunReport, Stage, StageError

FAILED = [Failure("o/r", "It is gone.")]


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (RunReport(), "done"),
        (RunReport(failed=FAILED, sources=1), "done"),
        (RunReport(failed=FAILED), "failed"),
        (RunReport(failed=FAILED, partial=True), "failed"),
        (RunReport(partial=True, sources=1), "partial"),
        (RunReport(errors=[StageError(Stage.JUDGE, "No credit.")]), "partial"),
        (RunReport(errors=[StageError(Stage.CRAWL, "No git.")]), "failed"),
        (RunReport(errors=[StageError(Stage.PUBLISH, "No room.")], sources=1), "failed"),
    ],
)
def test_a_run_fails_only_if_it_read_or_published_nothing(report, status):
    assert report.status == status
