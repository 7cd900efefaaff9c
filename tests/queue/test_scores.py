from datetime import timedelta

import pytest

from skilldesk.queue.scores import age_in_words
from skilldesk.store.tables import now


@pytest.mark.parametrize(
    ("days", "words"), [(0, "today"), (1, "1 day ago"), (59, "59 days ago"), (60, "2 months ago"), (730, "2 years ago")]
)
def test_an_age_is_said_in_a_fitting_unit(days, words):
    assert age_in_words(now() - timedelta(days)) == f"changed {words}"
