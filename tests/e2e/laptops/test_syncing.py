"""Syncing from a real desk's export, in a folder or in a git repository."""

import os
import subprocess
import sys

from tests.fakes.github import TOKEN
from tests.laptop.publisher import Publisher
from tests.support import GitRepository, Script, write


def test_a_private_repository_is_read_with_the_users_credential_helper(cli, admitted, github, setting, tmp_path):
    repository = GitRepository(tmp_path / "out")
    setting(export_folder=repository.folder, SKILLDESK_TOKEN="for-the-server")
    cli("export", "out")
    github.add("team/skills", git=repository.commit({"README.md": "Ours"}), private=True)
    url = f"{github.url}/team/skills.git"
    assert "your own git" in cli.fails("sync", url, "--to", "laptop")

    helper = Script(f"#!/bin/sh\necho username=x-access-token\necho password={TOKEN}\n")
    write(tmp_path, {"helper": helper, "user/.gitconfig": f"[credential]\nhelper = {tmp_path / 'helper'}\n"})
    assert len(cli.json("sync", url, "--to", "laptop")["installed"]) == 5
    cli("revoke", "slides", "--yes")
    repository.commit({})
    assert cli.json("sync", "--to", "laptop")["removed"] == ["slides"]
    cli("verify", "laptop")
    assert not any("for-the-server" in str(request.headers) for request in github.requests)


def test_an_export_may_be_a_folder_on_a_branch(cli, admitted, tmp_path):
    repository = GitRepository(tmp_path / "repository").commit({"README.md": "Ours"})
    repository.run("checkout", "-q", "-b", "site")
    cli("export", repository.folder / "public")
    repository.commit({}).run("checkout", "-q", "main")
    for place, cause in (("main", "does not hold register.json"), ("typo", "no branch typo")):
        assert cause in cli.fails("sync", f"{repository.url}#{place}", "--to", "laptop")
    assert len(cli.json("sync", f"{repository.url}#site:public", "--to", "laptop")["installed"]) == 5


def test_a_version_that_was_rolled_back_goes_though_its_successor_cannot_come(cli, admitted, tmp_path):
    (first,) = (row["sequence"] for row in cli.json("log") if row["name"] == "slides")
    cli("import", write(admitted, {"skills/slides/run.sh": Script("Harmful")}), "--yes")
    cli("export", "out")
    cli("sync", "out", "--to", "laptop")
    assert os.access("laptop/slides/run.sh", os.X_OK)
    cli("rollback", "slides", "--to", first, "--yes")
    write(tmp_path, {"out/skills/slides/SKILL.md": None})
    assert cli.json("sync", "--to", "laptop", code=1)["removed"] == ["slides"]
    assert not (tmp_path / "laptop/slides").exists()


def test_a_relative_export_folder_does_not_follow_the_current_one(cli, queued, setting, home):
    setting(export_folder="site")
    cli.admit("slides")
    assert (home / "site/skills/slides").is_dir()


def test_a_replaced_key_signs_the_next_export(cli, admitted):
    cli("export", "out")
    cli("sync", "out", "--to", "laptop")
    old = cli.json("key")["key"]
    new = cli.json("key", "--replace", "--yes")["key"]
    assert f"signed by {new}, not by {old}" in cli.fails("sync", "--to", "laptop")
    cli("sync", "--to", "laptop", "--trust", new)


def test_the_key_survives_a_backup_made_before_any_export(either_database, cli, setting, tmp_path):
    cli("want", "edit videos")
    assert "secret" in cli("backup", "copy.db").err
    key = cli.json("key")
    setting(home=tmp_path / "restored", database_url="")
    assert "no desk" in cli.fails("key")
    cli("restore", "copy.db")
    assert cli.json("key") == key


def test_syncing_loads_nothing_of_the_desk(tmp_path):
    script = """
import atexit, sys
from skilldesk.cli.main import run
atexit.register(lambda: print(*sys.modules, file=open("modules", "w")))
run()
"""
    command = ["connect", Publisher(tmp_path / "out").source, "--agent", "claude-code", "--no-timer", "--yes"]
    subprocess.run([sys.executable, "-c", script, *command], check=True, capture_output=True)
    modules = (tmp_path / "modules").read_text().split()
    assert "skilldesk.laptop.sync.run" in modules
    assert {"sqlalchemy", "sqlmodel", "alembic", "streamlit", "fastapi", "github"}.isdisjoint(modules)
    packages = {name.split(".")[1] for name in modules if name.startswith("skilldesk.")}
    assert packages.isdisjoint({"crawler", "daily", "export", "fleet", "health", "judge", "queue", "registry"})
