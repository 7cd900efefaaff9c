"""Finding skills in a folder and in a git repository, which must give the same result."""

import json
import os

import pytest

from tests.crawler.crawling import candidates, crawl, names, paths_of, rules_of, waiting
from tests.support import MIT, GitRepository, Link, Script, skill, skills, write


@pytest.fixture(params=["folder", pytest.param("git", marks=pytest.mark.slow)])
def publish(request, tmp_path):
    """Changes the source's files, and crawls it."""
    if request.param == "git":
        return lambda files: crawl(GitRepository(tmp_path / "upstream").commit(files).url)
    return lambda files: crawl(write(tmp_path / "upstream", files))


def test_a_skill_inside_a_skill_is_one_of_its_files(publish):
    publish({"a/SKILL.md": skill("a"), "a/references/t/SKILL.md": skill("t"), "group/b/SKILL.md": skill("b")})
    assert names() == ["a", "b"]
    assert paths_of("a") == ["SKILL.md", "references/t/SKILL.md"]
    assert "nested-skill" in rules_of("a")


def test_a_root_skill_does_not_hold_the_skills_beside_it(publish):
    publish({"SKILL.md": skill("root"), "notes.md": "n", "skills/k/SKILL.md": skill("k"), "skills/k/x.md": "x"})
    assert (paths_of("root"), paths_of("k")) == (["SKILL.md", "notes.md"], ["SKILL.md", "x.md"])


def test_a_subagent_is_found_by_its_folder_suffix_or_manifest(publish):
    report = publish(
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
    kinds = {row.name: row.kind for row in candidates()}
    assert (kinds, report.skipped) == ({"one": "agent", "two": "agent", "three": "agent", "s": "skill"}, [])


def test_a_folder_of_subagents_can_be_named_directly(tmp_path):
    crawl(write(tmp_path / "agents", {"one.md": skill("one")}))
    assert waiting("one").kind == "agent"


def test_a_link_that_leaves_or_dangles_is_an_alarm_in_place_of_a_file(publish):
    targets = {"a": "../../private.txt", "b": "../.env", "c": "missing", "d": "out", "e": "/no/such/file"}
    files = {"../private.txt": "private", ".env": "A=b"}
    for name, target in targets.items():
        files |= {f"{name}/SKILL.md": skill(name), f"{name}/out": Link(target)}
    publish(files)
    for name in targets:
        assert (paths_of(name), rules_of(name)["escaping-link"]) == (["SKILL.md"], "alarm")


def test_a_main_file_that_links_to_another_skill_gives_one_candidate(publish):
    publish({"a/SKILL.md": skill("a"), "b/SKILL.md": Link("../a/SKILL.md")})
    assert [row.path for row in candidates()] == ["a/SKILL.md"]


def test_skill_folders_that_an_installer_linked_are_each_found_once(tmp_path):
    write(tmp_path, {"store/a/SKILL.md": skill("a"), "mine/real/SKILL.md": skill("real")})
    write(tmp_path / "mine", {"a": Link("../store/a"), "again": Link("../store/a"), "alias": Link("real")})
    crawl("mine")
    assert sorted(names()) == ["a", "real"]


def test_one_bad_skill_is_skipped_with_its_reason_every_time(publish):
    files = {"a/SKILL.md": skill("a"), "b/SKILL.md": "", "c/SKILL.md": skill("c"), "c/A.md": "1", "c/a.md": "2"}
    first = publish(files)
    second = publish({})
    assert (first.new, second.new, second.unchanged) == (1, 0, 1)
    assert first.skipped == second.skipped
    assert [(skip.path, skip.reason[-12:]) for skip in first.skipped] == [
        ("b/SKILL.md", "ile is empty"),
        ("c/SKILL.md", "ignores case"),
    ]


@pytest.mark.parametrize("change", ["echo other", Script("echo")])
def test_a_change_to_a_helper_or_its_mode_is_a_new_candidate(publish, change):
    publish({"a/SKILL.md": skill("a"), "a/run.sh": "echo"})
    assert publish({"a/run.sh": change}).changed == 1
    assert [row.state for row in candidates()] == ["superseded", "waiting"]


def test_the_nearest_licence_counts(publish):
    files = {"LICENSE": MIT, "a/SKILL.md": skill("a"), "b/SKILL.md": skill("b")}
    publish(files | {"b/LICENSE.txt": "All rights reserved."})
    assert [row.licence for row in candidates()] == ["MIT", "Proprietary"]


@pytest.mark.parametrize(
    ("limit", "value", "files"),
    [
        ("skill_md_bytes", 400, {"a/SKILL.md": skill("a", "x" * 500)}),
        ("front_matter_bytes", 20, {}),
        ("skill_files", 2, {"a/1": "1", "a/2": "2"}),
        ("skill_bytes", 1000, {"a/big": "x" * 1000}),
    ],
)
def test_a_skill_past_a_limit_is_skipped_until_the_limit_is_raised(publish, setting, limit, value, files):
    setting(**{f"limits_{limit}": value})
    (skip,) = publish({"a/SKILL.md": skill("a")} | files).skipped
    assert f"limits.{limit}" in skip.reason
    setting(**{f"limits_{limit}": 10**6})
    assert publish({}).new == 1


@pytest.mark.slow
def test_git_hides_nothing_from_the_reviewer(tmp_path):
    repository = GitRepository(tmp_path / "upstream").commit(
        {
            ".gitattributes": "hidden.sh export-ignore\n",
            "a/SKILL.md": skill("a"),
            "a/hidden.sh": "echo",
            "a/model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        }
    )
    repository.run("update-index", "--add", "--cacheinfo", f"160000,{repository.head},a/vendor")
    crawl(repository.commit_index().url)
    assert "hidden.sh" in paths_of("a")
    assert {"submodule", "lfs-pointer"} <= rules_of("a").keys()


@pytest.mark.slow
def test_the_last_change_is_the_folders_unless_it_is_in_the_future(tmp_path):
    repository = GitRepository(tmp_path / "upstream").commit(skills("a", "b", "c"), date="2024-03-01")
    repository.commit({"skills/b/notes.md": "n"}, date="2025-06-01").commit({"skills/c/n.md": "n"}, date="2090-01-01")
    crawl(repository.url)
    assert [str(row.last_change or "")[:10] for row in candidates()] == ["2024-03-01", "2025-06-01", ""]


def test_what_is_inside_a_skipped_skill_is_named(publish):
    (skip,) = publish({"g/SKILL.md": "", "g/one/SKILL.md": skill("one"), "g/agents/r.md": skill("r")}).skipped
    assert skip.reason.endswith("g/agents/r.md, g/one/SKILL.md")


def test_a_path_too_long_to_index_skips_only_its_skill(either_database, publish):
    deep = "/".join(os.urandom(100).hex() for _ in range(15))
    for files in ({f"{deep}/SKILL.md": skill("deep"), "a/SKILL.md": skill("a")}, {"b/SKILL.md": skill("b")}):
        report = publish(files)
        (skip,) = report.skipped
        assert report.new == 1 and "2,000 bytes" in skip.reason


def test_a_plugin_whose_address_is_the_repository_itself_is_not_skipped(tmp_path):
    manifest = '{"plugins": [{"name": "own", "source": {"source": "url", "url": "./"}}]}'
    assert (
        crawl(write(tmp_path / "own", skills("slides") | {".claude-plugin/marketplace.json": manifest})).skipped == []
    )
