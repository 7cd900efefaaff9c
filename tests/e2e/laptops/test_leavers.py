"""Laptops with tokens of their own: moving to one, leaving the team, and staying one row in the fleet."""

import json
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from skilldesk.home import Home
from skilldesk.laptop.hook.load import reply_to
from skilldesk.laptop.sync.team_server import asks_for_a_token
from skilldesk.protocol.check_in import monday_of
from skilldesk.protocol.tokens import token_hash
from tests.fakes.loopback import Loopback, Reply
from tests.laptop.publisher import held, warning
from tests.programs import serving
from tests.support import GitRepository, eventually, write

ANA = "ana@example.com"
ZONE = "Pacific/Auckland"


class Team:
    def __init__(self, cli, setting, home, server):
        self.cli = cli
        self.setting = setting
        self.home = home
        self.server = server

    def desk(self, *arguments):
        self.setting(home=self.home, daily_zone=ZONE)
        return self.cli.json(*arguments)

    def laptop(self, *arguments, token="", code=0):
        self.setting(home=self.home.with_name("laptop"), SKILLDESK_TOKEN=token)
        return self.cli(*arguments, code=code)

    def connect(self, token, url=""):
        agents = ("--agent", "claude-code", "--agent", "codex", "--agent", "gemini")
        return self.laptop("connect", url or self.server.url, *agents, "--no-timer", "--yes", token=token)

    def add(self):
        return self.desk("people", "add", ANA)["token"]

    def remove(self, token):
        self.desk("people", "remove", ANA, "--yes")
        asking = {"url": f"{self.server.url}/register.json", "headers": {"Authorization": f"Bearer {token}"}}
        eventually(lambda: httpx.get(**asking).status_code == 401)
        return httpx.get(**asking).content


@pytest.fixture
def team(cli, admitted, setting, home):
    setting(router_model="")
    with serving({"SKILLDESK_TOKEN": "shared", "SKILLDESK_DAILY_ZONE": ZONE}) as server:
        yield Team(cli, setting, home, server)


def test_a_laptop_moves_from_the_shared_token_to_its_own_and_never_back(team):
    team.connect("shared")
    (row,) = team.desk("fleet")
    assert (row["has_shared_token"], row["client_version"]) == (True, "0.1.0")
    assert row["agents"] == ["claude-code", "codex", "gemini"]
    token = team.add()
    assert "SKILLDESK_TOKEN" in team.laptop("resync", token=token[:-1], code=1).err
    team.laptop("resync", token=token)
    team.laptop("resync", token="shared")
    assert [(row["owner"], row["has_shared_token"]) for row in team.desk("fleet")] == [(ANA, False)]
    log = team.server.output()
    assert f"{ANA} POST /check-in 200" in log and token not in log and "shared " not in log
    team.remove(token)
    assert team.desk("fleet")[0]["has_ended_token"]
    assert "ended the access" in team.laptop("resync", token="shared", code=1).err
    assert team.desk("fleet") == []


def test_a_laptop_can_tell_a_server_that_needs_a_token_from_a_site_that_must_get_none(team):
    with Loopback(lambda request: Reply(200, b"")) as site:
        assert [asks_for_a_token(url) for url in (team.server.url, site.url)] == [True, False]


def test_a_leavers_laptop_leaves_what_a_repository_has_committed(team, tmp_path, monkeypatch):
    token = team.add()
    team.connect(token)
    project = GitRepository(tmp_path / "project")
    monkeypatch.chdir(project.folder)
    team.laptop("sync", team.server.url, "--pin")
    pinned = held(".claude/skills")
    team.remove(token)
    assert "are left" in team.laptop("resync", "--timer", code=1).err
    assert held(tmp_path / "user/.claude/skills") == []
    assert "slides" in pinned and held(".claude/skills") == pinned
    assert team.desk("fleet") == []
    still_held = [row["entry"] for row in team.desk("audit", "--person", ANA)["holdings"] if not row["until"]]
    assert still_held == pinned


def test_a_leavers_laptop_empties_itself_says_why_and_can_come_back(team, tmp_path):
    token = team.add()
    team.connect(token)
    team.laptop("sync", team.server.url, "--to", "spare")
    write(tmp_path, {"user/.claude/skills/mine/SKILL.md": "Mine", "user/.claude/skills/slides/.env": "KEY=mine"})
    team.remove(token)
    assert f"ended the access of {ANA}" in team.laptop("resync", "--timer", code=1).err
    assert held(tmp_path / "user/.claude/skills") == ["mine"]
    assert held(tmp_path / "user/.agents/skills") == held("spare") == []
    said = warning()
    assert "ended the access" in said and "Your own files in slides are in" in said
    assert team.desk("fleet") == []
    assert {bool(row["until"]) for row in team.desk("audit", "--person", ANA)["holdings"]} == {True}
    team.connect(team.add())
    assert "slides" in held(tmp_path / "user/.claude/skills")
    assert warning() == ""


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_leavers_open_conversation_is_refused_the_teams_skills_until_they_are_back(team, tmp_path, host):
    def reply(**event):
        home = Home(tmp_path / "laptop")
        return reply_to(home, json.loads(home.laptop.read_text()), {"session_id": "open"} | event)

    loading = {"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": "slides"}}
    token = team.add()
    team.connect(token)
    reply(hook_event_name="SessionStart", source="startup")
    team.remove(token)
    assert "With a new token" in team.laptop("resync", code=1).err
    assert "your access to the team's skills has ended" in reply(**loading)["systemMessage"]
    assert reply(**loading | {"tool_input": {"skill": "mine"}}) == {}
    reply(hook_event_name="SessionStart", source="startup", session_id="later")
    for name in ("slides", "team-skills:slides"):
        assert reply(**loading | {"tool_input": {"skill": name}, "session_id": "later"}) == {}
    url = team.server.url.replace("127.0.0.1", host)
    team.setting(SKILLDESK_TOKEN_URL=url)
    team.connect(team.add(), url)
    assert reply(**loading) == {}
    assert warning() == ""


def test_a_bare_refusal_or_a_notice_that_is_not_for_this_token_removes_nothing(team, tmp_path):
    def relay(request):
        if refusal:
            return Reply(401, refusal, {"WWW-Authenticate": "Bearer"})
        return Reply(200, httpx.get(team.server.url + request.path, headers={"Authorization": "Bearer shared"}).content)

    old = team.add()
    notice = team.remove(old)
    current = team.add()
    refusal = b""
    with Loopback(relay) as proxy:
        team.setting(SKILLDESK_TOKEN_URL=proxy.url)
        team.connect(current, proxy.url)
        forged = notice.replace(json.loads(notice)["token_sha256"].encode(), token_hash(current).encode())
        for refusal in (b"Unauthorized", notice, forged):  # noqa: B007
            assert "not arriving" in team.laptop("resync", code=1).err
            assert "slides" in held(tmp_path / "user/.claude/skills")


def test_a_laptop_stays_one_row_through_a_disconnection_and_a_new_address(team, tmp_path):
    token = team.add()
    team.connect(token)
    (first,) = team.desk("fleet")
    team.laptop("disconnect", "--yes")
    assert team.desk("fleet") == []
    team.desk("revoke", "mastodon", "--yes")
    team.connect(token)
    pick = {"id": "1", "at": time.time(), "outcome": "run", "confidence": 1, "request": "", "names": ["slides"]}
    write(tmp_path / "laptop", {"picks.jsonl": json.dumps(pick) + "\n"})
    team.laptop("resync")
    moved = team.server.url.replace("127.0.0.1", "localhost")
    team.setting(SKILLDESK_TOKEN_URL=moved)
    team.connect(token, moved)
    assert [row["id"] for row in team.desk("fleet")] == [first["id"]]
    assert [row["holds"] for row in team.desk("fleet", "mastodon")["laptops"]] == ["gone"]
    spread = team.desk("fleet", "slides")
    assert (spread["picks"], [row["picks"] for row in spread["laptops"]]) == (1, [1])
    assert team.desk("fleet", "--forget", first["label"]) == []


def test_a_laptops_weeks_begin_in_the_teams_time_zone(team, tmp_path):
    team.connect(team.add())
    monday = monday_of(datetime.now(ZoneInfo(ZONE)).date()) - timedelta(weeks=1)
    early = datetime(monday.year, monday.month, monday.day, 1, tzinfo=ZoneInfo(ZONE))
    assert early.astimezone(UTC).weekday() == 6
    pick = {"at": early.timestamp(), "outcome": "run", "confidence": 1, "request": "", "names": ["slides"]}
    for home in ("laptop", "home"):
        write(tmp_path / home, {"picks.jsonl": json.dumps(pick | {"id": home}) + "\n"})
    team.laptop("resync")
    assert [row["by_week"][-3:] for row in team.desk("insights")["picks"]] == [[0, 2, 0]]
