"""Importing and crawling a person's own rosters and folders."""

import json

import pytest

from tests.skills.test_folder import WORKING
from tests.support import files_in, skill, skills, write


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


@pytest.mark.parametrize("order", [(["crawl"], ["import", "--yes"]), (["import", "--yes"], ["crawl"])])
def test_a_folder_that_is_crawled_and_imported_is_listed_once(cli, tmp_path, order):
    folder = write(tmp_path / "mine", skills("a"))
    for command in order:
        cli(command[0], folder, *command[1:])
    assert [row["state"] for row in cli.candidates()] == ["admitted"]
    assert [(row["skills"], row["admitted"]) for row in cli.json("sources")] == [(1, 1)]


def test_a_folder_keeps_its_names_and_bytes(cli, tmp_path):
    cli("import", write(tmp_path / "mine", {"x/SKILL.md": skill("My Skill")}), "--yes")
    cli("export", "out")
    assert (cli.names(), (tmp_path / "out/skills/my-skill/SKILL.md").read_text()) == (["My Skill"], skill("My Skill"))


def test_importing_again_applies_changes_and_keeps_decisions(cli, tmp_path):
    header = "name,description,kind,cost class,intents\n"
    cli("import", write(tmp_path, {"r.csv": f"{header}a,A.,skill,premium,code\nb,B.\nc,C."}) / "r.csv", "--yes")
    cli("revoke", "b", "--yes")
    cli("edit", "c", "--as", "d", "--yes")
    report = cli.json("import", write(tmp_path, {"r.csv": f"{header}a,A.,doc,,\nb,B.\nc,C."}) / "r.csv", "--yes")
    assert (report["imported"], report["unchanged"], cli.names()) == (1, 1, ["a", "d"])
    assert "b was revoked" in report["skipped"][0]["reason"]
    assert [cli.json("list")[0][key] for key in ("kind", "cost_class", "intents")] == ["doc", "light", []]


def test_a_name_in_another_script_is_kept(cli, tmp_path):
    policy = {"skills/周报/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"}
    cli("crawl", write(tmp_path / "mine", skills("周报", "отчёт") | policy))
    cli("admit", 1, 2, "--yes")
    assert {entry["name"]: (entry["slug"], entry["user_only"]) for entry in cli.json("list")} == {
        "周报": ("zhou-bao", True),
        "отчёт": ("otchet", False),
    }


def test_a_roster_is_imported_only_once(cli, tmp_path):
    write(tmp_path, {"t.json": json.dumps({"tools": [{"name": "PDF Tool", "description": "Fill forms."}]})})
    assert [cli.json("import", "t.json", "--yes")["imported"] for _ in range(2)] == [1, 0]
    (entry,) = cli.json("list")
    assert (entry["name"], entry["description"], entry["kind"]) == ("PDF Tool", "Fill forms.", "mcp-tool")


@pytest.mark.parametrize(
    ("row", "problem"),
    [("{oops", "line 2: not valid JSON"), ('{"name": "x", "description": "d", "intents": ["no"]}', "line 2: 'no'")],
)
def test_one_bad_row_stops_the_whole_import(cli, tmp_path, row, problem):
    write(tmp_path, {"a.jsonl": '{"name": "a", "description": "A."}\n' + row})
    assert problem in cli.fails("import", "a.jsonl", "--yes")
    assert (cli.names(), cli.candidates()) == ([], [])
