import os
import pty
import subprocess
import sys

import pytest

from tests.programs import NOWHERE, SKILLDESK
from tests.support import skill, write

HEAVY = {"anthropic", "alembic", "github", "numpy", "onnxruntime", "pydantic", "sqlalchemy", "streamlit", "tantivy"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "skilldesk", *arguments]
    log = subprocess.run(command, input='{"prompt": "!ls"}', capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.slow
def test_help_and_the_hook_import_nothing_heavy():
    assert imported_by("--help") & (HEAVY | {"typer"}) == {"typer"}
    assert imported_by("hook") & (HEAVY | {"typer", "skilldesk.settings.routing"}) == {"skilldesk.settings.routing"}


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["crawl", "./missing"], {}, "no folder"),
        (["crawl", "owner/repo"], {}, "Cannot reach GitHub"),
        (["crawl", "ext::sh -c x"], {}, "no folder"),
        (["crawl", "http://me:hunter2@127.0.0.1/r.git"], {}, "password"),
        (["crawl", "file:///missing"], {}, "git failed"),
        (["crawl", "file:///missing"], {"PATH": "/missing"}, "Install git"),
        (["list"], {"judge_daily_budget_usd": "lots"}, "judge.daily_budget_usd"),
        (["crawl", "~nobody-by-this-name/skills"], {}, "no folder"),
        (["crawl", "x" * 300], {}, "no folder"),
        (["run"], {"github_api_url": "http://127.0.0.1:abc"}, "github.api_url"),
        (["list"], {"daily_at": "7.30"}, "07:30"),
        (["import", "SKILL.md", "--yes"], {}, "Name the folder"),
        (["list"], {"daily_zone": "Mars/Base"}, "daily.zone"),
        (["list"], {"database_url": "mysql://me:hunter2@127.0.0.1/x"}, "database_url"),
        (["list"], {"home": "/dev/null/home"}, "SKILLDESK_HOME"),
        (["show", "99999999999999999999"], {}, "no candidate"),
        (["revoke", "nothing", "--yes"], {}, "not in the register"),
        (["import", "missing.csv", "--yes"], {}, "Cannot read"),
        (["verify", "."], {}, "neither an export"),
        (["eval"], {}, "no cases"),
        (["worker"], {}, "database_url"),
        (["up", "--host", "0.0.0.0"], {}, "without sign-in"),
        (["up"], {"signin_client_id": "half"}, "Sign-in also needs"),
    ],
)
def test_a_fault_is_one_line_that_names_the_cause(cli, setting, arguments, variables, cause):
    setting(**variables)
    (line,) = cli(*arguments, code=1).err.splitlines()
    assert cause in line and "hunter2" not in line


def test_a_wrong_token_is_named(cli, github, setting):
    setting(GITHUB_TOKEN="wrong")
    assert "refused GITHUB_TOKEN" in cli.fails("crawl", "o/r")


def test_one_failed_source_gives_exit_code_3(cli, source):
    report = cli.json("crawl", "./missing", source, code=3)
    assert (report["new"], len(report["failed"])) == (5, 1)


@pytest.mark.slow
def test_a_decision_is_confirmed_on_a_terminal_or_needs_yes(cli, queued):
    assert "--yes" in cli("admit", 1, code=2).err
    for answer, count in ((b"n\n", 0), (b"y\n", 1)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        ran = subprocess.run([SKILLDESK, "admit", "1"], stdin=terminal, capture_output=True, text=True)
        assert "Admit 1 candidate?" in ran.stderr and len(cli.names()) == count


def test_skill_text_cannot_drive_the_terminal(cli, tmp_path):
    text = "[red]x\x1b]0;title\x07"
    cli("crawl", write(tmp_path / "s", {"SKILL.md": skill("a", text, text)}))
    cli.admit("a")
    for command in (["queue", "--all"], ["show", 1], ["show", 1, "--file", "SKILL.md"], ["list"], ["log"], ["sources"]):
        assert "\x1b" not in cli(*command).out
    assert "[red]x⟦U+001B⟧" in cli("list").out


@pytest.mark.slow
def test_a_time_zone_without_a_name_is_one_line(setting):
    setting(TZ="UTC+3")
    (line,) = subprocess.run([SKILLDESK, "queue"], capture_output=True, text=True).stderr.splitlines()
    assert "daily.zone" in line


def test_doctor_finds_settings_that_point_nowhere(cli, setting):
    setting(judge_rubric="nope.txt", judge_scanners={"lint": ["not-installed"]}, router_server_url=NOWHERE)
    assert [row["name"] for row in cli.json("doctor", code=1) if row["status"] == "failed"] == [
        "rubric",
        "lint",
        "server",
    ]
