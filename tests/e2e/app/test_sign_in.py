"""Sign-in against a real OpenID Connect provider on loopback."""

import re

import httpx

from tests.conftest import tool
from tests.desk_page import DeskPage
from tests.programs import app_running, running
from tests.support import free_port

REVIEWER = "reviewer@example.com"


def test_a_reviewer_decides_only_while_verified_by_the_provider(cli, context, source, setting):
    provider_port = free_port()
    port = free_port()
    provider = f"http://127.0.0.1:{provider_port}"
    url = f"http://127.0.0.1:{port}"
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

    with app_running(source, port=port):
        tab = DeskPage(context, f"{url}/?candidate=4")
        tab.shows("Sign in to review")
        assert "slides" not in tab.page.content()
        tab.click("Sign in")
        tab.page.get_by_text("did not answer").wait_for()
        with running([tool("python/bin/oidc-provider-mock"), "--port", provider_port], provider_port):
            tab.click("Sign in")
            tab.button("Deny").click()
            tab.page.get_by_text("access was denied").wait_for()

            # This ID token is silent, as Okta's is, so the userinfo address decides.
            httpx.put(f"{provider}/users/okta", json={"email": REVIEWER}).raise_for_status()
            tab.click("Sign in")
            tab.page.fill("input[name=sub]:not([type=hidden])", "okta")
            tab.button("Authorize").click()
            tab.shows("is not a verified address")
            httpx.put(f"{provider}/users/okta", json={"email": REVIEWER, "email_verified": True}).raise_for_status()
            tab.page.reload()
            tab.shows("a reviewer")
            tab.shows("skill 4", ".card")

        other = DeskPage(context, url)
        tab.click("Admit")
        tab.confirm("Admitted")
        tab.click("Admit")
        tab.await_dialog()
        other.click("Sign out")
        other.page.get_by_text("Sign in to review").wait_for()
        tab.press("Enter")
        tab.shows("Sign in to review")
    assert [row["who"] for row in cli.json("log")] == [REVIEWER]
