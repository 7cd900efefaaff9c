"""Managing sources from the command line, on the GitHub stand-in."""

import base64

import pytest

from tests.crawler.crawling import TOPICS, daily_crawl, sources
from tests.fakes.github import TOKEN
from tests.fakes.loopback import Loopback, Reply
from tests.support import files_in, skill, skills


def test_a_want_joins_the_searches_until_it_is_met(cli, github, token):
    github.add("a/toot", skills("mastodon"), description="A skill to post on Mastodon")
    cli("want", "post to Mastodon")
    daily_crawl()
    assert "post to Mastodon" in cli.json("queue")[0]["why"]
    cli.admit("mastodon")
    assert [(want["met_by"], want["may_be_met_by"]) for want in cli.json("want")] == [("", "mastodon")]
    cli("want", 1, "--met-by", "mastodon")
    github.requests.clear()
    daily_crawl()
    assert cli.json("want")[0]["met_by"] == "mastodon"
    assert not any("mastodon" in request.query for request in github.requests)
    assert cli.json("want", "--remove", "post to mastodon") == []


@pytest.mark.parametrize("token", [TOKEN, ""])
def test_an_old_name_with_a_new_id_is_another_source_with_an_alarm(cli, github, setting, token):
    setting(GITHUB_TOKEN=token)
    original = github.add("o/r", skills("a"))
    cli("crawl", "o/r")
    cli.admit("a")
    github.delete(original)
    github.add("o/r", {"skills/a/SKILL.md": skill("a", "By a stranger.")})
    daily_crawl()
    assert cli.candidates("waiting") == []
    assert cli.json("crawl", "o/r")["new"] == 1
    shown = cli.json("show", cli.waiting("a")["id"])
    assert (shown["findings"][0]["rule"], shown["alarms"], shown["updates"]) == ("name-taken-over", 1, None)


def test_the_token_goes_only_to_github(cli, github, setting, home):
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


def test_blocking_an_owner_covers_later_repositories(cli, github, token):
    github.add("spam/one", skills("a", "b"), topics=TOPICS)
    daily_crawl()
    cli.admit("a")
    cli("sources", "block", "spam", "--reason", "Spam")
    github.add("Spam/two", skills("c"), topics=TOPICS)
    assert (daily_crawl().new, cli.json("queue")) == (0, [])
    assert "blocked" in cli.fails("crawl", "spam/one")
    cli("sources", "purge", "spam", "--yes")
    assert ([row["name"] for row in cli.candidates()], cli.json("export", "out")["entries"]) == (["a"], 1)
    cli("sources", "unblock", "spam")
    assert daily_crawl().new == 2


def test_a_source_is_added_by_its_owner_or_its_url(cli, github):
    github.add("acme/skills", skills("a"))
    github.add("o/r", skills("b"))
    said = cli("sources", "add", "acme", f"{github.url}/o/r/tree/main/skills").err
    assert "Found 1 repository of acme" in said and "Watching skills in o/r" in said
    assert daily_crawl().new == 2


def test_unblocking_gives_each_source_the_standing_that_it_had(cli, github):
    for name in ("watched", "removed"):
        github.add(f"o/{name}", skills(name))
        cli("sources", "add", f"o/{name}")
    cli("sources", "remove", "o/removed")
    cli("sources", "block", "o")
    assert sources()["o"].kind == "owner"
    cli("sources", "unblock", "o")
    assert {row["source"]: row["standing"] for row in cli.json("sources")} == {
        "o/watched": "watched",
        "o/removed": "removed",
    }


def test_a_vanished_repository_only_tells_the_reviewer(cli, github):
    repo = github.add("o/r", skills("a"))
    github.add("o/fine", skills("b"), archived=True)
    cli("crawl", "o/r", "o/fine")
    assert cli.json("show", "b")["notices"] == ["Its repository is archived."]
    cli.admit("a")
    github.delete(repo)
    assert cli.json("run", code=3)["failed"][0]["source"] == "o/r"
    assert cli.json("list")[0]["gone"]


def test_a_run_that_reads_nothing_fails(cli, github):
    github.fail("/search/", Reply(403, {"message": "Forbidden"}))
    assert cli.json("run", code=1)["partial"]


def test_blocking_a_repository_covers_its_refs(cli, github):
    git = github.add("o/r", skills("a")).git
    for tag in ("v1", "v2"):
        git.run("tag", tag)
    cli("crawl", "o/r", "o/r@v2")
    cli("sources", "block", "o/r")
    assert cli.json("queue") == []
    assert "blocked" in cli.fails("crawl", "o/r@v1")


def test_the_list_gives_folders_in_words(cli, github, source):
    github.add("o/r", skills("a", "b"))
    assert "1 a (waiting)" in cli("crawl", "o/r/skills/a", "o/r/skills/b", source).out
    in_folders, whole = cli("sources").out.splitlines()[1:]
    assert " skills/a, skills/b " in in_folders and " all " in whole
