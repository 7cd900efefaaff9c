"""The daily run, as timers and workflows start it."""

import configparser
import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.fakes.loopback import Loopback, Reply
from tests.programs import SKILLDESK
from tests.support import ROOT, Script, skill, skills, write

SCHEDULES = ROOT / "schedules"


def test_two_processes_run_it_once(cli, github, desk):
    github.add("o/r", skills("a"), topics=["agent-skills"])
    both = [subprocess.Popen([SKILLDESK, "run", "--if-due", "--json"], stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(b'"done"' in process.communicate()[0] for process in both) == [False, True]
    assert cli.json("run", "--if-due") == {"status": "not due"}


def test_the_webhook_gets_skill_text_as_text(cli, github, setting):
    text = "<!channel> <https://example.invalid|click> & *bold*"
    github.add("o/r", {"SKILL.md": skill("a", description=text)}, topics=["agent-skills"])
    with Loopback(lambda request: Reply(500 if slack.requests[1:] else 200)) as slack:
        setting(daily_webhook_url=f"{slack.url}/secret-path")
        cli("run")
        failed = cli("run").err
    sent = slack.requests[0]
    assert b"<" not in sent.body and b"&lt;!channel&gt;" in sent.body and "1 new" in sent.json["text"]
    assert {block["text"]["type"] for block in sent.json["blocks"]} == {"plain_text"}
    assert "HTTP 500" in failed and "secret-path" not in failed


def scheduled_command(path):
    if path.suffix == ".plist":
        return plistlib.loads(path.read_bytes())["ProgramArguments"]
    if path.suffix == ".cron":
        return ["sh", "-c", path.read_text().splitlines()[-1].split(maxsplit=5)[5]]
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(path)
    return shlex.split(unit["Service"]["ExecStart"].replace("%h", os.environ["HOME"]))


@pytest.mark.parametrize("kind", ["service", "cron", "plist"])
def test_the_scheduled_commands_work(cli, github, tmp_path, kind):
    # This takes the program's place and keeps its arguments, which are then run in this process.
    write(tmp_path, {"user/.local/bin/skilldesk": Script(f'#!/bin/sh\nprintf "%s\\n" "$@" > {tmp_path}/arguments\n')})

    def run(job):
        subprocess.run(scheduled_command(SCHEDULES / f"skilldesk-{job}.{kind}"), check=True)
        arguments = (tmp_path / "arguments").read_text()
        cli(*arguments.replace("https://skills.example.com", str(tmp_path / "out")).splitlines())

    github.add("o/r", skills("a"), topics=["agent-skills"])
    run("daily")
    cli.admit("a")
    cli("export", "out")
    run("sync")
    assert (tmp_path / "user/.claude/skills/a/SKILL.md").read_text() == skill("a")


def workflow_step():
    (job,) = yaml.safe_load((SCHEDULES / "github-actions.yml").read_text())["jobs"].values()
    (step,) = (step for step in job["steps"] if "skilldesk run" in step.get("run", ""))
    return step


def run_workflow(event):
    variables = os.environ | {"GITHUB_EVENT_NAME": event}
    return subprocess.run(["bash", "-e", "-c", workflow_step()["run"]], env=variables, capture_output=True, text=True)


def test_the_workflow_runs_when_asked_and_fails_on_a_refused_key(cli, source, github, claude, setting, new_database):
    Path(".venv").symlink_to(sys.prefix)
    setting(database_url=new_database())
    cli("crawl", source)
    assert "Run done" in run_workflow("schedule").stderr
    not_due = run_workflow("schedule")
    assert (not_due.returncode, not_due.stderr) == (0, "")
    cli("crawl", write(source, {"skills/slides/SKILL.md": skill("slides", "Changed.")}))
    setting(ANTHROPIC_API_KEY="wrong")
    asked = run_workflow("workflow_dispatch")
    assert asked.returncode == 1 and "refused ANTHROPIC_API_KEY" in asked.stderr


def test_the_workflow_runs_the_daily_job_against_a_shared_database():
    step = workflow_step()
    assert {"SKILLDESK_DATABASE_URL", "GITHUB_TOKEN"} <= step["env"].keys()
    ran = subprocess.run(["bash", "-e", "-c", step["run"]], env={"SKILLDESK_DATABASE_URL": ""}, capture_output=True)
    assert ran.returncode and b"Set this repository secret" in ran.stderr


def test_a_timer_fetches_the_model_only_when_a_run_is_due(cli, github, setting):
    setting(router_model="absent/model")
    assert ["absent/model" in cli("run", "--if-due").err for _ in range(2)] == [True, False]


def test_the_workflow_says_what_its_database_secret_can_do():
    assert "can sign and admit" in (ROOT / "schedules/github-actions.yml").read_text()
