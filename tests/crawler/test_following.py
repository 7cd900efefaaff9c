"""Discovering and following repositories on the GitHub stand-in."""

import base64
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.fakes.github import SECONDARY_LIMIT, TOKEN
from tests.fakes.loopback import Loopback, Reply
from tests.support import GitRepository, files_in, skill, skills

TOPICS = ["agent-skills"]


@pytest.fixture(params=["with a token", "without"])
def either_way(request):
    if request.param == "with a token":
        request.getfixturevalue("token")


def sources(cli):
    return {row["source"]: row for row in cli.json("sources")}


def add_many(github, count, **traits):
    git, start = GitRepository(github.folder / "shared").commit(skills("a")), datetime.now(UTC) - timedelta(days=3)
    for number in range(count):
        github.add(f"o/r{number}", git=git, topics=TOPICS, **{"pushed": start + timedelta(seconds=number)} | traits)


def test_a_run_finds_by_topic_and_keyword_and_watches_the_defaults(cli, github, setting, either_way):
    setting(github_keywords=["agent skills"], github_watch=["vendor/skills"])
    github.add("vendor/skills", skills("slides"))
    github.add("a/tagged", skills("mastodon"), topics=TOPICS)
    github.add("b/worded", skills("pdf-forms"), description="My agent skills")
    github.add("c/old", skills("old"), topics=TOPICS, pushed=datetime(2024, 1, 1, tzinfo=UTC))
    assert cli.json("run")["new"] == 3
    assert {row["source"] for row in cli.candidates()} == {"vendor/skills", "a/tagged", "b/worded"}
    cli("sources", "remove", "vendor/skills")
    cli("run")
    assert sources(cli)["vendor/skills"]["standing"] == "removed"


@pytest.mark.parametrize("is_one_second", [False, True])
def test_a_window_over_the_result_cap_is_split_until_all_are_found(cli, github, token, setting, is_one_second):
    setting(github_new_per_run=0)
    github.limits["search"] = 1000
    add_many(github, 1150)
    for repo in github.repos.values() if is_one_second else []:
        repo.created, repo.pushed = repo.created - timedelta(repo.id), github.repos[101].pushed
    cli("run")
    assert len(sources(cli)) == 1150


def test_a_refusal_in_mid_search_is_partial_and_the_cursor_waits(cli, github, token, setting):
    setting(github_new_per_run=0)
    add_many(github, 250)
    github.fail("/search/", Reply(403, {"message": "Forbidden"}), times=1, after=1)
    assert (cli.json("run", code=1)["partial"], len(sources(cli))) == (True, 100)
    assert (cli.json("run")["status"], len(sources(cli))) == ("done", 250)


@pytest.mark.parametrize(("widest", "found"), [(timedelta(days=2), 1), (timedelta(0), 0)])
def test_a_search_that_runs_out_of_time_is_split_and_never_passed(cli, github, token, widest, found):
    github.add("a/r", skills("a"), topics=TOPICS)
    github.widest_search = widest
    assert cli.json("run", code=None)["new"] == found
    assert github.count("/search/") < 12
    github.widest_search = timedelta.max
    assert cli.json("run")["new"] == 1 - found


def test_throttled_downloads_stop_the_run_and_blame_no_repository(cli, github):
    for name in "abc":
        github.add(f"o/{name}", skills(name), topics=TOPICS)
    github.throttles_anonymous_git = True
    report = cli.json("run", code=None)
    assert report["partial"] and [failure["source"] for failure in report["failed"]] == ["GitHub"]
    assert "rate limit" in report["failed"][0]["reason"]
    assert (github.count(r"\.git/"), github.count("/repos")) == (1, github.count("/search/"))
    assert {row["result"] for row in cli.json("sources")} == {"new"}
    github.throttles_anonymous_git = False
    assert cli.json("run")["new"] == 3


def test_a_token_that_may_not_read_contents_is_a_failure_that_names_the_permission(cli, github, token):
    repo = github.add("o/r", skills("a"))
    cli("crawl", "o/r")
    repo.hides_contents = True
    (failure,) = cli.json("run", code=None)["failed"]
    assert "Contents permission" in failure["reason"] and sources(cli)["o/r"]["result"] == "failed"
    repo.hides_contents = False
    assert (cli.json("run")["unchanged"], sources(cli)["o/r"]["result"]) == (1, "ok")


def test_the_defaults_are_not_looked_for_on_another_server(cli, github, monkeypatch):
    monkeypatch.delenv("SKILLDESK_GITHUB_WATCH", raising=False)
    assert (cli.json("run")["failed"], github.count("/repos/")) == ([], 0)


def test_a_watched_repository_that_is_gone_is_listed_and_reported_once(cli, github, setting, either_way):
    setting(github_watch=["vendor/gone"])
    assert [len(cli.json("run", code=None)["failed"]) for _ in range(2)] == [1, 0]
    assert sources(cli)["vendor/gone"]["result"] == "gone"


@pytest.mark.parametrize("path", ["/graphql", "/search/"])
def test_a_reply_that_trickles_in_meets_the_time_out(cli, github, token, setting, path):
    setting(github_timeout_seconds=1, github_retry_seconds=0)
    github.add("o/r", skills("a"), topics=TOPICS)
    github.fail(path, lambda reply: replace(reply, trickle=0.5), times=1)
    assert (cli.json("run")["new"], github.count(path)) == (1, 2)


def test_new_repositories_are_carried_over_and_stars_set_no_order(cli, github, token, setting):
    setting(github_new_per_run=1)
    github.add("a/famous", skills("a"), topics=TOPICS, stars=90_000)
    github.add("b/unknown", skills("b"), topics=TOPICS)
    assert [cli.json("run")["new"] for _ in range(3)] == [1, 1, 0]
    assert [row["name"] for row in cli.candidates()] == ["b", "a"]
    assert not any("stars" in request.query for request in github.requests)


def test_code_search_finds_repositories_that_have_no_topic(cli, github, token, setting):
    setting(github_code_search_requests=4)
    github.add("a/untagged", skills("slides"))
    github.add("b/other", {"MYSKILL.md": "no"})
    cli("run")
    assert list(sources(cli)) == ["a/untagged"]


def test_a_want_joins_the_searches_until_it_is_met(cli, github, token):
    github.add("a/toot", skills("mastodon"), description="A skill to post on Mastodon")
    cli("want", "post to Mastodon")
    cli("run")
    assert "post to Mastodon" in cli.json("queue")[0]["why"]
    cli.admit("mastodon")
    assert [(want["met_by"], want["may_be_met_by"]) for want in cli.json("want")] == [("", "mastodon")]
    cli("want", 1, "--met-by", "mastodon")
    github.requests.clear()
    cli("run")
    assert cli.json("want")[0]["met_by"] == "mastodon"
    assert not any("mastodon" in request.query for request in github.requests)
    assert cli.json("want", "--remove", "post to mastodon") == []


def test_unchanged_repositories_cost_one_request_and_a_changed_one_six(cli, github, token, setting):
    repos = [github.add(f"o/r{number}", skills("a")) for number in range(3)]
    cli("crawl", *(repo.name for repo in repos))
    setting(github_search=False)
    for change, most in (({}, 1), ({"README.md": "new"}, 2), ({f"skills/a/{n}.md": str(n) for n in range(300)}, 7)):
        if change:
            repos[0].git.commit(change)
        github.requests.clear()
        assert cli.json("run")["changed"] == (len(change) > 1)
        assert github.count() <= most


def test_a_skill_past_a_limit_is_not_downloaded(cli, github, token, setting):
    setting(limits_skill_bytes=1000)
    repo = github.add("o/r", skills("a", "b") | {"skills/b/big": "x" * 2000, "elsewhere": "y"})
    assert cli.json("crawl", "o/r")["new"] == 1
    asked = b"".join(request.body for request in github.requests).decode()
    fetched = [item["path"] for item in repo.git.tree("HEAD") if item["sha"] in asked]
    assert fetched == ["LICENSE", "skills/a/SKILL.md"]


@pytest.mark.parametrize("name", ["o/renamed", "other/transferred"])
def test_a_renamed_repository_is_the_same_source(cli, github, either_way, name):
    repo = github.add("o/r", skills("a"))
    cli("crawl", "o/r")
    github.rename(repo, name)
    repo.git.commit({"skills/a/notes.md": "n"})
    assert (cli.json("run")["changed"], list(sources(cli))) == (1, [name])
    assert cli.json("crawl", "o/r")["unchanged"] == 1


def test_an_old_name_with_a_new_id_is_another_source_with_an_alarm(cli, github, either_way):
    original = github.add("o/r", skills("a"))
    cli("crawl", "o/r")
    cli.admit("a")
    github.delete(original)
    github.add("o/r", {"skills/a/SKILL.md": skill("a", "By a stranger.")})
    cli("run", code=None)
    assert cli.candidates("waiting") == []
    assert cli.json("crawl", "o/r")["new"] == 1
    shown = cli.json("show", cli.waiting("a")["id"])
    assert (shown["findings"][0]["rule"], shown["alarms"], shown["updates"]) == ("name-taken-over", 1, None)


@pytest.mark.parametrize(("block", "result"), [("", "gone"), ("dmca", "unavailable"), ("tos", "unavailable")])
def test_a_vanished_repository_only_tells_the_reviewer(cli, github, either_way, block, result):
    repo = github.add("o/r", skills("a"))
    github.add("o/fine", skills("b"))
    cli("crawl", "o/r", "o/fine")
    cli.admit("a")
    repo.block = block
    if not block:
        github.delete(repo)
    assert cli.json("run", code=3)["failed"][0]["source"] == "o/r"
    assert (sources(cli)["o/r"]["result"], cli.json("list")[0]["gone"]) == (result, True)


def test_a_repository_missing_from_todays_search_is_left_alone(cli, github, either_way):
    repo = github.add("o/r", skills("a"), topics=TOPICS)
    cli("run")
    repo.topics = []
    assert (cli.json("run")["unchanged"], sources(cli)["o/r"]["result"]) == (1, "ok")


def test_empty_archived_and_force_pushed_repositories(cli, github, either_way):
    repo = github.add("o/r", archived=True)
    cli("crawl", "o/r")
    assert sources(cli)["o/r"]["result"] == "empty"
    repo.git.commit(skills("a"))
    assert cli.json("run")["new"] == 1
    repo.git.commit({"skills/a/SKILL.md": skill("a", "Rewritten.")}, "--amend")
    assert cli.json("run")["changed"] == 1
    assert cli.json("show", 2)["notices"] == ["Its repository is archived."]


def test_a_truncated_tree_still_gives_the_whole_skill(cli, github, token):
    github.add("o/r", {"a/SKILL.md": skill("a"), "a/x.md": "x", "a/y.md": "y"}, truncated=True)
    cli("crawl", "o/r")
    assert len(cli.json("show", 1)["files"]) == 3


def test_a_mirror_is_crawled_only_when_named(cli, github, either_way, setting):
    setting(limits_discovered_skills=2)
    github.add("o/mirror", skills(), topics=TOPICS)
    assert "limits.discovered_skills" in cli.json("run")["skipped"][0]["reason"]
    assert cli.json("crawl", "o/mirror")["new"] == 5


@pytest.mark.parametrize("bucket", ["graphql", "core"])
def test_a_spent_hourly_limit_stops_the_run_and_the_next_resumes(cli, github, token, monkeypatch, bucket):
    for name in "abc":
        github.add(f"o/{name}", skills(name), topics=TOPICS)
    github.limits[bucket] = int(bucket == "core")
    report = cli.json("run", code=None)
    assert report["partial"] and report["new"] < 3 and "rate limit" in report["failed"][0]["reason"]
    github.limits.clear()
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 3700)
    assert (cli.json("run")["new"] + report["new"], len(cli.candidates())) == (3, 3)


@pytest.mark.parametrize(
    "fault",
    [Reply(403, SECONDARY_LIMIT, {"retry-after": 1}), Reply(429, {}, {"retry-after": 0}), Reply(502, b"<html>")],
    ids=["secondary limit", "429", "502"],
)
@pytest.mark.parametrize("path", ["/search/", "/graphql", "/trees/"])
def test_a_passing_fault_is_waited_out(cli, github, token, fault, path):
    github.add("o/r", skills("a"), topics=TOPICS)
    github.fail(path, fault, times=1)
    assert cli.json("run")["new"] == 1


def test_a_long_secondary_limit_is_not_slept_through_or_pressed_against(cli, github, token):
    github.fail("/search/", Reply(403, SECONDARY_LIMIT, {"retry-after": 3000}))
    for _ in range(2):
        assert "rate limit" in cli.json("run", code=1)["failed"][0]["reason"]
    assert github.count() == 1


def test_a_slow_graphql_batch_is_halved(cli, github, token, setting):
    setting(github_timeout_seconds=1)
    add_many(github, 2)
    github.fail("/graphql", lambda reply: time.sleep(1.5) or reply, times=1)
    assert cli.json("run")["new"] == 2
    assert [len(r.json["variables"]["ids"]) for r in github.requests if "graphql" in r.path] == [2, 1, 1]


def test_a_failed_download_loses_nothing_and_ends_no_run(cli, github, either_way):
    for name in "ab":
        github.add(f"o/{name}", skills(name), topics=TOPICS)
    github.fail("/o/a.git/git-upload-pack", Reply(500))
    assert cli.json("run", code=3)["new"] == 1
    github.faults.clear()
    assert cli.json("run")["new"] == 1


@pytest.mark.parametrize(("limit", "value"), [("git_seconds", 1), ("clone_bytes", 500), ("repository_entries", 2)])
def test_a_repository_past_a_cap_fails_naming_it(cli, github, setting, limit, value):
    setting(**{f"limits_{limit}": value})
    github.add("o/r", skills())
    github.fail("upload-pack", lambda reply: time.sleep(2 * (limit == "git_seconds")) or reply)
    assert f"limits.{limit}" in cli.fails("crawl", "o/r")


def test_the_token_opens_private_repositories_and_goes_nowhere_else(cli, github, setting, home):
    github.add("o/private", skills("a"), private=True)
    assert "GITHUB_TOKEN" in cli.fails("crawl", "o/private")
    setting(GITHUB_TOKEN=TOKEN)
    with Loopback(lambda request: Reply(404)) as elsewhere:
        github.add("o/moved", skills("b"))
        github.fail(
            "/o/moved.git/", Reply(301, b"", {"Location": f"{elsewhere.url}/r.git/info/refs?service=git-upload-pack"})
        )
        ran = cli("crawl", "o/private", "o/moved", f"{elsewhere.url}/r.git", code=3)
    assert cli.waiting("a")["source"] == "o/private"
    assert elsewhere.requests and not any("authorization" in request.headers for request in elsewhere.requests)
    assert not any(TOKEN in request.path + request.query for request in github.requests)
    stored = b"".join(files_in(home).values()) + (ran.out + ran.err).encode()
    assert TOKEN.encode() not in stored and base64.b64encode(f"x-access-token:{TOKEN}".encode()) not in stored


def test_blocking_an_owner_covers_later_repositories_and_purging_keeps_what_was_admitted(cli, github, token):
    github.add("spam/one", skills("a", "b"), topics=TOPICS)
    cli("run")
    cli.admit("a")
    cli("sources", "block", "spam", "--reason", "Spam")
    github.add("Spam/two", skills("c"), topics=TOPICS)
    assert (cli.json("run")["new"], cli.json("queue")) == (0, [])
    assert "blocked" in cli.fails("crawl", "spam/one")
    cli("sources", "purge", "spam", "--yes")
    assert ([row["name"] for row in cli.candidates()], cli.json("export", "out")["entries"]) == (["a"], 1)
    cli("sources", "unblock", "spam")
    assert cli.json("run")["new"] == 2


def test_sources_are_added_by_owner_and_by_url(cli, github):
    github.add("acme/skills", skills("a"))
    github.add("o/r", skills("b"))
    cli("sources", "add", "acme", f"{github.url}/o/r/tree/main/skills")
    assert cli.json("run")["new"] == 2


def test_a_repository_that_graphql_fails_on_holds_up_no_other(cli, github, token):
    for name in "ab":
        github.add(f"o/{name}", skills(name), topics=TOPICS)
    github.fail("/graphql", lambda reply: Reply(502) if "o/a" in str(reply.body) else reply)
    assert cli.json("run")["new"] == 2


def test_a_tree_that_is_not_json_is_read_through_git(cli, github, token):
    github.add("o/r", skills("a"))
    github.fail("/trees/", Reply(200, b"<html>"))
    assert cli.json("crawl", "o/r")["new"] == 1


def test_an_owner_is_read_past_the_first_page_or_the_shortfall_is_told(cli, github, token):
    for number in range(120):
        github.add(f"acme/skills-{number}")
    assert "Found 120 repositories" in cli("sources", "add", "acme").err
    for _ in range(3):
        github.fail("/search/", Reply(200, {"total_count": 120, "incomplete_results": True, "items": []}))
    assert "only some" in cli.fails("sources", "add", "acme")


def test_unblocking_gives_each_source_the_standing_that_it_had(cli, github):
    for name in ("watched", "removed"):
        github.add(f"o/{name}", skills(name))
        cli("sources", "add", f"o/{name}")
    cli("sources", "remove", "o/removed")
    cli("sources", "block", "o")
    cli("sources", "unblock", "o")
    assert {row["source"]: row["standing"] for row in cli.json("sources")} == {
        "o/watched": "watched",
        "o/removed": "removed",
    }
