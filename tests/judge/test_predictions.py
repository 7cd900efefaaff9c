import pytest

from skilldesk.judge.predictions import prediction, predictions
from tests.support import skill


@pytest.mark.parametrize(
    ("admitted", "rejected", "agreement"),
    [([80, 90], [10], 1), ([10], [80], 0), ([50], [50], 0.5), ([60, 20], [70, 10, 20], 0.583), ([50], [], None)],
)
def test_agreement_is_the_share_of_pairs_that_the_judge_ordered_rightly(admitted, rejected, agreement):
    assert prediction("local", admitted, rejected).agreement == agreement


def test_undone_decisions_do_not_count(stocked):
    stocked.crawl({"poor/SKILL.md": skill("poor", "Be helpful.", "Helps.")})
    stocked.admit("slides")
    stocked.reject("poor")
    stocked.undo(stocked.reject("mastodon").sequence)
    (local,) = predictions(stocked.db)
    assert (local.admitted, local.rejected, local.agreement) == (1, 1, 1)
