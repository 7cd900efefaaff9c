"""Rosters and test sets, as editors and spreadsheets save them."""

import json

import pytest

from skilldesk.router.evaluate import Case, read_cases
from tests.support import skill, write

ROWS = [{"name": "PDF Tool", "description": "Fill forms, then flatten."}, {"name": "café", "description": "Order."}]
CSV = 'name,description\nPDF Tool,"Fill forms, then flatten."\ncafé,Order.\n'
FORMS = {
    "lines.jsonl": "\n".join(map(json.dumps, ROWS)),
    "windows.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)),
    "list.json": json.dumps(ROWS, indent=2),
    "tools.json": json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": ROWS}}),
    "described.json": json.dumps({"name": "Ours", "description": "All.", "old": {"skills": ["x"]}, "skills": ROWS}),
    "plain.csv": CSV,
    "pasted.csv": f"```csv\n{CSV}```\n",
    "excel.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "titled.csv": "Ours;;\n;;\n Name ;DESCRIPTION;Owner\nPDF Tool;Fill forms, then flatten.;me\n;;\ncafé;Order.;\n",
    "tabs.txt": "description\tname\rFill forms, then flatten.\tPDF Tool\rOrder.\tcafé",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_register(cli, tmp_path, name):
    write(tmp_path, {name: FORMS[name]})
    assert [cli.json("import", name, "--yes")["imported"] for _ in range(2)] == [2, 0]
    entries = cli.json("list")
    assert [{key: entry[key] for key in ("name", "description")} for entry in entries] == ROWS
    assert {entry["kind"] for entry in entries} == {"mcp-tool" if name == "tools.json" else "skill"}


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.jsonl", FORMS["lines.jsonl"] + "\n{oops", "line 3: not valid JSON"),
        ("a.jsonl", FORMS["lines.jsonl"] + '\n{"name": "x"}', 'line 3: "description" is missing'),
        ("a.jsonl", FORMS["lines.jsonl"] + '\n{"name": "x", "description": "d", "intents": ["no"]}', "line 3: 'no'"),
        ("a.json", json.dumps([ROWS[0], {"name": "x", "description": "d", "kind": "?"}], indent=1), 'line 6: "kind"'),
        ("a.csv", CSV + "café,Again.\n", "line 4: the name 'café' is already used"),
        ("a.json", '{ "tools": [\n{},\n{oops}]}', "line 3: not valid JSON"),
        ("a.csv", "name,description,disable-model-invocation\na,A.,VERDADERO", "must be true or false"),
        ("a.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("a.csv", CSV + "x,one, two\n", "line 4: not valid CSV"),
        ("a.csv", CSV.encode("cp1252"), "line 3: the encoding is not UTF-8"),
        ("a.csv", "title,text\na,b\n", "no header row with name and description"),
    ],
    ids=lambda value: "",
)
def test_a_bad_row_is_named_and_nothing_is_imported(cli, tmp_path, name, content, problem):
    write(tmp_path, {name: content})
    assert problem in cli.fails("import", name, "--yes")
    assert (cli.names(), cli.candidates()) == ([], [])


def test_cases_load_from_a_spreadsheet(tmp_path):
    write(tmp_path, {"c.csv": 'Task;Expect\r\nmake slides;"a, b"\r\nhello;\r\n'})
    assert read_cases(tmp_path / "c.csv", 1000) == [Case("make slides", ["a", "b"]), Case("hello", [])]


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


def test_a_tool_needs_no_description(cli, tmp_path):
    write(tmp_path, {"t.json": json.dumps({"tools": [{"name": "a", "title": "Add up"}, {"name": "b"}]})})
    cli("import", "t.json", "--yes")
    assert [entry["description"] for entry in cli.json("list")] == ["Add up", "b"]


def test_a_json_string_is_one_expected_name(tmp_path):
    write(tmp_path, {"c.jsonl": '{"task": "t", "expect": "Sales, EMEA"}'})
    assert read_cases(tmp_path / "c.jsonl", 1000) == [Case("t", ["Sales, EMEA"])]
