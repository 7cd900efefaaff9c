"""Who the server lets in, and what it knows of them."""

import base64

import pytest
from prometheus_client.parser import text_string_to_metric_families

from skilldesk.export.key import signing_secret
from skilldesk.export.visits import COOKIE_SECONDS, LINK_SECONDS, SIGNED_IN, pass_for, signed_in_subject
from skilldesk.server import doorkeeper
from tests.server.test_routes import client_of

ANA = "ana@example.com"
AS_A_BROWSER = {"Accept": "text/html"}
CLOSED = ("/", "/changelog.html", "/feed.xml", "/register.json", "/metrics", "/mcp", "/openapi.json", "/client/x")


@pytest.fixture
def http(follower, monkeypatch):
    monkeypatch.setattr(doorkeeper, "_BELIEVED_SECONDS", 0)
    return client_of(follower, "shared")


@pytest.fixture
def token(cli, follower):
    return cli.json("people", "add", "Ana@Example.com")["token"]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def check_in(http, token, serial=1, **others):
    body = {"folder": "a" * 32, "machine": "b" * 32, "serial": serial, "label": "x1", "sequence": 1, "held": {}}
    return http.post("/check-in", json=body | others, headers=bearer(token))


def test_nothing_is_open_but_health_which_tells_only_that(http, token):
    for path in CLOSED:
        for headers in ({}, AS_A_BROWSER):
            refused = http.get(path, headers=headers)
            assert refused.status_code == 401 and "slides" not in refused.text and "team-skills" not in refused.text
    assert http.get("/health").json() == {"status": "ok"}
    assert http.get("/health", headers=bearer(token)).json()["entries"] == 2


def test_a_server_on_loopback_closes_once_somebody_has_a_token(cli, follower, monkeypatch):
    monkeypatch.setattr(doorkeeper, "_BELIEVED_SECONDS", 0)
    http = client_of(follower)
    assert http.get("/entries").status_code == 200
    token = cli.json("people", "add", ANA)["token"]
    assert http.get("/entries").status_code == 401
    assert http.get("/entries", headers=bearer(token) | {"Host": "skills.example.com"}).status_code == 200


def test_removing_a_person_cuts_off_only_them_and_no_token_is_stored(cli, http, token, home):
    others = [cli.json("people", "add", "bo@example.com")["token"], "shared"]
    assert http.get("/entries", headers=bearer(token)).status_code == 200
    cli("people", "remove", ANA, "--yes")
    assert [http.get("/entries", headers=bearer(one)).status_code for one in (token, *others)] == [401, 200, 200]
    assert check_in(http, token).status_code == 401
    again = cli.json("people", "add", ANA)["token"]
    assert [http.get("/entries", headers=bearer(one)).status_code for one in (token, again)] == [401, 200]
    assert not any(token.encode() in file.read_bytes() for file in home.glob("skilldesk.db*"))


def test_a_lost_token_is_ended_by_one_that_replaces_it(cli, http, token):
    new = cli.json("people", "add", ANA, "--replace", "--yes")["token"]
    assert [http.get("/entries", headers=bearer(one)).status_code for one in (token, new)] == [401, 200]


def test_a_mistyped_address_replaces_nothing_and_says_so(cli, token):
    assert f"Did you mean {ANA}? Nothing was ended" in cli.fails(
        "people", "add", "anna@example.com", "--replace", "--yes"
    )
    assert [row["address"] for row in cli.json("people")] == [ANA]


def test_the_fleet_names_a_laptop_whose_token_was_replaced_until_it_has_the_new_one(cli, http, token):
    check_in(http, token)
    new = cli.json("people", "add", ANA, "--replace", "--yes")["token"]
    assert "Not emptied since their tokens were ended: x1" in cli("fleet").out
    check_in(http, new, 2)
    assert "Not emptied" not in cli("fleet").out


def test_a_lost_laptops_browser_stays_shut_out(cli, http, token, follower):
    def follow_the_apps_link():
        with follower.desk.db.read() as session:
            subject = signed_in_subject(session, ANA)
        http.get("/sign-in", params={"visit": pass_for(subject, signing_secret(follower.desk.db), LINK_SECONDS)})
        assert http.get("/").status_code == 200

    follower.desk.settings.signin.viewers = ["example.com"]
    follow_the_apps_link()
    cli("people", "add", ANA, "--replace", "--yes")
    assert http.get("/").status_code == 401
    follow_the_apps_link()
    cli("people", "remove", ANA, "--yes")
    cli("people", "add", ANA)
    assert http.get("/").status_code == 401


def test_bad_addresses_and_strangers_are_refused(cli, token, setting):
    setting(signin_viewers=["example.com"])
    assert "not an email address" in cli.fails("people", "add", "ana")
    assert f"Did you mean {ANA}?" in cli.fails("people", "remove", "anna@example.com", "--yes")
    assert [(row["address"], row["tokens"]) for row in cli.json("people")] == [(ANA, 1)]


def test_a_browser_is_let_in_by_a_token_and_can_only_read_until_its_owner_is_removed(cli, http, token):
    assert "not known" in http.post("/sign-in", data={"token": "wrong"}).text
    opened = http.post("/sign-in", data={"token": token, "next": "https://elsewhere.example"}, follow_redirects=False)
    assert opened.headers["location"] == "/" and token not in opened.headers["set-cookie"]
    assert [http.get(path).status_code for path in CLOSED[:3]] == [200] * 3
    assert http.post("/route", json={"task": "hello"}).status_code == 401
    cli("people", "remove", ANA, "--yes")
    assert http.get("/").status_code == 401


def test_a_feed_reader_can_give_its_token_as_a_password(http, token):
    login = base64.b64encode(f"ana:{token}".encode()).decode()
    assert http.get("/feed.xml", headers={"Authorization": f"Basic {login}"}).status_code == 200


def test_the_apps_link_lets_in_only_someone_who_may_still_sign_in(cli, http, follower):
    def opens(address, secret, seconds=LINK_SECONDS):
        http.cookies.clear()
        visit = pass_for(SIGNED_IN + address, secret, seconds)
        return http.get("/sign-in", params={"visit": visit}).status_code == 200

    follower.desk.settings.signin.viewers = ["example.com"]
    secret = signing_secret(follower.desk.db)
    assert opens(ANA, secret) and not opens(ANA, secret, COOKIE_SECONDS)
    assert not opens(ANA, "another secret") and not opens("ana@elsewhere.example", secret)
    cli("people", "add", ANA)
    cli("people", "remove", ANA, "--yes")
    assert not opens(ANA, secret)


def test_the_catalogue_has_no_line_that_a_token_would_stop(follower, http, token):
    page = http.get("/", headers=bearer(token)).text
    assert "slides" in page
    assert "npx skills" not in page and "claude plugin" not in page


def test_check_ins_and_suggestions_carry_the_verified_name(cli, http, token, setting, follower):
    check_in(http, "shared")
    assert "Still on the shared token: x1" in cli("fleet").out
    check_in(http, token, 2)
    assert [(row["owner"], row["has_shared_token"]) for row in cli.json("fleet")] == [(ANA, False)]
    for other in ("shared", cli.json("people", "add", "bo@example.com")["token"]):
        assert check_in(http, other, 3).status_code == 403
    proposal = {"source": "acme/kit", "reason": "Good", "by": "the boss"}
    sent = [http.post("/suggestions", json=proposal, headers=bearer(one)).json() for one in (token, "shared")]
    assert [(row["by"], row["is_verified"]) for row in sent] == [(ANA, True), ("the boss", False)]


def test_metrics_count_the_backlog_and_laptops_that_hold_what_was_revoked(cli, http, token):
    def metrics():
        families = text_string_to_metric_families(http.get("/metrics", headers=bearer(token)).text)
        return {family.name.removeprefix("skilldesk_"): family.samples[0].value for family in families}

    held = {row["name"]: row["digest"][:16] for row in cli.json("list")}
    for folder in "ac":
        check_in(http, token, held=held, folder=folder * 32)
    assert (metrics()["laptops_holding_revoked"], metrics()["last_run_age_seconds"]) == (0, float("inf"))
    cli("revoke", "odd", "slides", "--yes")
    cli("run", code=None)
    found = metrics()
    assert (found["laptops"], found["laptops_holding_revoked"], found["spend_today_usd"]) == (1, 1, 0)
    assert found["backlog_candidates"] == len(cli.candidates("waiting")) > 0
    assert found["last_run_age_seconds"] < float("inf")
