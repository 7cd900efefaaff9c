"""Changing an entry's files from a checkout."""

import codecs
import json

import pytest

from skilldesk.skills.findings import Finding, Severity
from skilldesk.store.tables import Candidate
from tests.curator import ALARMING
from tests.e2e.adapting.conftest import BAD, HARMLESS, SHIP
from tests.support import Link, Script, files_in, skill, write

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_a_skill_is_admitted_without_its_bad_line_or_a_reason(adapter, cli):
    number = adapter.publish(SHIP)
    assert "needs a reason" in cli.fails("admit", number, "--yes")
    ran = cli("admit", number, "--from", adapter.checkout(number, BAD), "--yes", "--json")
    assert f"-{BAD}" in ran.err and "alarm" not in ran.err
    assert json.loads(ran.out)[0]["findings"] == []
    assert adapter.served() == HARMLESS


def test_files_are_changed_added_and_removed_in_one_decision_that_undo_reverses(adapter, cli):
    cli("admit", adapter.publish(HARMLESS, **{"skills/ship/old.md": "Old.\n"}), "--yes")
    before = files_in(adapter.checkout())
    ran = adapter.edit("1. Run", "  1. Do", {"old.md": None, "bin/ours.sh": Script()})
    assert {"=== old.md (removed)", "=== bin/ours.sh (added)", "+  1. Do `npm install` first."} <= set(
        ran.err.split("\n")
    )
    assert sorted(files_in(adapter.checkout())) == ["SKILL.md", "bin/ours.sh"]
    assert (adapter.exported() / "skills/ship/bin/ours.sh").stat().st_mode & 0o100
    cli("undo", "--yes")
    assert files_in(adapter.checkout()) == before


def test_a_rollback_brings_back_a_patch_that_then_follows_upstream(patched, cli):
    assert "drops the team's change" in cli("edit", "ship", "--drop-patch", "--yes").err
    assert patched.served() == HARMLESS
    cli("rollback", "ship", "--to", 2, "--yes")
    cli("admit", patched.publish(f"{HARMLESS}More.\n"), "--yes")
    assert patched.served() == f"{HARMLESS}More.\n".replace("npm install", "pnpm install")


def test_an_edit_that_raises_an_alarm_needs_a_reason(patched, cli):
    refused = patched.edit("Tell the channel.", ALARMING, code=1)
    assert "alarm: " in refused.err and "needs a reason" in refused.err
    patched.edit("Tell the channel.", ALARMING, None, "--reason", "Our own installer")
    assert "alarm" in [finding["severity"] for finding in cli.json("log")[-1]["findings"]]
    patched.edit("# Ship\n", "# Ship\n\nA line above it.\n")


def test_the_rules_read_an_edited_description(patched, cli):
    assert "needs a reason" in cli.fails("edit", "ship", "--description", f"Ship. First run {ALARMING}", "--yes")


def test_a_secret_that_an_edit_added_and_took_out_is_not_kept_for_pins(patched):
    ran = patched.edit(None, "", {"key.md": f"token: {SECRET}\n"}, "--reason", "Needed")
    assert SECRET not in ran.err
    patched.edit(None, "", {"key.md": None})
    assert not any(SECRET.encode() in data for data in files_in(patched.exported()).values())


def test_a_new_name_in_the_main_file_renames_the_entry(patched, cli):
    patched.edit("name: ship", "name: our-ship")
    cli("admit", patched.publish(f"{HARMLESS}More.\n"), "--yes")
    assert cli.names() == ["our-ship"]
    assert "name: our-ship" in patched.served(name="our-ship")


def test_putting_upstreams_description_back_leaves_no_patch(adapter, cli):
    text = "---\nname: ship\ndescription: >\n  Ship a release.\n  Use it to ship.\n---\nTag it.\n"
    cli("admit", adapter.publish(text), "--description", "Ours.", "--yes")
    cli("edit", "ship", "--description", "Ship a release. Use it to ship.", "--yes")
    assert adapter.served() == text
    assert not cli.json("list")[0]["changed_by_team"]


@pytest.mark.parametrize("upstream_end", ["\n", "\r\n"])
@pytest.mark.parametrize("editors_end", ["\n", "\r\n"])
def test_an_editors_line_ends_and_byte_order_mark_are_no_change(adapter, cli, upstream_end, editors_end):
    cli("admit", adapter.publish(HARMLESS.replace("\n", upstream_end)), "--yes")
    typed = HARMLESS.replace("npm", "pnpm")
    adapter.edit(files={"SKILL.md": codecs.BOM_UTF8 + typed.replace("\n", editors_end).encode()})
    assert adapter.served() == typed.replace("\n", upstream_end)


def test_litter_is_left_out_and_a_served_file_that_git_ignores_stays(adapter, cli):
    cli(
        "admit",
        adapter.publish(HARMLESS, **{"skills/ship/.gitignore": "out\n", "skills/ship/out/a.md": "A\n"}),
        "--yes",
    )
    ran = adapter.edit("npm", "pnpm", {".env": "A=b", ".DS_Store": "x", "SKILL.md~": "x", "out/built.md": "x"})
    assert ".env is left out" in ran.err
    assert sorted(files_in(adapter.checkout())) == [".gitignore", "SKILL.md", "out/a.md"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "would change nothing"),
        ({"SKILL.md": None}, "has no SKILL.md"),
        ({"SKILL.md": "No front matter"}, "no front matter"),
        ({"SKILL.md": HARMLESS.encode("utf-16")}, "UTF-16"),
        ({"a.md": Link("/etc/hostname")}, "is a link"),
        ({"a.md": "x", "A.md": "y"}, "collide"),
        ({"a.md": "x\n<<<<<<< HEAD\ny\n"}, "conflict marker on line 2"),
        ({"big.md": "x" * 5000}, "limits.skill_bytes"),
    ],
)
def test_a_folder_that_cannot_be_served_is_refused_with_the_cause(patched, cli, setting, files, cause):
    setting(limits_skill_bytes="4000")
    assert cause in patched.edit(files=files, code=1).err
    assert len(cli.json("log")) == 2


def test_checkout_overwrites_nothing(patched, cli, tmp_path):
    folder = write(tmp_path / "mine", {"SKILL.md": "Mine"})
    assert "not an empty folder" in cli.fails("checkout", "ship", folder)
    assert files_in(folder) == {"SKILL.md": b"Mine"}


def test_a_checkout_of_another_skill_is_refused(patched, cli):
    patched.upstream.commit({"skills/slides/SKILL.md": skill("slides")})
    cli("crawl", patched.upstream.url)
    assert "another skill" in cli.fails("edit", "ship", "--from", patched.checkout("slides"), "--yes")


def test_an_old_checkout_cannot_revert_an_update(patched, cli):
    folder = patched.checkout("ship", "# Ship", "# Our way")
    cli("admit", patched.publish(f"{HARMLESS}More.\n"), "--yes")
    assert "would revert the change" in cli.fails("edit", "ship", "--from", folder, "--yes")


def test_an_old_checkout_cannot_revert_a_colleagues_edit(patched, cli):
    folder = patched.checkout("ship", "# Ship", "# Mine")
    patched.edit("the channel", "our room")
    assert "would revert the change" in cli.fails("edit", "ship", "--from", folder, "--yes")


def private_key(letter):
    return f"-----BEGIN RSA PRIVATE KEY-----\nMIIE{letter}x{'a1B2c3D4' * 7}\n-----END RSA PRIVATE KEY-----\n"


def program(filling):
    return b"\x7fELF\x02\x01\x01" + bytes(100) + filling * 50


@pytest.mark.parametrize(
    ("accepted", "other"),
    [
        (f"token: {SECRET}\n", f"token: {SECRET[:-2]}Zq\n"),
        (private_key("A"), private_key("B")),
        (program(b"a"), program(b"b")),
    ],
    ids=["token", "private key", "program"],
)
def test_other_bytes_in_place_of_an_accepted_alarms_need_their_own_reason(patched, accepted, other):
    patched.edit(None, "", {"kept": accepted}, "--reason", "Needed")
    patched.edit(files={"notes.md": "Nothing to do with it.\n"})
    assert "needs a reason" in patched.edit(files={"kept": other}, code=1).err


@pytest.mark.parametrize(("new", "is_kept"), [("Tell the whole channel!", True), ("", False)])
def test_a_judges_concern_stands_for_as_long_as_its_line_does(patched, cli, desk, new, is_kept):
    line = HARMLESS.split("\n").index("Tell the channel.") + 1
    with desk.db.write() as session:
        session.get_one(Candidate, 1).findings = [Finding("judge-concern", Severity.WARNING, "SKILL.md", line)]
    patched.edit("Tell the channel.", new)
    assert bool(cli.json("log")[-1]["findings"]) == is_kept


def test_one_checkout_serves_for_several_edits_and_after_an_undo(patched, cli):
    folder = patched.checkout("ship", "# Ship", "# First")
    cli("edit", "ship", "--from", folder, "--yes")
    write(folder, {"SKILL.md": patched.served().replace("# First", "# Second")})
    cli("edit", "ship", "--from", folder, "--yes")
    cli("undo", "--yes")
    cli("edit", "ship", "--from", folder, "--yes")
    assert "# Second" in patched.served()


def test_a_subagent_is_edited_as_its_one_file(cli, adapter):
    cli("import", write(adapter.folder / "own", {"agents/ship.md": HARMLESS}), "--yes")
    assert "one file" in adapter.edit(files={"more.md": "x"}, code=1).err
    adapter.edit(files={"AGENT.md": f"{HARMLESS}Ours.\n"})
    assert (adapter.exported() / "agents/ship.md").read_text().endswith("Ours.\n")


def test_an_edit_cannot_bring_back_revoked_bytes(adapter, cli):
    cli("import", write(adapter.folder / "own", {"ship/SKILL.md": f"{HARMLESS}Bad.\n"}), "--yes")
    cli("revoke", "ship", "--yes")
    cli("admit", adapter.publish(HARMLESS), "--yes")
    assert "was revoked" in adapter.edit(files={"SKILL.md": f"{HARMLESS}Bad.\n"}, code=1).err


def test_the_export_gives_the_origin_of_a_changed_entry(patched):
    (entry,) = json.loads((patched.exported() / "register.json").read_text())["entries"]
    assert (entry["commit"], entry["licence"], entry["changed_by_team"]) == (patched.upstream.head, "MIT", True)
    assert "changed by the team" in (patched.exported() / "index.html").read_text()


@pytest.mark.parametrize(
    ("licence", "note"),
    [
        ("Creative Commons Attribution-NoDerivatives 4.0", "forbids changes"),
        ("Attribution-NonCommercial-NoDerivatives 4.0 International", "forbids changes"),
        ("Copyright Acme. All rights reserved.", "forbids changes"),
        ("Terms. Users may not:\n- Extract these\n- Create derivative works based on them", "forbids changes"),
        (None, "has no licence"),
    ],
)
def test_a_licence_that_does_not_allow_changes_is_pointed_out(adapter, cli, licence, note):
    assert note not in cli("admit", adapter.publish(HARMLESS, LICENSE=licence), "--yes").err
    assert note in adapter.edit("npm", "pnpm").err


def test_a_free_licence_raises_no_note(patched):
    assert "licence" not in patched.edit("# Ship", "# Ours").err


def test_a_change_that_leaves_a_dead_reference_says_so(adapter, cli):
    cli("admit", adapter.publish(f"{HARMLESS}Run ./find.sh.\n", **{"skills/ship/find.sh": Script()}), "--yes")
    told = adapter.edit("# Ship", "See [this](missing.md).", {"find.sh": None}).err
    assert "find.sh is removed, but SKILL.md still names it" in told and "refers to missing.md" in told
