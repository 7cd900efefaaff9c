"""How ended versions, the profile and a repository's history bear on a skill's freshness."""

import json
from datetime import UTC, datetime

from skilldesk.queue import freshness
from tests.support import GitRepository, skill, skills, write


def made_for(name, product):
    return {f"skills/{name}/SKILL.md": skill(name, description=f"Build services with {product}.")}


def test_an_ended_version_lowers_freshness_unless_the_team_is_on_it(cli, source):
    cli("crawl", write(source, made_for("old", "Node.js 18") | made_for("new", "Node.js 99")))
    old, new = cli.waiting("old"), cli.waiting("new")
    assert old["stale"] == ["It is for Node.js 18, whose support ended on 2025-04-30."] and new["stale"] == []
    assert old["freshness"] < new["freshness"] and old["stale"][0] in cli("show", "old").out
    verdict = cli.json("show", "old")["verdict"]
    cli("profile", "say", "We use Node.js 18")
    assert cli.waiting("old")["freshness"] == new["freshness"] and cli.json("show", "old")["verdict"] == verdict


def test_the_profile_is_never_sent_to_the_judge(cli, source, claude):
    cli("profile", "say", "We use Svelte 5")
    cli("crawl", write(source, made_for("old", "Svelte 4")))
    cli("judge")
    assert claude.requests and not any("Svelte 5" in json.dumps(request.json) for request in claude.requests)


def test_the_curator_is_told_once_when_an_entry_goes_stale(cli, source, setting, monkeypatch):
    setting(github_search=False)
    cli("crawl", write(source, made_for("hooks", "React 17.0") | made_for("images", "Node.js 26")))
    cli("admit", "hooks", "images", "--yes")
    assert cli.json("run")["stale"] == []
    cli("profile", "say", "We use React 19")
    assert "hooks has gone stale. It is for React 17.0, and you use 19." in cli("run").err
    assert cli.json("run")["stale"] == []
    monkeypatch.setattr(freshness, "now", lambda: datetime(2029, 5, 1, tzinfo=UTC))
    assert "support ended on 2029-04-30" in cli.json("updates")["stale"][1]["reasons"][0]
    assert [bool(row["stale"]) for row in cli.json("list")] == [True, True]


def test_a_bulk_commit_is_no_change_of_substance(cli, tmp_path):
    names = [f"kit-{letter}" for letter in "abcdefghijkl"]
    repository = GitRepository(tmp_path / "repository").commit(skills(*names), date="2024-01-05")
    repository.commit({"skills/kit-a/notes.md": "More."}, date="2025-03-01")
    stamped = {f"skills/{name}/SKILL.md": skill(name, front="license: MIT\n") for name in [*names, "kit-new"]}
    cli("crawl", repository.commit(stamped, date="2026-06-01").url)
    changed = {row["name"]: row["last_change"][:10] for row in cli.candidates()}
    assert (changed["kit-a"], changed["kit-b"], changed["kit-new"]) == ("2025-03-01", "2024-01-05", "2026-06-01")
