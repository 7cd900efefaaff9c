"""A laptop takes a register only from the key that it trusts."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import files_in


@pytest.fixture
def laptop(cli, admitted, setting, tmp_path):
    setting(export_folder=tmp_path / "out")
    cli("export", "out")
    cli("sync", "out", "--to", "laptop")
    return tmp_path / "laptop"


def without(*keys):
    return lambda text: json.dumps({key: value for key, value in json.loads(text).items() if key not in keys})


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (lambda text: text.replace("PDF", "Edited"), "changed after it was signed"),
        (without("signature"), "not signed"),
        (without("signature", "key", "history", "withdrawn"), "not signed"),
    ],
)
def test_a_rewritten_or_unsigned_register_changes_nothing(cli, laptop, rewrite, cause):
    cli("revoke", "slides", "--yes")
    before, register = files_in(laptop), Path("out/register.json")
    register.write_text(rewrite(register.read_text()))
    for options in ([], ["--reset"]):
        problem = cli.fails("sync", "out", "--to", laptop, *options)
        assert all(words in problem for words in ("Revocations are not arriving", cause, "--trust KEY"))
    assert files_in(laptop) == before
    assert cause in cli.fails("sync", "out", "--to", "another")
    cli("verify", "out", code=1)


def test_a_new_key_is_taken_only_when_given(cli, laptop):
    old, new = cli.json("key")["key"], cli.json("key", "--replace", "--yes")["key"]
    cli("revoke", "slides", "--yes")
    shutil.copytree("out", "elsewhere")
    for arguments in (["out"], ["out", "--reset"], ["elsewhere", "--reset"], ["out", "--trust", old]):
        assert f"signed by {new}, not by {old}" in cli.fails("sync", *arguments, "--to", laptop)
    assert "not a key" in cli.fails("sync", "out", "--to", laptop, "--trust", new[:-1])
    assert cli.json("sync", "out", "--to", laptop, "--trust", new)["removed"] == ["slides"]
    cli("sync", "--to", laptop)


def test_a_key_that_was_given_is_needed_from_the_first_sync(cli, laptop):
    shutil.copytree("out", "elsewhere")
    assert "signed by" in cli.fails("sync", "elsewhere", "--to", "new", "--trust", "0" * 64)
    assert not Path("new").exists()


def test_reset_switches_to_another_teams_register(cli, laptop, admitted, setting, tmp_path):
    setting(home=tmp_path / "theirs", export_folder=tmp_path / "their-export")
    cli("import", admitted / "skills/slides", "--yes")
    cli("sync", "their-export", "--to", laptop, code=1)
    assert cli.json("sync", "their-export", "--to", laptop, "--reset")["unchanged"] == 1


def test_the_key_survives_a_backup_made_before_any_export(either_database, cli, setting, tmp_path):
    cli("want", "edit videos")
    assert "secret" in cli("backup", "copy.db").err
    key = cli.json("key")
    setting(home=tmp_path / "restored", database_url="")
    assert "no desk" in cli.fails("key")
    cli("restore", "copy.db")
    assert cli.json("key") == key
