"""Finding skills in a folder and in a git repository, which must give the same result."""

import json
import os

import pytest

from skilldesk.skills.reading.layout import ancestors
from tests.support import MIT, GitRepository, Link, Script, files_in, skill, skills, write


@pytest.fixture(params=["folder", "git"])
def crawl(request, cli, tmp_path):
    def change_and_crawl(files):
        if request.param == "git":
            return cli.json("crawl", GitRepository(tmp_path / "upstream").commit(files).url)
        return cli.json("crawl", write(tmp_path / "upstream", files))

    return change_and_crawl


def paths_of(cli, name):
    return [file["path"] for file in cli.json("show", cli.waiting(name)["id"])["files"]]


def rules_of(cli, name):
    return {finding["rule"]: finding["severity"] for finding in cli.waiting(name)["findings"]}


def test_a_skill_inside_a_skill_is_one_of_its_files(cli, crawl):
    crawl({"a/SKILL.md": skill("a"), "a/references/t/SKILL.md": skill("t"), "group/b/SKILL.md": skill("b")})
    assert [row["name"] for row in cli.candidates()] == ["a", "b"]
    assert paths_of(cli, "a") == ["SKILL.md", "references/t/SKILL.md"]
    assert "nested-skill" in rules_of(cli, "a")


def test_a_root_skill_does_not_hold_the_skills_beside_it(cli, crawl):
    crawl({"SKILL.md": skill("root"), "notes.md": "n", "skills/k/SKILL.md": skill("k"), "skills/k/x.md": "x"})
    assert (paths_of(cli, "root"), paths_of(cli, "k")) == (["SKILL.md", "notes.md"], ["SKILL.md", "x.md"])


def test_subagents_are_found_by_folder_suffix_and_manifest(cli, crawl):
    report = crawl(
        {
            "agents/one.md": skill("one"),
            "agents/README.md": "# Our agents",
            "misc/two.agent.md": skill("two"),
            "p/.claude-plugin/plugin.json": json.dumps({"agents": ["./roles/three.md"]}),
            "p/roles/three.md": skill("three"),
            "docs/page.md": skill("page"),
            "s/SKILL.md": skill("s"),
            "s/agents/inner.md": skill("inner"),
        }
    )
    kinds = {row["name"]: row["kind"] for row in cli.candidates()}
    assert (kinds, report["skipped"]) == ({"one": "agent", "two": "agent", "three": "agent", "s": "skill"}, [])


def test_a_folder_of_subagents_can_be_named_directly(cli, tmp_path):
    cli("crawl", write(tmp_path / "agents", {"one.md": skill("one")}))
    assert cli.waiting("one")["kind"] == "agent"


def test_bytes_links_and_modes_are_served_as_approved(cli, crawl, tmp_path):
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


@pytest.mark.parametrize("target", ["../../private.txt", "../.env", "missing", "out", "/no/such/file"])
def test_a_link_that_leaves_or_dangles_is_an_alarm_and_is_not_served(cli, crawl, target):
    crawl({"a/SKILL.md": skill("a"), "a/out": Link(target), "../private.txt": "private", ".env": "A=b"})
    assert (paths_of(cli, "a"), rules_of(cli, "a")["escaping-link"]) == (["SKILL.md"], "alarm")


def test_a_main_file_that_links_to_another_skill_gives_one_candidate(cli, crawl):
    crawl({"a/SKILL.md": skill("a"), "b/SKILL.md": Link("../a/SKILL.md")})
    assert [row["path"] for row in cli.candidates()] == ["a/SKILL.md"]


def test_skill_folders_that_an_installer_linked_are_each_found_once(cli, tmp_path):
    write(tmp_path, {"store/a/SKILL.md": skill("a"), "mine/real/SKILL.md": skill("real")})
    write(tmp_path / "mine", {"a": Link("../store/a"), "again": Link("../store/a"), "alias": Link("real")})
    cli("crawl", "mine")
    assert sorted(row["name"] for row in cli.candidates()) == ["a", "real"]


def test_a_missing_or_unsafe_name_gives_a_safe_routed_name(cli, crawl):
    crawl(
        {"plain/SKILL.md": "---\ndescription: d\n---\n", "x/SKILL.md": skill("a/../b"), "y/SKILL.md": skill("My Skill")}
    )
    cli("admit", *(row["id"] for row in cli.candidates()), "--yes")
    assert cli.names() == ["a-b", "my-skill", "plain"]


def test_one_bad_skill_is_skipped_with_its_reason_every_time(crawl):
    files = {"a/SKILL.md": skill("a"), "b/SKILL.md": "", "c/SKILL.md": skill("c"), "c/A.md": "1", "c/a.md": "2"}
    first, second = crawl(files), crawl({})
    assert (first["new"], second["new"], second["unchanged"]) == (1, 0, 1)
    assert first["skipped"] == second["skipped"]
    assert [(skip["path"], skip["reason"][-12:]) for skip in first["skipped"]] == [
        ("b/SKILL.md", "ile is empty"),
        ("c/SKILL.md", "ignores case"),
    ]


@pytest.mark.parametrize("change", ["echo other", Script("echo")])
def test_a_change_to_a_helper_or_its_mode_is_a_new_candidate(cli, crawl, change):
    crawl({"a/SKILL.md": skill("a"), "a/run.sh": "echo"})
    assert crawl({"a/run.sh": change})["changed"] == 1
    assert [row["state"] for row in cli.candidates()] == ["superseded", "waiting"]


def test_a_moved_skill_is_the_same_skill(cli, crawl):
    crawl({"skills/a/SKILL.md": skill("a")})
    cli.admit("a")
    report = crawl({"skills/a/SKILL.md": None, "skills/b/SKILL.md": skill("a", "Changed as it moved.")})
    assert (report["new"], report["changed"]) == (0, 1)
    assert cli.json("show", cli.waiting("a")["id"])["updates"] == "a"


def test_the_nearest_licence_counts(cli, crawl):
    crawl({"LICENSE": MIT, "a/SKILL.md": skill("a"), "b/SKILL.md": skill("b"), "b/LICENSE.txt": "All rights reserved."})
    assert [row["licence"] for row in cli.candidates()] == ["MIT", "Proprietary"]


@pytest.mark.parametrize(
    ("limit", "value", "files"),
    [
        ("skill_md_bytes", 400, {"a/SKILL.md": skill("a", "x" * 500)}),
        ("skill_files", 2, {"a/1": "1", "a/2": "2"}),
        ("skill_bytes", 1000, {"a/big": "x" * 1000}),
    ],
)
def test_a_skill_past_a_limit_is_skipped_until_the_limit_is_raised(crawl, setting, limit, value, files):
    setting(**{f"limits_{limit}": value})
    (skip,) = crawl({"a/SKILL.md": skill("a")} | files)["skipped"]
    assert f"limits.{limit}" in skip["reason"]
    setting(**{f"limits_{limit}": 10**6})
    assert crawl({})["new"] == 1


def test_git_hides_nothing_from_the_reviewer(cli, tmp_path):
    repository = GitRepository(tmp_path / "upstream").commit(
        {
            ".gitattributes": "hidden.sh export-ignore\n",
            "a/SKILL.md": skill("a"),
            "a/hidden.sh": "echo",
            "a/model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        }
    )
    repository.run("update-index", "--add", "--cacheinfo", f"160000,{repository.head},a/vendor")
    cli("crawl", repository.commit_index().url)
    assert "hidden.sh" in paths_of(cli, "a")
    assert {"submodule", "lfs-pointer"} <= rules_of(cli, "a").keys()


def test_the_last_change_is_the_folders_and_a_future_date_is_not_believed(cli, tmp_path):
    repository = GitRepository(tmp_path / "upstream").commit(skills("a", "b", "c"), date="2024-03-01")
    repository.commit({"skills/b/notes.md": "n"}, date="2025-06-01").commit({"skills/c/n.md": "n"}, date="2090-01-01")
    cli("crawl", repository.url)
    assert [(row["last_change"] or "")[:10] for row in cli.candidates()] == ["2024-03-01", "2025-06-01", ""]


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


def test_what_is_inside_a_skipped_skill_is_named(crawl):
    (skip,) = crawl({"g/SKILL.md": "", "g/one/SKILL.md": skill("one"), "g/agents/r.md": skill("r")})["skipped"]
    assert skip["reason"].endswith("g/agents/r.md, g/one/SKILL.md")


def test_links_that_are_not_followed_are_named_by_crawl_and_import(cli, tmp_path):
    elsewhere = write(
        tmp_path / "elsewhere", {"a/SKILL.md": skill("a"), "a/b.md": Link(f"{tmp_path}/elsewhere/a/SKILL.md")}
    )
    folder = write(tmp_path / "s", {"a": Link(elsewhere / "a"), "group": Link(elsewhere), "lost": Link("nothing")})
    assert [skip["path"] for skip in cli.json("crawl", folder)["skipped"]] == ["group", "lost"]
    assert paths_of(cli, "a") == ["SKILL.md", "b.md"]
    assert [skip["path"] for skip in cli.json("import", folder, "--yes")["skipped"]] == ["group", "lost"]


def test_a_deleted_folder_can_be_removed_by_its_relative_path(cli, tmp_path):
    cli("crawl", folder := write(tmp_path / "source", skills()))
    folder.rename("moved")
    assert str(folder) in cli("sources", "remove", "./source").err


def test_a_path_too_long_to_index_skips_only_its_skill(either_database, crawl):
    deep = "/".join(os.urandom(100).hex() for _ in range(15))
    for files in ({f"{deep}/SKILL.md": skill("deep"), "a/SKILL.md": skill("a")}, {"b/SKILL.md": skill("b")}):
        report = crawl(files)
        (skip,) = report["skipped"]
        assert report["new"] == 1 and "2,000 bytes" in skip["reason"]
