"""A hosted desk behind the real nginx, with the settings that are shipped, and a real OpenID Connect provider."""

import re
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.conftest import needs, tool
from tests.desk_page import DeskPage
from tests.fakes.office import make_certificates
from tests.laptop.publisher import held
from tests.programs import app_running, running
from tests.support import ROOT, eventually, free_port, write

# nginx's workers would otherwise be nobody, who cannot use this folder.
AROUND = """daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}
http {{ client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder}; uwsgi_temp_path {folder};
scgi_temp_path {folder}; access_log off; include {folder}/site.conf; }}"""


@pytest.fixture
def hosted(browser, queued, setting, tmp_path):
    nginx = needs(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
    provider_port, app_port, outer_app, outer_server = (free_port() for _ in range(4))
    provider = f"http://127.0.0.1:{provider_port}"
    site = SimpleNamespace(app=f"https://localhost:{outer_app}", server=f"https://localhost:{outer_server}")
    site.authority, _ = make_certificates(tmp_path, "localhost")
    setting(
        signin_metadata_url=f"{provider}/.well-known/openid-configuration",
        signin_client_id="skilldesk",
        signin_reviewers=["ana@example.com", "bo@example.com"],
        signin_viewers=["example.com"],
        approval_second="always",
        app_url=site.app,
        server_url=site.server,
        SKILLDESK_CLIENT_SECRET="secret",
    )

    def window():
        context = stack.enter_context(browser.new_context(ignore_https_errors=True))
        context.set_default_timeout(90_000)
        # The provider's page names a style sheet on another site.
        context.route(re.compile(r"^https://(?!localhost:)"), lambda route: route.abort())
        return context

    def sign_in(name, path):
        httpx.put(f"{provider}/users/{name}", json={"email": f"{name}@example.com", "email_verified": True})
        tab = DeskPage(window(), site.app + path)
        tab.click("Sign in")
        tab.page.fill("input[name=sub]:not([type=hidden])", name)
        tab.button("Authorize").click()
        tab.shows(f"Signed in as {name}")
        return tab

    with ExitStack() as stack:
        stack.enter_context(running([tool("python/bin/oidc-provider-mock"), "--port", provider_port], provider_port))
        site.desk = stack.enter_context(app_running(queued, port=app_port))
        text = (ROOT / "deploy/nginx.conf").read_text()
        for port in (outer_app, outer_server):
            text = text.replace("listen 443", f"listen 127.0.0.1:{port}", 1)
        text = text.replace(":8501", f":{app_port}").replace("http://127.0.0.1:8765", site.desk.server_url)
        text = re.sub(r"/etc/skilldesk/\w+\.pem", f"{tmp_path}/host.pem", text).replace("/var/log/nginx", str(tmp_path))
        write(tmp_path, {"site.conf": text, "nginx.conf": AROUND.format(folder=tmp_path)})
        stack.enter_context(running([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"], outer_server))
        site.window = window
        site.sign_in = sign_in
        yield site


def test_two_approve_a_third_gets_a_token_and_syncs_and_is_then_removed(cli, hosted, home, setting, tmp_path):
    ana = hosted.sign_in("ana", "/?candidate=4")
    ana.click("Admit")
    ana.confirm("waits for a second approver")
    ana.page.goto(f"{hosted.app}/approvals")
    expect(ana.button("Approve")).to_be_disabled()
    assert cli.names() == []
    bo = hosted.sign_in("bo", "/approvals")
    bo.click("Decline")
    bo.confirm("Declined the proposal")
    assert cli.json("audit", "--waiting") == []
    ana.page.goto(f"{hosted.app}/?candidate=4")
    ana.click("Admit")
    ana.confirm("waits for a second approver")
    bo.page.reload()
    bo.click("Approve")
    bo.confirm("Admitted")
    (name,) = cli.names()
    approval = cli.json("audit", name)["decisions"][-1]
    assert [approval[key] for key in ("person", "known_by", "proposed_by")] == [
        "bo@example.com",
        "signed in",
        "ana@example.com",
    ]

    cy = hosted.sign_in("cy", "/people")
    shown = cy.page.locator("code", has_text=re.compile("^skilldesk_"))
    cy.click("Make me a token")
    lost = shown.inner_text()
    cy.page.get_by_text("End my other tokens").click()
    expect(shown).to_have_count(0)
    cy.click("Make me a token")
    token = shown.inner_text()
    assert token != lost and [row["tokens"] for row in cli.json("people")] == [1]
    assert "Everyone" not in cy.page.inner_text("#stMain")
    cy.page.goto(cy.page.get_by_role("link", name="Open the catalogue").get_attribute("href"))
    expect(cy.page.locator("article h3")).to_have_text([name])
    stranger = hosted.window().new_page()
    stranger.goto(f"{hosted.server}/changelog.html")
    stranger.fill("#token", token)
    stranger.keyboard.press("Enter")
    expect(stranger.locator("table")).to_contain_text(name)

    laptop = {"home": tmp_path / "laptop", "SSL_CERT_FILE": hosted.authority}
    setting(**laptop, SKILLDESK_TOKEN=token)
    cli("sync", hosted.server, "--to", "skills")
    assert held("skills") == [name]
    bo.page.goto(f"{hosted.app}/audit?entry={name}")
    bo.shows("cy@example.com")
    with bo.page.expect_download() as download:
        bo.click("Download CSV")
    assert "cy@example.com" in download.value.path().read_text()

    bo.page.goto(f"{hosted.app}/people?address=cy@example.com")
    bo.click("Remove the marked person")
    bo.click("Yes, remove")
    bo.shows("removed by bo@example.com")
    eventually(lambda: stranger.reload().status == 401)
    assert "ended the access" in cli.fails("sync", "--to", "skills")
    assert held("skills") == []
    cy.page.goto(f"{hosted.app}/people")
    cy.shows("has been removed")
    logs = hosted.desk.output() + (tmp_path / "skilldesk.log").read_text()
    assert "cy@example.com GET /register.json 200" in logs
    assert token not in logs and "visit=" not in logs and "Traceback" not in logs
