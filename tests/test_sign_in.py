"""Sign-in against a real OpenID Connect provider on loopback."""

import re

import httpx
from playwright.sync_api import expect

from tests.conftest import tool
from tests.desk_page import DeskPage
from tests.programs import app_running, running
from tests.support import free_port

ACCOUNTS = {
    "reviewer": {"email": "reviewer@example.com", "email_verified": True},
    "viewer": {"email": "viewer@example.com", "email_verified": True},
    "stranger": {"email": "reviewer@example.com.example.org", "email_verified": True},
    "unverified": {"email": "reviewer@example.com", "email_verified": False},
}


def test_only_listed_verified_people_get_in_and_only_reviewers_decide(cli, context, source, setting):
    provider_port, port = free_port(), free_port()
    provider = f"http://127.0.0.1:{provider_port}"
    setting(
        signin_metadata_url=f"{provider}/.well-known/openid-configuration",
        signin_client_id="skilldesk",
        signin_reviewers=["reviewer@example.com"],
        signin_viewers=["example.com"],
        app_url=f"http://127.0.0.1:{port}",
        SKILLDESK_CLIENT_SECRET="secret",
    )
    # The provider's page names a style sheet on another site.
    context.route(re.compile(r"^https://.*\.css$"), lambda route: route.abort())
    with (
        running([tool("python/bin/oidc-provider-mock"), "--port", provider_port], provider_port),
        app_running(source, port=port) as app,
    ):

        def sign_in(account):
            httpx.put(f"{provider}/users/{account}", json=ACCOUNTS[account]).raise_for_status()
            context.clear_cookies()
            tab = DeskPage(context, f"{app.url}/queue")
            tab.shows("Sign in to review")
            assert "slides" not in tab.page.content()
            tab.click("Sign in")
            tab.page.fill("input[name=sub]:not([type=hidden])", account)
            tab.button("Authorize").click()
            return tab

        sign_in("stranger").shows("is in neither signin.reviewers nor signin.viewers")
        sign_in("unverified").shows("is not a verified address")
        viewer = sign_in("viewer")
        viewer.shows("viewer@example.com, a viewer")
        expect(viewer.button("Admit")).to_be_disabled()
        reviewer = sign_in("reviewer")
        reviewer.click("Admit")
        reviewer.confirm("Admitted")
    assert [row["who"] for row in cli.json("log")] == ["reviewer@example.com"]
