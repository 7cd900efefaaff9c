"""The secret that signs the sign-in cookie."""

import pytest

from skilldesk.review_app.auth.provider import sign_in_secrets
from skilldesk.store.desk import open_desk


@pytest.fixture(autouse=True)
def _set_up(setting):
    setting(
        signin_metadata_url="http://127.0.0.1/metadata",
        signin_client_id="skilldesk",
        signin_reviewers=["ana@example.com"],
        app_url="http://127.0.0.1",
        SKILLDESK_CLIENT_SECRET="secret",
    )


def cookie_secret():
    return sign_in_secrets(open_desk())["auth"]["cookie_secret"]


def test_a_restart_with_other_reviewers_signs_nobody_out(setting):
    before = cookie_secret()
    setting(signin_reviewers=["bo@example.com"])
    assert cookie_secret() == before


def test_another_client_secret_signs_everyone_out(setting):
    before = cookie_secret()
    setting(SKILLDESK_CLIENT_SECRET="another")
    assert cookie_secret() != before
