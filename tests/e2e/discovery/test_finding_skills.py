"""What becomes of the skills that a crawl finds in a folder or in a git repository."""

import os

import pytest

from skilldesk.skills.reading.layout import ancestors
from tests.crawler.crawling import paths_of
from tests.support import GitRepository, Link, Script, files_in, skill, skills, write


@pytest.fixture(params=["folder", "git"])
def crawl(request, cli, tmp_path):
    def change_and_crawl(files):
        if request.param == "git":
            return cli.json("crawl", GitRepository(tmp_path / "upstream").commit(files).url)
        return cli.json("crawl", write(tmp_path / "upstream", files))

    return change_and_crawl


def test_what_is_served_is_what_was_approved(cli, crawl, tmp_path):
    main = b"\xef\xbb\xbf" + skill("a").replace("\n", "\r\n").encode()
    crawl({"a/SKILL.MD": main, "a/scripts/run.sh": Script(), "a/scripts/a.py": "x", "a/scripts/b.py": Link("a.py")})
    cli.admit("a")
    cli("export", "out")
    served = tmp_path / "out/skills/a"
    assert files_in(served) == {
        "SKILL.md": main,
        "scripts/a.py": b"x",
        "scripts/b.py": b"x",
        "scripts/run.sh": Script().text.encode(),
    }
    assert not (served / "scripts/b.py").is_symlink()
    assert [os.access(served / "scripts" / name, os.X_OK) for name in ("run.sh", "a.py")] == [True, False]


def test_a_missing_or_unsafe_name_gives_a_safe_routed_name(cli, crawl):
    crawl(
        {"plain/SKILL.md": "---\ndescription: d\n---\n", "x/SKILL.md": skill("a/../b"), "y/SKILL.md": skill("My Skill")}
    )
    cli("admit", *(row["id"] for row in cli.candidates()), "--yes")
    assert cli.names() == ["a-b", "my-skill", "plain"]


def test_a_moved_skill_is_the_same_skill(cli, crawl):
    crawl({"skills/a/SKILL.md": skill("a")})
    cli.admit("a")
    report = crawl({"skills/a/SKILL.md": None, "skills/b/SKILL.md": skill("a", "Changed as it moved.")})
    assert (report["new"], report["changed"]) == (0, 1)
    assert cli.json("show", cli.waiting("a")["id"])["updates"] == "a"


def test_a_skill_that_returns_to_earlier_bytes_waits_again(cli, crawl):
    for body in ("one", "two", "one"):
        crawl({"a/SKILL.md": skill("a", body)})
    assert [row["state"] for row in cli.candidates()] == ["waiting", "superseded"]
    assert cli("show", 1, "--file", "SKILL.md").out.endswith("one\n")
    assert cli.json("show", 2)["files"] == []


def test_every_outermost_skill_of_the_corpus_is_accounted_for(cli, corpus):
    mains = {str(path.relative_to(corpus)) for path in corpus.rglob("*") if path.name.lower() == "skill.md"}
    report = cli.json("crawl", corpus)
    rows = cli.candidates()
    queued = {row["path"] for row in rows if row["kind"] == "skill"}
    skipped = mains & {skip["path"] for skip in report["skipped"]}
    folders = {path.rpartition("/")[0] for path in queued | skipped}
    assert len(queued) >= 1389 and len(queued | skipped) >= 1406
    assert all(folders & set(ancestors(path)) for path in mains)
    again = cli.json("crawl", corpus)
    assert (again["new"], again["changed"]) == (0, 0)

    impeccable = [row["group"] for row in rows if row["path"].startswith("pbakaus/") and row["name"] == "impeccable"]
    assert (len(impeccable), len(set(impeccable))) == (17, 1)
    korean = [row for row in rows if row["path"].startswith("NomaDamas/")]
    assert len({row["group"] for row in korean}) >= len({row["name"] for row in korean}) > 40


def test_links_that_are_not_followed_are_named(cli, tmp_path):
    elsewhere = write(
        tmp_path / "elsewhere", {"a/SKILL.md": skill("a"), "a/b.md": Link(f"{tmp_path}/elsewhere/a/SKILL.md")}
    )
    folder = write(tmp_path / "s", {"a": Link(elsewhere / "a"), "group": Link(elsewhere), "lost": Link("nothing")})
    assert [skip["path"] for skip in cli.json("crawl", folder)["skipped"]] == ["group", "lost"]
    assert paths_of("a") == ["SKILL.md", "b.md"]
    assert [skip["path"] for skip in cli.json("import", folder, "--yes")["skipped"]] == ["group", "lost"]


def test_a_deleted_folder_can_be_removed_by_its_relative_path(cli, tmp_path):
    cli("crawl", folder := write(tmp_path / "source", skills()))
    folder.rename("moved")
    assert str(folder) in cli("sources", "remove", "./source").err
