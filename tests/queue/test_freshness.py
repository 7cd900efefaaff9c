"""Freshness from facts."""

import json
from datetime import UTC, date, datetime

import pytest

from skilldesk.queue import freshness
from skilldesk.queue.subjects import subjects_of
from skilldesk.queue.target_versions import acts_on
from skilldesk.skills.files import File
from skilldesk.stack.releases import end_of_life
from tests.support import GitRepository, skill, skills, write


def pinned(name, line):
    return {f"skills/{name}/SKILL.md": skill(name, f"Build it so:\n\n```\n{line}\n```\n")}


@pytest.mark.parametrize(
    ("technology", "version", "end"),
    [
        ("Python", "3.8", date(2024, 10, 7)),
        ("Python", "3.1", date(2012, 4, 9)),
        ("Node.js", "18.17", date(2025, 4, 30)),
        ("Vue", "2", date(2023, 12, 31)),
        ("Python", "3", None),
        ("Node.js", "99", None),
        ("React", "16", None),
        ("Fortran", "77", None),
    ],
)
def test_ends_of_life(technology, version, end):
    assert end_of_life(technology, version) == end


@pytest.mark.parametrize(
    ("description", "body", "expected"),
    [
        ("Builds images.", "FROM python:3.10-slim\nFROM python:3.8", "Python@3.8,3.10"),
        ("Builds images.", "node-version: '16'\nimage: postgres:12", "Node.js@16|PostgreSQL@12"),
        ("Builds images.", '<TargetFramework>net6.0</TargetFramework> "next": "^13.4"', ".NET@6.0|Next.js@13.4"),
        ("Upgrade Django 3.2 to 5.2.", "", "Django@3.2,5.2"),
        ("Builds images.", "Python 2.7 is dead. redis:6379 python:3 <TargetFramework>net48", ""),
    ],
)
def test_the_versions_that_a_skill_acts_on(description, body, expected):
    assert acts_on([File("SKILL.md", body.encode())], subjects_of("kit", description, "kit/SKILL.md")) == expected


def test_an_ended_version_lowers_freshness_unless_the_team_is_on_it(cli, source):
    cli("crawl", write(source, pinned("old", "FROM node:18") | pinned("new", "FROM node:99")))
    old, new = cli.waiting("old"), cli.waiting("new")
    assert old["stale"] == ["It acts on Node.js 18, whose support ended on 2025-04-30."] and new["stale"] == []
    assert old["freshness"] < new["freshness"] and old["stale"][0] in cli("show", "old").out
    verdict = cli.json("show", "old")["verdict"]
    cli("profile", "say", "We use Node.js 18")
    assert cli.waiting("old")["freshness"] == new["freshness"] and cli.json("show", "old")["verdict"] == verdict


def test_the_profile_is_never_sent_to_the_judge(cli, source, claude):
    cli("profile", "say", "We use Svelte 5")
    cli("crawl", write(source, pinned("old", '"svelte": "^4.0"')))
    cli("judge")
    assert claude.requests and not any("Svelte 5" in json.dumps(request.json) for request in claude.requests)


@pytest.mark.slow
def test_the_curator_is_told_once_when_an_entry_goes_stale(cli, source, setting, monkeypatch):
    setting(github_search=False)
    cli("crawl", write(source, pinned("hooks", '"react": "^17.0"') | pinned("images", "FROM node:26")))
    cli("admit", "hooks", "images", "--yes")
    assert cli.json("run")["stale"] == []
    cli("profile", "say", "We use React 19")
    assert "hooks has gone stale. It acts on React 17.0, and you use 19." in cli("run").err
    assert cli.json("run")["stale"] == []
    monkeypatch.setattr(freshness, "now", lambda: datetime(2029, 5, 1, tzinfo=UTC))
    assert "support ended on 2029-04-30" in cli.json("updates")["stale"][1]["reasons"][0]
    assert [bool(row["stale"]) for row in cli.json("list")] == [True, True]


@pytest.mark.slow
def test_a_bulk_commit_is_no_change_of_substance(cli, tmp_path):
    names = [f"kit-{letter}" for letter in "abcdefghijkl"]
    repository = GitRepository(tmp_path / "repository").commit(skills(*names), date="2024-01-05")
    repository.commit({"skills/kit-a/notes.md": "More."}, date="2025-03-01")
    stamped = {f"skills/{name}/SKILL.md": skill(name, front="license: MIT\n") for name in [*names, "kit-new"]}
    cli("crawl", repository.commit(stamped, date="2026-06-01").url)
    changed = {row["name"]: row["last_change"][:10] for row in cli.candidates()}
    assert (changed["kit-a"], changed["kit-b"], changed["kit-new"]) == ("2025-03-01", "2024-01-05", "2026-06-01")
