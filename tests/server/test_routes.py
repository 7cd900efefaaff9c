"""The HTTP interface, in this process."""

import pytest
from fastapi.testclient import TestClient

from skilldesk.server.follower import RegisterFollower
from skilldesk.server.routes import http_app
from skilldesk.store.desk import open_desk
from tests.support import REQUESTS, eventually, skill, write

SLIDES = REQUESTS["slides"]
FILE_FOLDERS = ("/entries/slides/", "/skills/slides/")


def client_of(follower, token=""):
    return TestClient(http_app(follower, token), "http://127.0.0.1")


@pytest.fixture
def http(follower):
    return client_of(follower)


def test_a_prompt_gets_the_same_answer_by_every_route(cli, http):
    assert http.post("/route", json={"task": SLIDES}).json() == cli.json("route", SLIDES)
    assert http.post("/typeahead", json={"draft": "build a sli"}).json()["rows"][0]["name"] == "slides"
    assert "slides" in http.post("/hook", json={"prompt": SLIDES}).json()["hookSpecificOutput"]["additionalContext"]


def test_it_describes_itself(http):
    assert [entry["name"] for entry in http.get("/entries").json()] == ["odd", "slides"]
    assert http.get("/health").json()["entries"] == 2
    assert {"/route", "/typeahead", "/hook", "/entries", "/health"} <= http.get("/openapi.json").json()["paths"].keys()


def test_only_admitted_files_are_served(http):
    for folder in FILE_FOLDERS:
        assert http.get(f"{folder}SKILL.md").text == skill("slides")
        assert "sandbox" in http.get(f"{folder}page.html").headers["content-security-policy"]
        unadmitted = folder.replace("slides", "mastodon") + "SKILL.md"
        for path in (f"{folder}..%2f..%2f..%2fskilldesk.db", f"{folder}%00", unadmitted):
            assert http.get(path).status_code == 404


def test_a_request_that_it_cannot_take_is_refused(http):
    assert [http.request(method, "/entries").status_code for method in ("POST", "PUT", "DELETE")] == [405] * 3
    assert http.post("/route", json={"wrong": 1}).status_code == 422
    assert http.post("/route", content=b" " * 2**20 + b"{}").status_code == 413
    for headers in ({"Host": "rebound.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}):
        assert [http.post(path, json={}, headers=headers).status_code for path in ("/route", "/mcp")] == [403] * 2


def test_a_token_guards_every_route(follower):
    http = client_of(follower, "secret")
    for path in ("/health", "/register.json", "/mcp", "/openapi.json"):
        assert http.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_revocation_takes_effect_at_once(cli, http):
    assert [http.get(f"{folder}SKILL.md").status_code for folder in FILE_FOLDERS] == [200] * 2
    cli("revoke", "slides", "--yes")
    assert [http.get(f"{folder}SKILL.md").status_code for folder in FILE_FOLDERS] == [404] * 2
    assert http.post("/route", json={"task": SLIDES}).json()["picks"] == []


def test_a_request_can_be_held_to_a_collection(cli, admitted):
    cli("collection", "add", "office", "slides", "--yes")
    http = client_of(RegisterFollower(open_desk()))
    rows = http.post("/typeahead", json={"draft": "post a slide deck", "collections": ["Office"]}).json()["rows"]
    assert [row["name"] for row in rows] == ["slides"]
    event = {"prompt": REQUESTS["mastodon"]}
    assert http.post("/hook?collection=office", json=event).json() == {}
    assert http.post("/hook?collection=ofice", json=event).status_code == 422


def test_a_slow_decider_leaves_the_hook_the_local_result(model, admitted, claude, setting, monkeypatch):
    # Claude outlasts the test, so only the server's own deadline can end the wait.
    claude.delay = 3600
    setting(router_decider="claude", router_decider_seconds=3600)
    monkeypatch.setattr("skilldesk.server.prompts.DECIDER_SECONDS", 0.2)
    reply = client_of(RegisterFollower(open_desk())).post("/hook", json={"prompt": SLIDES})
    assert "decided by local" in reply.text
    eventually(lambda: claude.requests)


def test_a_slug_outranks_a_name(cli, tmp_path):
    write(tmp_path, {"r.csv": "name,description\nSearch,First.\nsearch,Second."})
    cli("import", "r.csv", "--yes")
    http = client_of(RegisterFollower(open_desk()))
    approved = http.get("/skills/search/SKILL.md").text
    assert "First." in approved
    assert http.get("/entries/search/SKILL.md").text == approved
