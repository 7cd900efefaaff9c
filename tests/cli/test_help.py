"""`--help`, shell completion, tables and progress."""

import re

import pytest
import typer.main

from skilldesk.cli.main import HELP_GROUPS, app
from skilldesk.cli.output import show_rows, working
from skilldesk.progress import Count

COMMANDS = {name: command for name, command in typer.main.get_command(app).commands.items() if not command.hidden}
PARENTS = [name for name, command in COMMANDS.items() if hasattr(command, "commands")]


def test_every_command_is_in_one_group():
    assert sorted(" ".join(HELP_GROUPS.values()).split()) == sorted(COMMANDS)


def test_every_summary_is_one_whole_line(cli):
    groups = cli("--help").out.partition("Start here:")[2]
    rows = [line.split(maxsplit=1) for line in groups.splitlines() if line.startswith(" ")]
    assert sorted(name for name, _ in rows) == sorted(COMMANDS)
    assert [name for name, summary in rows if not summary.endswith(".")] == []


@pytest.mark.parametrize("parent", PARENTS)
def test_no_summary_of_a_subcommand_is_cut_off(cli, parent):
    assert "..." not in cli(parent, "--help").out.partition("Commands:")[2]


def test_the_shell_completes_a_command(cli, monkeypatch):
    monkeypatch.setenv("_SKILLDESK_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "skilldesk rev")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert cli().out.split() == ["revoke"]


def test_a_terminal_gets_a_bar_with_names_as_plain_text(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with working() as progress:
        progress(Count("Reading [red]kit", 1, 2))
    drawn = capsys.readouterr().err
    assert "Reading [red]kit: 1 of 2" in drawn
    assert "━" in drawn


def test_no_option_shows_a_python_type(cli):
    options = [cli(name, "-h").out.partition("Options:")[2] for name in COMMANDS]
    assert re.findall(r"<(?:str|int|list|path).*?>", "".join(options)) == []


def test_a_narrow_terminal_cuts_a_rows_end_and_never_its_number(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "20")
    row = {"id": 12345, "source": "example/" + "long" * 10, "description": "Makes decks."}
    show_rows([row], list(row), False, "")
    assert capsys.readouterr().out.splitlines()[1] == "12345  example/long…"


def test_checking_a_repository_counts_its_skills(cli, source, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "Checking skills: 4 of 5" in cli("check", source).err
