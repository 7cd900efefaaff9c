"""What leaves the machine is what the security page lists."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import httpx
import pytest

from tests.programs import SKILLDESK, app_running
from tests.support import REQUESTS, ROOT, eventually, files_in, skills

# Loopback never goes through a proxy, so the stand-ins are given a name.
STAND_IN = "stand-in.test"


class Relay(StreamRequestHandler):
    """Records each request's host. Only plain HTTP to STAND_IN is passed on, to loopback."""

    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        self.server.hosts.append(url.hostname)
        if url.hostname != STAND_IN or method == "CONNECT":
            return self.wfile.write(b"HTTP/1.0 502 Refused\r\n\r\n")
        with socket.create_connection(("127.0.0.1", url.port)) as upstream:

            def send():
                with suppress(OSError, ValueError):
                    while data := self.rfile.read1():
                        upstream.sendall(data)

            upstream.sendall(f"{method} {url.path}?{url.query} HTTP/1.0\r\n".encode())
            threading.Thread(target=send, daemon=True).start()
            self.wfile.write(upstream.makefile("rb").read())
            return self.connection.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def hosts(monkeypatch):
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.hosts, proxy.daemon_threads = [], True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            address = "" if name == "no_proxy" else f"http://127.0.0.1:{proxy.server_address[1]}"
            monkeypatch.setenv(name, address)
            monkeypatch.setenv(name.upper(), address)
        yield proxy.hosts
        proxy.shutdown()


def unlisted(hosts):
    section = (ROOT / "docs/security.md").read_text().partition("## What leaves the machine")[2].partition("\n## ")[0]
    listed = {host for cell in re.findall(r"(?m)^\|([^|]+)", section) for host in re.findall("`(.+?)`", cell)}
    return set(hosts) - listed - {STAND_IN}


def test_the_proxy_notices_a_host_that_is_not_listed(hosts):
    with pytest.raises(httpx.ProxyError):
        httpx.get("https://unlisted.invalid")
    assert unlisted([*hosts, "api.github.com"]) == {"unlisted.invalid"}


@pytest.mark.slow
def test_the_main_job_reaches_only_listed_hosts(model, github, token, claude, hosts, tmp_path, monkeypatch):
    # The product must switch it off by itself.
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    for name in ("SKILLDESK_GITHUB_URL", "SKILLDESK_GITHUB_API_URL", "SKILLDESK_JUDGE_API_URL"):
        monkeypatch.setenv(name, os.environ[name].replace("127.0.0.1", STAND_IN))
    github.add("example/skills", skills("slides"), topics=["agent-skills"])
    with app_running() as app, httpx.Client(trust_env=False, timeout=60) as direct:
        eventually(lambda: "Run done" in app.output(), 180)
        for command in (["admit", "1", "--yes"], ["sync", app.server_url, "--to", "laptop"]):
            subprocess.run([SKILLDESK, *command], check=True, capture_output=True)
        assert direct.get(app.link, follow_redirects=True).status_code == 200
        assert direct.post(f"{app.server_url}/route", json={"task": REQUESTS["slides"]}).json()["picks"] == ["slides"]
    assert (tmp_path / "laptop/slides/SKILL.md").exists()
    assert len(hosts) >= len(github.requests) + len(claude.requests) > 0, "some traffic went round the proxy"
    assert unlisted(hosts) == set()
    assert [path for path in files_in(tmp_path / "user") if "onnx" in path.lower()] == []


def test_without_the_runtime_it_routes_by_keywords_and_says_so(cli, admitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    ran = cli("route", REQUESTS["slides"])
    assert "onnxruntime is not installed" in ran.err
    assert ran.out.startswith("run slides") and "keywords alone" in ran.out
    assert "onnxruntime is not installed" in cli("doctor").out
