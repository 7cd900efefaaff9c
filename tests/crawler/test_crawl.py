"""Crawling the repositories that a person names, on the GitHub stand-in."""

import time
from pathlib import Path

import pytest

from tests.crawler.crawling import candidates, crawl, daily_crawl, failure_of, names, paths_of, sources
from tests.fakes.github import TOKEN, FakeGitHub
from tests.fakes.loopback import Reply
from tests.support import GitRepository, skill, skills


def with_branches(folder):
    git = GitRepository(folder).commit(skills("old"))
    git.run("tag", "-a", "v1", "-m", "The first")
    git.run("checkout", "-q", "-b", "feature/new")
    git.commit(skills("fresh", "other")).run("checkout", "-q", "main")
    return git.commit(skills("later"))


@pytest.fixture(scope="module")
def branches(tmp_path_factory):
    return with_branches(tmp_path_factory.mktemp("branches"))


@pytest.fixture
def elsewhere(tmp_path):
    with FakeGitHub(tmp_path / "elsewhere") as host:
        yield host


def named_by(text):
    return [candidate.name for candidate in crawl(text).candidates]


def test_a_folder_on_a_branch_is_followed_alone_until_it_is_widened(github, token, tmp_path):
    git = github.add("o/r", git=with_branches(tmp_path / "git")).git
    assert named_by(f"{github.url}/o/r/tree/feature/new/skills/fresh") == ["fresh"]
    (source,) = sources().values()
    assert (source.source, source.ref, source.folders) == ("o/r#feature/new", "feature/new", ["skills/fresh"])
    git.run("checkout", "-q", "feature/new")
    git.commit({f"skills/{name}/notes.md": "n" for name in ("fresh", "other")}).run("checkout", "-q", "main")
    report = daily_crawl()
    assert (report.new, report.changed) == (0, 1)
    assert named_by(f"{github.url}/o/r/blob/feature/new/skills/other/SKILL.md") == ["other"]
    assert named_by(f"{github.url}/o/r#feature/new") == ["fresh", "old", "other"]
    assert len(sources()) == 1


def test_a_tag_or_a_commit_is_read_as_it_was(github, branches):
    github.add("o/r", git=branches)
    assert named_by("o/r@v1") == ["old"]
    assert named_by(f"o/r@{branches.run('rev-parse', '--short', 'feature/new').strip()}")[0] == "fresh"
    assert named_by("o/r@main") == []
    assert [row.name for row in candidates() if row.source_id == sources()["o/r"].id] == ["later", "old"]


def test_a_ref_or_folder_that_is_not_there_leaves_no_source(github, branches):
    github.add("o/r", git=branches)
    assert "no branch, tag or commit v9" in failure_of("o/r@v9")
    assert "no skill or subagent at skills/fresh" in failure_of(f"{github.url}/o/r/tree/main/skills/fresh")
    assert sources() == {}


@pytest.mark.slow
def test_the_addresses_of_other_hosts_are_crawled(elsewhere, holding):
    elsewhere.add("group/sub/kit", skills("a") | {"other/b/SKILL.md": skill("b")})
    elsewhere.add("acme/project/_git/kit", git=holding("c"))
    assert named_by(f"{elsewhere.url}/group/sub/kit/-/tree/main/skills?ref_type=heads") == ["a"]
    assert crawl(f"{elsewhere.url.replace('//', '//acme@')}/acme/project/_git/kit").new == 1
    assert names() == ["a", "c"]


def test_a_credential_helper_serves_only_what_a_person_named(github, elsewhere, setting, holding):
    helper = f"!echo username=ann; echo password={TOKEN}; :"
    (Path.home() / ".gitconfig").write_text(f'[credential]\nhelper = "{helper}"\n')
    named = [
        github.add("o/named", git=holding("a"), private=True),
        elsewhere.add("g/named", git=holding("b"), private=True),
    ]
    elsewhere.add("g/listed", git=holding("c"), private=True)
    assert crawl("o/named", f"{elsewhere.url}/g/named.git").new == 2
    for repo in named:
        repo.git = holding("a", "b")
    setting(github_watch=[f"{elsewhere.url}/g/listed.git"])
    report = daily_crawl()
    assert report.new == 2 and "missing or private" in report.failed[0].reason


def test_a_skill_past_a_limit_is_not_downloaded(github, token, setting):
    setting(limits_skill_bytes=1000)
    repo = github.add("o/r", skills("a", "b") | {"skills/b/big": "x" * 2000, "elsewhere": "y"})
    assert crawl("o/r").new == 1
    asked = b"".join(request.body for request in github.requests).decode()
    fetched = [item["path"] for item in repo.git.tree("HEAD") if item["sha"] in asked]
    assert fetched == ["LICENSE", "skills/a/SKILL.md"]


def test_a_truncated_tree_still_gives_the_whole_skill(github, token):
    github.add("o/r", {"a/SKILL.md": skill("a"), "a/x.md": "x", "a/y.md": "y"}, truncated=True)
    crawl("o/r")
    assert len(paths_of("a")) == 3


def test_a_tree_that_is_not_json_is_read_through_git(github, token, holding):
    github.add("o/r", git=holding("a"))
    github.fail("/trees/", Reply(200, b"<html>"))
    assert crawl("o/r").new == 1


@pytest.mark.parametrize(("limit", "value"), [("git_seconds", 1), ("clone_bytes", 500), ("repository_entries", 2)])
def test_a_repository_past_a_cap_fails_naming_it(github, setting, holding, limit, value):
    setting(**{f"limits_{limit}": value})
    github.add("o/r", git=holding())
    if limit == "git_seconds":
        github.fail("upload-pack", lambda reply: time.sleep(2) or reply)
    assert f"limits.{limit}" in failure_of("o/r")


def test_a_listing_past_the_cap_is_refused_before_any_download(github, token, setting, holding):
    setting(limits_repository_entries=2)
    github.add("o/r", git=holding())
    assert "limits.repository_entries" in failure_of("o/r")
    assert github.count("upload-pack") == 0
