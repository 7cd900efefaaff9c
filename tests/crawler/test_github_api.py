"""Faults and limits of GitHub's APIs, on the stand-in."""

import time
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from skilldesk.crawler.hosts.git_host import HostStopped, RateLimited
from skilldesk.crawler.hosts.github_api import GitHubApi, ServerTrouble
from skilldesk.store.desk import open_desk
from tests.fakes.github import SECONDARY_LIMIT
from tests.fakes.loopback import Reply
from tests.programs import NOWHERE

ANSWERED = {
    "/search/": lambda api, repo: api.search_repositories("o/r", 1)["total_count"] == 1,
    "/graphql": lambda api, repo: api.heads([repo.node_id])[0].head == repo.git.head,
    "/trees/": lambda api, repo: "skills/a/SKILL.md" in api.listing(repo.name, repo.git.head),
}


@pytest.fixture
def repo(github, token, holding):
    return github.add("o/r", git=holding("a"))


@pytest.fixture
def api(github, token):
    api = GitHubApi(open_desk())
    api.settings.timeout_seconds = 60
    return api


@pytest.mark.parametrize(
    "fault",
    [Reply(403, SECONDARY_LIMIT, {"retry-after": 1}), Reply(429, {}, {"retry-after": 0}), Reply(502, b"<html>")],
    ids=["secondary limit", "429", "502"],
)
@pytest.mark.parametrize("path", ANSWERED)
def test_a_passing_fault_is_waited_out(github, api, repo, monkeypatch, fault, path):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    github.fail(path, fault, times=1)
    assert ANSWERED[path](api, repo)
    assert github.count(path) == 2


@pytest.mark.parametrize("path", ["/graphql", "/search/"])
def test_a_reply_that_trickles_in_meets_the_time_out(github, api, repo, path):
    api.settings.timeout_seconds = 1
    github.fail(path, lambda reply: replace(reply, trickle=0.5), times=1)
    assert ANSWERED[path](api, repo)
    assert github.count(path) == 2


def test_a_slow_graphql_batch_is_halved(github, api, repo):
    api.settings.timeout_seconds = 1
    other = github.add("o/other", git=repo.git)
    github.fail("/graphql", lambda reply: time.sleep(1.5) or reply, times=1)
    assert [shown.name for shown in api.heads([repo.node_id, other.node_id])] == ["o/r", "o/other"]
    assert [len(request.json["variables"]["ids"]) for request in github.requests] == [2, 1, 1]


def test_a_rate_limit_gives_its_end_in_the_teams_zone(github, setting):
    setting(daily_zone="Asia/Tokyo")
    end = int(time.time()) + 1800
    github.fail("/repos/", Reply(403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": end}))
    with pytest.raises(RateLimited, match=f"until {datetime.fromtimestamp(end, ZoneInfo('Asia/Tokyo')):%H:%M} JST"):
        GitHubApi(open_desk()).repository("o/r")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"GITHUB_TOKEN": "wrong"}, "refused GITHUB_TOKEN"), ({"github_api_url": NOWHERE}, "Cannot reach GitHub")],
)
def test_a_fault_that_no_request_can_escape_stops_the_host(github, setting, variables, cause):
    setting(**variables)
    with pytest.raises(HostStopped, match=cause):
        GitHubApi(open_desk()).repository("o/r")


def test_graphql_is_given_up_once_it_fails_on_three_in_a_row(github, api):
    github.fail("/graphql", Reply(502))
    with pytest.raises(ServerTrouble):
        api.heads(["R_1", "R_2", "R_3"])
