"""The link that `up` prints and opens, against the running app."""

import os
import pty
import subprocess

import httpx

from tests.programs import SKILLDESK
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


def read_until(terminal, text):
    printed = b""
    while text not in printed:
        printed += os.read(terminal, 1024)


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
