"""Rosters and test sets, as editors and spreadsheets save them."""

import json

import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.router.evaluate import Case, read_cases
from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_roster
from tests.judge.inert import zipped
from tests.support import write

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


def entries_in(folder, name, content):
    return [item.snapshot for item in read_roster(write(folder, {name: content}) / name, Limits()).items]


def test_cases_load_from_a_spreadsheet(tmp_path):
    write(tmp_path, {"c.csv": 'Task;Expect\r\nmake slides;"a, b"\r\nhello;\r\n'})
    assert read_cases(tmp_path / "c.csv", 1000) == [Case("make slides", ["a", "b"]), Case("hello", [])]


def test_a_json_string_is_one_expected_name(tmp_path):
    write(tmp_path, {"c.jsonl": '{"task": "t", "expect": "Sales, EMEA"}'})
    assert read_cases(tmp_path / "c.jsonl", 1000) == [Case("t", ["Sales, EMEA"])]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_entries(tmp_path, name):
    entries = entries_in(tmp_path, name, FORMS[name])
    assert [{"name": entry.name, "description": entry.description} for entry in entries] == ROWS
    assert {entry.kind for entry in entries} == {"mcp-tool" if name == "tools.json" else "skill"}


def test_a_tool_needs_no_description(tmp_path):
    tools = json.dumps({"tools": [{"name": "a", "title": "Add up"}, {"name": "b"}]})
    assert [entry.description for entry in entries_in(tmp_path, "t.json", tools)] == ["Add up", "b"]


def test_a_key_may_be_written_with_escapes(tmp_path):
    assert len(entries_in(tmp_path, "a.json", '{"sk\\u0069lls": ' + json.dumps(ROWS) + "}")) == 2


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.jsonl", FORMS["lines.jsonl"] + "\n{oops", "line 3: not valid JSON"),
        ("a.jsonl", FORMS["lines.jsonl"] + '\n{"name": "x"}', 'line 3: "description" is missing'),
        ("a.json", json.dumps([ROWS[0], {"name": "x", "description": "d", "kind": "?"}], indent=1), 'line 6: "kind"'),
        ("a.csv", CSV + "café,Again.\n", "line 4: the name 'café' is already used"),
        ("a.json", '{ "tools": [\n{},\n{oops}]}', "line 3: not valid JSON"),
        ("a.csv", "name,description,disable-model-invocation\na,A.,VERDADERO", "must be true or false"),
        ("a.xlsx", zipped("xl/workbook.xml", b"<workbook/>"), "Save it as CSV"),
        ("a.csv", CSV + "x,one, two\n", "line 4: not valid CSV"),
        ("a.csv", CSV.encode("cp1252"), "line 3: the encoding is not UTF-8"),
        ("a.csv", CSV.encode("utf-16"), "line 1: the encoding is not UTF-8"),
        ("a.csv", "title,text\na,b\n", "no header row with name and description"),
    ],
    ids=lambda value: "",
)
def test_a_bad_row_is_named(tmp_path, name, content, problem):
    with pytest.raises(SkilldeskError, match=problem):
        entries_in(tmp_path, name, content)
