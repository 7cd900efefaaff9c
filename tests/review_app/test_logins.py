"""What a sign-in's claims amount to."""

import time

import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.review_app.auth import logins
from skilldesk.review_app.auth.logins import Login
from tests.fakes.loopback import Loopback, Reply

REVIEWER = "reviewer@example.com"


def login(**claims):
    return Login.of({"sub": "1", "email": REVIEWER, "iat": time.time()} | claims)


@pytest.mark.parametrize(
    ("claims", "userinfo", "verified"),
    [
        ({"email_verified": "true"}, {}, True),
        ({"email_verified": False, "xms_edov": True}, {"email_verified": True}, False),
        ({"xms_edov": "1"}, {}, True),
        ({"xms_edov": False}, {"email_verified": True}, False),
        ({}, {}, False),
        ({}, {"email_verified": True}, True),
        ({}, {"email_verified": True, "sub": "2"}, False),
        ({}, {"email_verified": True, "email": "other@example.com"}, False),
    ],
)
def test_an_address_is_verified_only_if_the_provider_says_so_of_it(desk, claims, userinfo, verified):
    def answer(request):
        return Reply(body={"userinfo_endpoint": f"{provider.url}/me", "sub": "1", "email": REVIEWER} | userinfo)

    with Loopback(answer) as provider:
        signed = login(**claims)
        assert logins.is_verified(desk.db, signed, provider.url, "token") is verified
        provider.answer = lambda request: Reply(401)
        if verified:
            assert logins.is_verified(desk.db, signed, provider.url, "expired")
        with pytest.raises(SkilldeskError, match="did not say"):
            logins.is_verified(desk.db, login(nonce="another"), provider.url, "expired")


def test_a_sign_in_lasts_a_week(desk):
    assert [logins.is_current(desk.db, login(iat=time.time() - days * 86400)) for days in (6, 8)] == [True, False]
