"""Sources as people paste them."""

from pathlib import Path

import pytest

from skilldesk.crawler.addresses import address_of
from skilldesk.errors import SkilldeskError
from tests.fakes.github import TOKEN, FakeGitHub
from tests.support import skill, skills

COMMIT = "0123456789abcdef0123456789abcdef01234567"


@pytest.mark.parametrize(
    ("text", "location", "ref", "folder"),
    [
        ("o/r", "o/r", "", ""),
        (" o/r.git/ ", "o/r", "", ""),
        ("o/r@v1.2", "o/r", "v1.2", ""),
        ("o/r/skills/pdf#feature/new", "o/r", "feature/new", "skills/pdf"),
        ("www.github.com/o/r?tab=readme-ov-file#readme", "o/r", "", ""),
        ("https://github.com/o/r.git#dev", "o/r", "dev", ""),
        ("https://github.com/o/r/blob/main/my%20skill/SKILL.md?plain=1#L3", "o/r", "main/my skill/SKILL.md", ""),
        ("https://github.com/o/r/releases/tag/v2", "o/r", "v2", ""),
        ("https://raw.githubusercontent.com/o/r/refs/heads/main/a/SKILL.md", "o/r", "refs/heads/main/a/SKILL.md", ""),
        ("git@github.com:o/r.git#dev", "git@github.com:o/r.git", "dev", ""),
        ("ssh://git@host:7999/p/r.git", "ssh://git@host:7999/p/r.git", "", ""),
        ("gitlab.com/g/sub/r/-/tree/main/skills?ref_type=heads", "https://gitlab.com/g/sub/r.git", "main/skills", ""),
        ("https://bitbucket.org/w/r/src/main/skills/", "https://bitbucket.org/w/r.git", "main/skills", ""),
        (f"https://bitbucket.org/w/r/src/{COMMIT}/a?at=f%2Fx", "https://bitbucket.org/w/r.git", "f/x", "a"),
        ("https://ann@bitbucket.org/w/r.git", "https://ann@bitbucket.org/w/r.git", "", ""),
        ("https://h/projects/P/repos/r/browse/a?at=refs%2Fheads%2Fx", "https://h/scm/P/r.git", "refs/heads/x", "a"),
        ("https://acme@h/acme/project/_git/kit", "https://acme@h/acme/project/_git/kit", "", ""),
        ("https://dev.azure.com/a/p/_git/k?path=/s/a&version=GBf/x", "https://dev.azure.com/a/p/_git/k", "f/x", "s/a"),
        ("https://codeberg.org/o/r/src/branch/main/a", "https://codeberg.org/o/r.git", "main/a", ""),
    ],
)
def test_an_address_gives_its_repository_ref_and_folder(desk, text, location, ref, folder):
    settings = desk.settings.model_copy(update={"github": type(desk.settings.github)()})
    assert address_of(text, settings)[1:4] == (location, ref, folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("https://github.com/o/r/pull/12", "is not a repository"),
        ("https://github.com/o", "is not a repository"),
        ("https://gitlab.com/g/r/-/merge_requests/3", "is not a repository"),
        ("https://dev.azure.com/a/p/_git/k/pullrequest/3", "is not a repository"),
        ("https://ann:secret@host/r.git", "password or token"),
        (f"https://ghp_{'a1' * 18}@github.com/o/r", "password or token"),
        ("ftp://host/r.git", "must start with"),
        ("./missing/folder", "no folder"),
    ],
)
def test_what_is_not_understood_is_refused_with_the_cause(desk, text, cause):
    settings = desk.settings.model_copy(update={"github": type(desk.settings.github)()})
    with pytest.raises(SkilldeskError, match=cause):
        address_of(text, settings)


@pytest.fixture
def branched(github):
    repo = github.add("o/r", skills("old"))
    repo.git.run("tag", "-a", "v1", "-m", "The first")
    repo.git.run("checkout", "-q", "-b", "feature/new")
    repo.git.commit(skills("fresh", "other")).run("checkout", "-q", "main")
    repo.git.commit(skills("later"))
    return repo


@pytest.fixture
def elsewhere(tmp_path):
    with FakeGitHub(tmp_path / "elsewhere") as host:
        yield host


def crawled(cli, text):
    return [candidate["name"] for candidate in cli.json("crawl", text)["candidates"]]


def test_a_folder_on_a_branch_is_remembered_and_can_be_widened(cli, github, token, branched):
    assert "1 fresh (waiting)" in cli("crawl", f"{github.url}/o/r/tree/feature/new/skills/fresh").out
    (source,) = cli.json("sources")
    assert (source["source"], source["ref"], source["folders"]) == ("o/r#feature/new", "feature/new", ["skills/fresh"])
    branched.git.run("checkout", "-q", "feature/new")
    branched.git.commit({f"skills/{name}/notes.md": "n" for name in ("fresh", "other")}).run("checkout", "-q", "main")
    report = cli.json("run")
    assert (report["new"], report["changed"]) == (0, 1)
    assert crawled(cli, f"{github.url}/o/r/blob/feature/new/skills/other/SKILL.md") == ["other"]
    assert crawled(cli, f"{github.url}/o/r#feature/new") == ["fresh", "old", "other"]
    assert len(cli.json("sources")) == 1


def test_a_tag_and_a_commit_are_read_as_they_were(cli, branched):
    assert crawled(cli, "o/r@v1") == ["old"]
    assert crawled(cli, f"o/r@{branched.git.run('rev-parse', '--short', 'feature/new').strip()}")[0] == "fresh"
    assert crawled(cli, "o/r@main") == []
    assert [row["name"] for row in cli.candidates() if row["source"] == "o/r"] == ["later", "old"]


def test_a_ref_or_folder_that_is_not_there_leaves_no_source(cli, github, branched):
    assert "no branch, tag or commit v9" in cli.fails("crawl", "o/r@v9")
    assert "no skill or subagent at skills/fresh" in cli.fails("crawl", f"{github.url}/o/r/tree/main/skills/fresh")
    assert cli.json("sources") == []


def test_blocking_a_repository_covers_its_refs(cli, branched):
    cli("crawl", "o/r", "o/r@feature/new")
    cli("sources", "block", "o/r")
    assert cli.json("queue") == []
    assert "blocked" in cli.fails("crawl", "o/r@v1")


@pytest.mark.slow
def test_gitlab_and_azure_addresses_are_crawled(cli, elsewhere):
    elsewhere.add("group/sub/kit", skills("a") | {"other/b/SKILL.md": skill("b")})
    elsewhere.add("acme/project/_git/kit", skills("c"))
    assert crawled(cli, f"{elsewhere.url}/group/sub/kit/-/tree/main/skills?ref_type=heads") == ["a"]
    assert cli.json("crawl", f"{elsewhere.url.replace('//', '//acme@')}/acme/project/_git/kit")["new"] == 1
    assert [row["name"] for row in cli.candidates()] == ["a", "c"]


def test_a_credential_helper_serves_only_what_a_person_named(cli, github, elsewhere, setting):
    helper = f"!echo username=ann; echo password={TOKEN}; :"
    (Path.home() / ".gitconfig").write_text(f'[credential]\nhelper = "{helper}"\n')
    named = [github.add("o/named", skills("a"), private=True), elsewhere.add("g/named", skills("b"), private=True)]
    elsewhere.add("g/listed", skills("c"), private=True)
    assert cli.json("crawl", "o/named", f"{elsewhere.url}/g/named.git")["new"] == 2
    for repo in named:
        repo.git.commit(skills("more"))
    setting(github_watch=[f"{elsewhere.url}/g/listed.git"])
    report = cli.json("run", code=3)
    assert report["new"] == 2 and "missing or private" in report["failed"][0]["reason"]
