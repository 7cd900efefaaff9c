"""What a person may read."""

import pytest

from skilldesk.registry.people import Person
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.desk import open_desk

REVIEWER = "reviewer@example.com"


@pytest.mark.parametrize(
    ("email", "readable"), [(REVIEWER, ["Legal said no", "Ours is better"]), ("bo@example.com", ["", "Ours is better"])]
)
def test_a_viewer_reads_only_the_reasons_that_are_marked_for_teammates(cli, queued, setting, email, readable):
    number = cli.waiting("slides")["id"]
    cli("reject", number, "--reason", "Legal said no", "--yes")
    cli("reopen", number, "--yes")
    cli("reject", number, "--reason", "Ours is better", "--share-reason", "--yes")
    setting(signin_reviewers=[REVIEWER], signin_viewers=["example.com"])
    viewer = Viewer(open_desk(), None, Person(email, signed_in=True, verified=True))
    assert [decision.reason for decision in viewer.details(number).decisions[::2]] == readable
