"""Sign-in against a real OpenID Connect provider on loopback."""

import re
import time

import httpx
import pytest
from playwright.sync_api import expect

from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import Person
from skilldesk.review_app.auth import logins
from skilldesk.review_app.auth.logins import Login
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.desk import open_desk
from tests.conftest import tool
from tests.desk_page import DeskPage
from tests.fakes.loopback import Loopback, Reply
from tests.programs import app_running, running
from tests.support import free_port

REVIEWER = "reviewer@example.com"
ACCOUNTS = {
    "viewer": {"email": "viewer@example.com", "email_verified": True},
    "stranger": {"email": f"{REVIEWER}.example.org", "email_verified": True},
    "entra": {"email": REVIEWER, "xms_edov": True},
    "okta": {"email": REVIEWER},
}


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
        assert logins.is_verified(desk.db, signed := login(**claims), provider.url, "token") is verified
        provider.answer = lambda request: Reply(401)
        if verified:
            assert logins.is_verified(desk.db, signed, provider.url, "expired")
        with pytest.raises(SkilldeskError, match="did not say"):
            logins.is_verified(desk.db, login(nonce="another"), provider.url, "expired")


def test_a_sign_in_lasts_a_week(desk):
    assert [logins.is_current(desk.db, login(iat=time.time() - days * 86400)) for days in (6, 8)] == [True, False]


def test_only_listed_verified_people_get_in_and_only_reviewers_decide(cli, context, source, setting):
    provider_port, port = free_port(), free_port()
    provider, url = f"http://127.0.0.1:{provider_port}", f"http://127.0.0.1:{port}"
    setting(
        signin_metadata_url=f"{provider}/.well-known/openid-configuration",
        signin_client_id="skilldesk",
        signin_reviewers=[REVIEWER],
        signin_viewers=["example.com"],
        app_url=url,
        SKILLDESK_CLIENT_SECRET="secret",
    )
    # The provider's page names a style sheet on another site.
    context.route(re.compile(r"^https://.*\.css$"), lambda route: route.abort())

    def sign_in(account):
        httpx.put(f"{provider}/users/{account}", json=ACCOUNTS[account]).raise_for_status()
        tab.click("Sign in")
        tab.page.fill("input[name=sub]:not([type=hidden])", account)
        tab.button("Authorize").click()

    def start_again():
        context.clear_cookies()
        tab.page.reload()

    with app_running(source, port=port):
        tab = DeskPage(context, f"{url}/?candidate=4")
        tab.shows("Sign in to review")
        assert "slides" not in tab.page.content()
        tab.click("Sign in")
        tab.shows("did not answer")
        with running([tool("python/bin/oidc-provider-mock"), "--port", provider_port], provider_port):
            tab.click("Sign in")
            tab.button("Deny").click()
            tab.shows("access was denied")
            sign_in("stranger")
            tab.shows("is in neither signin.reviewers nor signin.viewers")
            start_again()
            sign_in("viewer")
            tab.shows("viewer@example.com, a viewer")
            tab.shows("skill 4", ".card")
            expect(tab.button("Admit")).to_be_disabled()
            start_again()
            # This ID token is silent, as Okta's is, so the userinfo address decides.
            sign_in("okta")
            tab.shows("is not a verified address")
            httpx.put(f"{provider}/users/okta", json={"email": REVIEWER, "email_verified": True}).raise_for_status()
            tab.page.reload()
            tab.shows("a reviewer")
            start_again()
            sign_in("entra")
            tab.shows("a reviewer")
            tab.page.close()

    with app_running(source, port=port):
        tab, other = DeskPage(context, url), DeskPage(context, url)
        tab.click("Admit")
        tab.confirm("Admitted")
        tab.click("Admit")
        expect(tab.button("Yes, admit")).to_be_visible()
        other.click("Sign out")
        other.shows("Sign in to review")
        tab.press("Enter")
        tab.shows("Sign in to review")
    assert [row["who"] for row in cli.json("log")] == [REVIEWER]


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
