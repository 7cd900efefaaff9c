"""Skills and folders as their authors keep them."""

import pytest

from skilldesk.skills.frontmatter import parse
from skilldesk.skills.invocation import is_user_only
from skilldesk.skills.limits import Limits
from skilldesk.skills.names import slugify, windows_problem
from skilldesk.skills.reading.folder import FolderTree
from tests.support import GitRepository, files_in, skill, skills, write

WORKING = {"a/SKILL.md": skill("a"), "a/keep.log": "k", "a/run.log": "r", "a/out/x": "x", "a/__pycache__/x.pyc": "p"}


def served(folder):
    return {path for path, node in FolderTree(folder, Limits()).listing.items() if node.mode != "ignored"}


def test_import_leaves_out_what_git_ignores_and_says_so(cli, tmp_path):
    folder = write(
        tmp_path / "mine", WORKING | {".gitignore": "*.log\n!keep.log\nout/\n", "a/.env": "PASSWORD=hunter2"}
    )
    said = cli("import", folder, "--yes").err
    assert all(f"Skipped a/{name}: git ignores it" in said for name in ("run.log", "out", "__pycache__"))
    (about_env,) = (line for line in said.splitlines() if ".env" in line)
    assert "usually holds secrets" in about_env
    cli("export", "out")
    assert list(files_in(tmp_path / "out/skills/a")) == ["SKILL.md", "keep.log"]


def test_the_repository_around_a_folder_counts_and_a_tracked_file_stays(tmp_path):
    GitRepository(tmp_path / "r").commit({".gitignore": "*.log\nout\n", "skills/a/keep.log": "k"})
    assert served(write(tmp_path / "r/skills", WORKING)) == {"a/SKILL.md", "a/keep.log"}


@pytest.mark.parametrize(("pattern", "named"), [(".claude/", "."), (".claude/", ".claude/skills"), ("*", ".")])
def test_a_skill_that_is_itself_ignored_answers_to_its_own_rules(tmp_path, pattern, named):
    GitRepository(tmp_path / "r").commit({".gitignore": pattern, ".claude/settings.json": "{}"})
    write(tmp_path / "r/.claude/skills", WORKING | {"a/.gitignore": "*.log"})
    own = {path.partition("a/")[2] for path in served(tmp_path / "r" / named) if "a/" in path}
    assert own == {"SKILL.md", ".gitignore", "out/x"}


@pytest.mark.parametrize("order", [("crawl", "import"), ("import", "crawl")])
def test_a_folder_that_is_crawled_and_imported_is_listed_once(cli, tmp_path, order):
    folder = write(tmp_path / "mine", skills("a"))
    for command in order:
        cli(command, folder, *["--yes"] * (command == "import"))
    assert [row["state"] for row in cli.candidates()] == ["admitted"]
    assert [(row["skills"], row["admitted"]) for row in cli.json("sources")] == [(1, 1)]


def test_names_in_other_scripts_are_kept_and_get_telling_slugs(cli, tmp_path):
    names = ("周报", "发票报销", "отчёт")
    policy = {"skills/周报/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"}
    cli("crawl", write(tmp_path / "mine", skills(*names) | policy))
    cli("admit", 1, 2, 3, "--yes")
    assert {entry["name"]: (entry["slug"], entry["user_only"]) for entry in cli.json("list")} == {
        "周报": ("zhou-bao", True),
        "发票报销": ("fa-piao-bao-xiao", False),
        "отчёт": ("otchet", False),
    }


@pytest.mark.parametrize(
    ("name", "slug"), [("Café 🚀 Menü", "cafe-menu"), ("pdf转换", "pdf-zhuan-huan"), ("🚀", "skill")]
)
def test_slugs(name, slug):
    assert slugify(name) == slug


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (b"\xef\xbb\xbfinterface:\r\n  display_name: A\r\npolicy:\r\n  allow_implicit_invocation: False\r\n", True),
        (b"policy:\n  allow_implicit_invocation: true\n", False),
        (b"policy: [", False),
        (b"a: &x 1\nb: *x\n", False),
    ],
)
def test_codexs_policy_is_read_as_it_is_saved(policy, expected):
    assert is_user_only(parse(skill("a").encode()), policy) is expected


def test_names_that_windows_forbids_get_a_finding(cli, tmp_path):
    assert all(map(windows_problem, ["aux.md", "a/NUL", "com1.tar.gz", "what?.md", "12:30.txt", "notes./a", "a "]))
    assert not any(map(windows_problem, ["auxiliary.md", ".hidden/a.b", "console/x"]))
    cli("crawl", write(tmp_path / "mine", {"a/SKILL.md": skill("a"), "a/references/aux.md": "x"}))
    assert [f["file"] for f in cli.waiting("a")["findings"] if f["rule"] == "windows-name"] == ["references/aux.md"]
