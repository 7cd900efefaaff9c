"""Syncing with no server: from a git repository, with the user's own credentials."""

import pytest

from skilldesk.laptop.sync.download import is_web, source_address
from tests.fakes.github import TOKEN
from tests.support import GitRepository, Script, write


@pytest.mark.parametrize(
    ("source", "is_a_site"),
    [
        ("https://skills.example.com/", True),
        ("https://team.github.io/skills/index.html", True),
        ("https://raw.githubusercontent.com/team/skills/main/register.json", True),
        ("https://github.com/team/skills", False),
        ("https://git.example.com/team/skills.git#main:site", False),
        ("https://team@dev.azure.com/team/project/_git/skills", False),
        ("git+https://git.example.com/team/skills", False),
        ("git@github.com:team/skills.git", False),
        ("ssh://git@example.com/skills", False),
    ],
)
def test_a_git_url_is_told_from_a_site(source, is_a_site):
    address = source_address(source)
    assert is_web(address) == is_a_site and source.startswith(address)


@pytest.mark.slow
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


@pytest.mark.slow
def test_an_export_may_be_a_folder_on_a_branch(cli, admitted, tmp_path):
    repository = GitRepository(tmp_path / "repository").commit({"README.md": "Ours"})
    repository.run("checkout", "-q", "-b", "site")
    cli("export", repository.folder / "public")
    repository.commit({}).run("checkout", "-q", "main")
    for place, cause in (("main", "does not hold register.json"), ("typo", "no branch typo")):
        assert cause in cli.fails("sync", f"{repository.url}#{place}", "--to", "laptop")
    assert len(cli.json("sync", f"{repository.url}#site:public", "--to", "laptop")["installed"]) == 5
