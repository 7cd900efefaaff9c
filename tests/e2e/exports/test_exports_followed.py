"""The desk keeps its exports current, and says where a revocation has not arrived."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import GitRepository, Script, files_in, skill, write

RUNS_WIPER = "Run `python ../wiper/scripts/clean.py` first."


def exported(folder):
    return [entry["name"] for entry in json.loads(Path(folder, "register.json").read_bytes())["entries"]]


def not_arrived(cli):
    return [row["detail"] for row in cli.json("doctor", code=None) if row["name"] == "revocation"]


def test_an_export_of_a_collection_that_was_removed_still_follows(cli, admitted):
    cli("collection", "add", "office", "slides", "--yes")
    cli("export", "office", "--collection", "office")
    cli("collection", "remove", "office", "--yes")
    cli("revoke", "slides", "--yes")
    assert exported("office") == [] and not Path("office/skills/slides").exists()


def test_a_folder_that_no_longer_holds_the_export_is_left_alone_and_named_until_forgotten(cli, admitted, tmp_path):
    cli("export", "out")
    Path("out").rename("moved")
    write(tmp_path, {"out/mine.txt": "Mine"})
    assert f"slides has not reached the export in {tmp_path / 'out'}" in cli("revoke", "slides", "--yes").err
    assert list(files_in(tmp_path / "out")) == ["mine.txt"]
    assert "moved, deleted or replaced" in cli.json("export", "--list")[0]["problem"]
    cli("export", "out", "--forget")
    assert not_arrived(cli) == [] == cli.json("export", "--list")


def test_an_empty_desk_does_not_overwrite_another_desks_export(cli, admitted, setting, tmp_path):
    cli("export", "out")
    setting(home=tmp_path / "empty", export_folder=tmp_path / "out")
    cli("want", "edit videos")
    assert len(exported("out")) == 5


def test_a_clone_is_named_until_the_revocation_is_pushed(cli, admitted, setting, tmp_path):
    clone = GitRepository(tmp_path / "clone")
    clone.run("init", "-q", "--bare", "../remote.git")
    clone.run("remote", "add", "origin", "../remote.git")
    setting(export_folder=clone.folder / "site")
    cli("export", clone.folder / "site")
    clone.commit({}).run("push", "-q", "origin", "main")
    cli("import", write(admitted, {"skills/slides/SKILL.md": skill("slides", "Newer.")}), "--yes")
    assert "slides has not been committed and pushed" in cli("revoke", "slides", "--yes").err
    clone.commit({})
    assert len(not_arrived(cli)) == 1
    clone.run("push", "-q", "origin", "main")
    assert not_arrived(cli) == []


def test_an_export_on_an_idle_machine_is_named_until_it_has_followed(postgres, cli, source, setting, home, tmp_path):
    cli("import", source, "--yes")
    cli("export", "out")
    setting(home=tmp_path / "another machine")
    assert "slides has not reached the export" in cli("revoke", "slides", "--yes").err
    cli("doctor", code=1)
    setting(home=home)
    cli("route", "anything")
    setting(home=tmp_path / "another machine")
    assert not_arrived(cli) == [] and "slides" not in exported("out")


@pytest.mark.parametrize("knower", ["home", "export"])
def test_a_restore_repeats_the_revocations_that_this_machine_knows_of(cli, admitted, home, setting, tmp_path, knower):
    if knower == "export":
        cli("export", "out")
    cli("backup", "copy.db")
    cli("revoke", "slides", "mastodon", "--yes")
    cli("undo", cli.json("log")[-1]["sequence"], "--yes")
    if knower == "export":
        setting(home=tmp_path / "restored")
    else:
        for file in home.glob("skilldesk.db*"):
            file.unlink()
    assert "Revoked slides again" in cli("restore", "copy.db").err
    assert "slides" not in cli.names() and "mastodon" in cli.names()


def test_a_restore_repeats_a_rollback_as_a_rollback(cli, admitted, home):
    cli("import", write(admitted, {"skills/slides/SKILL.md": skill("slides", "Worse.")}), "--yes")
    cli("backup", "copy.db")
    cli("undo", "--yes")
    for file in home.glob("skilldesk.db*"):
        file.unlink()
    assert "Rolled slides back again" in cli("restore", "copy.db").err
    cli("export", "out")
    assert Path("out/skills/slides/SKILL.md").read_text() == skill("slides")


def test_a_restore_into_another_home_takes_an_export_over_only_when_asked(cli, admitted, setting, tmp_path):
    cli("export", "out")
    cli("backup", "copy.db")
    setting(home=tmp_path / "restored")
    assert f"`skilldesk export {tmp_path / 'out'}`" in cli("restore", "copy.db").err
    assert "takes it over" in cli("revoke", "slides", "--yes").err and "slides" in exported("out")
    cli("export", "out")
    assert not_arrived(cli) == [] and len(cli.json("export", "--list")) == 1


def test_a_collection_that_the_last_release_stored_as_typed_is_still_exported(cli, admitted, home, tmp_path):
    cli("collection", "add", "data-science", "slides", "mastodon", "--yes")
    cli("export", "out", "--collection", "data-science")
    write(home, {"exports.json": json.dumps({str(tmp_path / "out"): {"collections": ["Data Science"]}})})
    cli("revoke", "slides", "--yes")
    assert exported("out") == ["mastodon"]


def test_a_revocation_that_cannot_be_written_says_that_the_skill_is_still_served(cli, admitted, home, setting):
    setting(lock_seconds=0.01)
    with closing(sqlite3.connect(home / "skilldesk.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "still served: slides" in cli.fails("revoke", "slides", "--yes")


@pytest.fixture
def carrier(cli, tmp_path):
    """report, which carries a script of wiper's. Both are admitted."""
    files = {"wiper/SKILL.md": skill("wiper"), "wiper/scripts/clean.py": Script()}
    source = write(tmp_path / "kit", files | {"report/SKILL.md": skill("report", RUNS_WIPER)})
    cli("crawl", source)
    cli("admit", "wiper", "report", "--yes")
    return source


def test_a_revocation_offers_to_take_the_entries_that_carry_its_files(cli, carrier):
    assert "would go on serving them: report" in cli("revoke", "wiper", "--with-carriers", "--yes").err
    assert cli.names() == []


def test_an_entry_that_carries_a_revoked_file_is_named_until_a_person_keeps_it(cli, carrier):
    said = "report still serves carried/wiper/scripts/clean.py, a file of the revoked wiper."
    assert said in cli("revoke", "wiper", "--yes").err and not_arrived(cli) == [said]
    assert "change nothing" in cli.fails("edit", "report", "--yes")
    cli("edit", "report", "--reason", "Only its prompt was at fault", "--yes")
    assert not_arrived(cli) == []


def test_admitting_or_importing_a_revoked_file_needs_a_reason(cli, carrier, tmp_path):
    cli("revoke", "wiper", "--with-carriers", "--yes")
    copy = write(shutil.copytree(carrier, tmp_path / "copy"), {"report/SKILL.md": skill("digest", RUNS_WIPER)})
    assert "revoked-file" in cli.fails("import", copy, "--yes")
    cli("crawl", copy)
    assert "revoked-file" in cli.fails("admit", "digest", "--yes")
    (decision,) = cli.json("admit", "digest", "--reason", "It is harmless here", "--yes")
    assert decision["findings"][0]["rule"] == "revoked-file" and not_arrived(cli) == []


def test_the_app_says_where_a_revocation_has_not_arrived_until_it_has(open_app, cli, tmp_path):
    tab = open_app()
    cli.admit("slides")
    clone = GitRepository(tmp_path / "clone")
    cli("export", clone.folder)
    clone.commit({})
    cli("revoke", "slides", "--yes")
    tab.page.reload()
    tab.shows("The revocation of slides has not been committed and pushed")
    clone.commit({})
    tab.go("Register")
    tab.shows("The register is empty")
    assert "has not been committed" not in tab.page.inner_text("body")


def test_a_restored_desk_names_only_what_an_export_still_holds(cli, admitted, setting, tmp_path):
    cli("export", "out")
    cli("backup", "copy.db")
    cli("revoke", "mastodon", "--yes")
    setting(home=tmp_path / "restored")
    cli("restore", "copy.db")
    assert "The revocation of slides has not reached" in cli("revoke", "slides", "--yes").err
