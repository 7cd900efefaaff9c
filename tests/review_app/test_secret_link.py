"""Without sign-in, only a browser that has opened the printed link gets in."""

import os
import pty
import subprocess

import httpx
import pytest

from tests.desk_page import DeskPage
from tests.programs import SKILLDESK, app_running
from tests.support import eventually, free_port, is_listening

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "a" * 22 + "==",
}


def websocket_status(client, **headers):
    with client.stream("GET", "/_stcore/stream", headers=UPGRADE | headers) as reply:
        return reply.status_code


@pytest.mark.slow
def test_every_route_is_shut_until_the_link_is_opened(shared_app):
    with httpx.Client(base_url=shared_app.url, follow_redirects=True) as client:
        for address in ("/", "/register", "/media/export.zip", "/_stcore/host-config", "/?token=", "/?token=é"):
            reply = client.get(address)
            assert (reply.status_code, "skilldesk up" in reply.text) == (403, True), address
        assert websocket_status(client) == 403
        assert client.get(shared_app.link).status_code == 200
        assert websocket_status(client, Origin=shared_app.url) == 101
        assert websocket_status(client, Origin="http://127.0.0.1:1") == 403
        cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
        assert websocket_status(client, Host="rebound.example", Cookie=cookie) == 403


def test_a_browser_stays_in_after_a_restart_and_beside_another_desk(open_app, context, source, tmp_path):
    first = open_app()
    other_desk = {"SKILLDESK_HOME": str(tmp_path / "other")}
    with app_running(source, env=other_desk) as app:
        tab = DeskPage(context, f"{app.url}/queue")
        tab.page.get_by_text("Open the link that skilldesk up printed").wait_for()
        tab.page.goto(app.link.replace("/?", "/queue?q=mastodon&"))
        tab.shows("best first")
        assert tab.page.url == f"{app.url}/queue?q=mastodon"
    assert (tmp_path / "other/cookie-secret").stat().st_mode & 0o777 == 0o600
    with app_running(source, env=other_desk) as app:
        DeskPage(context, f"{app.url}/register").shows("The register is empty")
    first.page.reload()
    first.views(first.order[0])


def read_until(terminal, text):
    printed = b""
    while text not in printed:
        printed += os.read(terminal, 1024)


@pytest.mark.slow
def test_at_a_terminal_up_opens_a_link_that_works_once(source, tmp_path):
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new; mv {opened}.new {opened}\n')
    browser.chmod(0o700)
    env = os.environ | {"BROWSER": str(browser), "DISPLAY": "none", "SKILLDESK_SERVER_PORT": str(free_port())}
    env.pop("SSH_CONNECTION", None)
    ours, terminal = pty.openpty()
    port = free_port()
    command = [SKILLDESK, "up", str(source), "--port", str(port)]
    with subprocess.Popen(command, env=env, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        try:
            read_until(ours, b"Review at")
            assert is_listening(port), "the link was printed too early"
            eventually(opened.exists)
            link = opened.read_text().strip()
            assert [httpx.get(link, follow_redirects=True, timeout=60).status_code for _ in range(2)] == [200, 403]
        finally:
            process.kill()
            os.close(ours)
