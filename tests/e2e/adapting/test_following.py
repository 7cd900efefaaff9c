"""A patch through upstream's updates."""

import pytest

from skilldesk.judge import rules
from skilldesk.store.desk import open_desk
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Patch, Source
from tests.curator import ALARMING, write_format
from tests.e2e.adapting.conftest import BAD, HARMLESS, SHIP
from tests.support import GitRepository, skill, write

OURS = HARMLESS.replace("npm install", "pnpm install")
CLASHING = HARMLESS.replace("npm install", "npm ci").replace("the channel", "everyone")


def update(cli):
    (row,) = cli.json("updates")["updates"]
    return row


@pytest.mark.usefixtures("either_database")
def test_an_update_is_merged_with_the_patch(adapter, cli):
    cli("admit", adapter.publish(HARMLESS), "--yes")
    adapter.edit("npm install", "pnpm install")
    number = adapter.publish(f"{HARMLESS}More.\n")
    assert update(cli)["small"] and update(cli)["keeps_patch"]
    shown = cli("show", number).out
    assert "+More." in shown and "+1. Run `pnpm install` first." in shown
    assert "merged in" in cli("admit", number, "--yes").err
    assert adapter.served() == f"{OURS}More.\n"
    cli("doctor")


def test_a_removed_alarm_asks_for_no_reason_at_each_update(adapter, cli):
    number = adapter.publish(SHIP)
    cli("admit", number, "--from", adapter.checkout(number, BAD), "--yes")
    number = adapter.publish(f"{SHIP}More.\n")
    assert (update(cli)["alarms"], update(cli)["small"]) == (0, True)
    cli("admit", number, "--yes")
    assert adapter.served() == f"{HARMLESS}More.\n"


def test_a_clash_is_not_admitted_in_silence_or_in_a_batch(patched, cli):
    number = patched.publish(CLASHING, **{"skills/slides/SKILL.md": skill("slides")})
    assert not update(cli)["small"] and "clashes with the team's change" in update(cli)["changes"]
    refused = cli("admit", number, "--yes", code=1)
    assert "+1. Run `npm ci` first." in refused.err and "--keep ours" in refused.err
    cli("admit", number, "slides", "--yes", code=1)
    cli("admit", number, "slides", "--keep", "ours", "--yes", code=2)
    assert (cli.names(), patched.served()) == (["ship"], OURS)


@pytest.mark.parametrize(("side", "served"), [("ours", OURS.replace("the channel", "everyone")), ("theirs", CLASHING)])
def test_a_person_keeps_ours_or_takes_theirs(patched, cli, side, served):
    cli("admit", patched.publish(CLASHING), "--keep", side, "--yes")
    assert patched.served() == served
    assert cli.json("list")[0]["changed_by_team"] == (side == "ours")


def test_a_person_edits_a_clash_until_no_marker_is_left(patched, cli):
    number = patched.publish(CLASHING)
    main = patched.checkout(number) / "SKILL.md"
    for settled in ("<<<<<<< ours\n1. Run `pnpm install` first.\n", ">>>>>>> theirs\n", "=======\n"):
        assert "conflict marker" in cli.fails("admit", number, "--from", main.parent, "--yes")
        main.write_text(main.read_text().replace(settled, "").replace("`npm ci", "`pnpm ci"))
    cli("admit", number, "--from", main.parent, "--yes")
    assert patched.served() == CLASHING.replace("npm ci", "pnpm ci")


def test_a_patch_that_upstream_adopts_disappears_with_a_word(patched, cli):
    number = patched.publish(f"{OURS}More.\n")
    assert not update(cli)["small"] and "adopts the team's change" in update(cli)["changes"]
    assert "has adopted the team's change" in cli("admit", number, "--yes").err
    assert not cli.json("list")[0]["changed_by_team"]


def test_a_patch_that_upstream_adopts_in_part_keeps_the_rest(patched, cli):
    patched.edit("the channel", "our room")
    assert "adopted part" in cli("admit", patched.publish(OURS), "--yes").err
    assert patched.served() == OURS.replace("the channel", "our room")


def test_a_line_that_upstream_drops_and_later_brings_back_is_a_clash(patched, cli):
    line = "2. Check the lock file.\n"
    patched.edit(line)
    cli("admit", patched.publish(OURS.replace(line, "")), "--yes")
    assert "brings back" in cli("admit", patched.publish(OURS), "--yes", code=1).err


def test_a_description_that_both_changed_is_a_clash(adapter, cli):
    cli("admit", adapter.publish(skill("ship", "Tag it.\n", "First.")), "--description", "Ours.", "--yes")
    number = adapter.publish(skill("ship", "Tag it.\n", "Second."))
    assert "clashes" in cli.fails("admit", number, "--yes")


def test_a_patch_follows_a_skill_that_upstream_moves_and_renames(patched, cli):
    renamed = HARMLESS.replace("name: ship", "name: shipping")
    patched.upstream.commit({"skills/ship/SKILL.md": None, "tools/shipping/SKILL.md": renamed})
    cli("crawl", patched.upstream.url)
    cli.admit("shipping")
    assert patched.served() == renamed.replace("npm install", "pnpm install")


def test_a_patch_to_a_carried_file_follows_it(adapter, cli):
    guide = "Use npm here.\n\nOne.\n\nTwo.\n"
    cli(
        "admit",
        adapter.publish(skill("ship", "Read [this](../../docs/guide.md).\n"), **{"docs/guide.md": guide}),
        "--yes",
    )
    adapter.edit(files={"carried/docs/guide.md": guide.replace("npm", "pnpm")})
    cli("admit", adapter.publish(**{"docs/guide.md": f"{guide}Three.\n"}), "--yes")
    assert adapter.served("carried/docs/guide.md") == f"{guide}Three.\n".replace("npm", "pnpm")
    assert "(carried/docs/guide.md)" in adapter.served()


def test_the_files_that_a_patch_was_made_against_outlast_pruning(adapter, cli):
    cli("admit", adapter.publish(HARMLESS), "--as", "our-ship", "--description", "Ours.", "--yes")
    adapter.publish(f"{HARMLESS}Passed over.\n")
    cli("admit", adapter.publish(f"{HARMLESS}More.\n"), "--yes")
    assert cli.json("list")[0]["description"] == "Ours."


def test_a_patch_outlasts_a_revocation(patched, cli):
    cli("revoke", "ship", "--yes")
    assert "carried over" in cli("admit", patched.publish(f"{HARMLESS}More.\n"), "--yes").err
    assert patched.served() == f"{OURS}More.\n"


def test_replacing_a_patched_entry_says_that_the_patch_goes(patched, cli):
    cli("crawl", GitRepository(patched.folder / "fork").commit({"ship/SKILL.md": f"{HARMLESS}Fork.\n"}).url)
    assert "drops that change" in cli("admit", cli.waiting("ship")["id"], "--replace", "--yes").err


def test_a_pinned_repository_keeps_its_patched_version_through_an_update(patched, cli, monkeypatch):
    project = GitRepository(patched.folder / "project").folder
    monkeypatch.chdir(project)
    export = patched.exported()
    cli("sync", export, "--pin", "--agent", "claude-code")
    cli("admit", patched.publish(f"{HARMLESS}More.\n"), "--yes")
    installed = project / ".claude/skills/ship/SKILL.md"
    installed.unlink()
    cli("sync")
    assert installed.read_text() == OURS
    cli("sync", "--update")
    assert installed.read_text() == f"{OURS}More.\n"


def test_new_rules_read_a_patch_again(patched, cli, desk, monkeypatch):
    patched.edit("Tell the channel.", ALARMING, None, "--reason", "Ours")
    monkeypatch.setattr(rules, "VERSION", 1000)
    cli("queue")
    with desk.db.read() as session:
        (patch,) = find_all(session, Patch, digest=cli.json("list")[0]["digest"])
    assert patch.rules.startswith("1000-") and patch.findings[0].severity == "alarm"


@pytest.mark.parametrize(("decision", "description"), [(2, "Second wording."), (1, "First wording.")])
def test_descriptions_that_format_10_edited_become_patches(cli, home, tmp_path, decision, description):
    """In that database `ship` was admitted as `our-ship` with one description, and then given another."""
    write_format(home, "edited/0010")
    if decision == 1:
        cli("rollback", "our-ship", "--to", 1, "--yes")
    updated = "---\nname: ship\ndescription: Ship a release. Use it to ship.\n---\nTag it twice.\n"
    folder = write(tmp_path / "skills", {"ship/SKILL.md": updated})
    with open_desk().db.write() as session:
        session.get_one(Source, 1).sqlmodel_update({"key": f"folder:{folder}", "location": str(folder)})
    cli("crawl", folder)
    cli.admit("ship")
    (entry,) = cli.json("list")
    assert (entry["name"], entry["description"], entry["changed_by_team"]) == ("our-ship", description, True)
    cli("doctor")


def test_an_update_is_not_small_while_the_patch_has_an_alarm_of_its_own(patched, cli):
    patched.edit("# Ship", ALARMING, None, "--reason", "Ours")
    patched.publish(f"{HARMLESS}More.\n")
    assert (update(cli)["alarms"], update(cli)["small"]) == (1, False)


def test_upstreams_own_unfinished_merge_is_an_alarm(patched, cli):
    number = patched.publish(f"{HARMLESS}<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> feature\n")
    assert not update(cli)["small"] and "conflict-marker" in cli.fails("admit", number, "--yes")


def test_import_warns_before_it_asks_to_replace_a_patched_entry(patched, cli):
    assert "replacing it drops the change" in cli("import", patched.upstream.folder, "--replace", code=2).err
