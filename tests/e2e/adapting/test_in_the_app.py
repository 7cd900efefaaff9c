"""Changing files, and settling a clash, in the app."""

import pytest

from tests.curator import ALARMING
from tests.e2e.adapting.conftest import BAD, HARMLESS, SHIP
from tests.e2e.app.headless import HeadlessPage
from tests.support import files_in

OURS = HARMLESS.replace("npm install", "pnpm install")
CLASHING = HARMLESS.replace("npm install", "npm ci")
EDIT = "/register?entry=ship&view=edit"


def type_into(page, path, text):
    page.fill("Change a file", path)
    page.fill("The file's text", text)


def test_a_candidate_is_admitted_without_its_bad_line(adapter):
    number = adapter.publish(SHIP.replace("\n", "\r\n"))
    page = HeadlessPage(f"/?candidate={number}&view=edit")
    type_into(page, "SKILL.md", HARMLESS)
    page.click("Admit")
    page.shows(f"-{BAD.strip()}")
    page.confirm("Admitted ship")
    assert adapter.served() == HARMLESS.replace("\n", "\r\n")


def test_files_are_added_and_removed_and_an_alarm_needs_a_reason(adapter, cli):
    cli("admit", adapter.publish(HARMLESS, **{"skills/ship/old.md": "Old.\n"}), "--yes")
    page = HeadlessPage(EDIT)
    page.fill("Change a file", "old.md")
    page.click("Remove this file")
    page.fill("Or add one", "../out.md")
    page.shows("would leave its folder")
    page.fill("Or add one", "ours.md")
    page.fill("The file's text", ALARMING)
    page.click("Save")
    page.confirm("needs a reason")
    page.confirm("Edited ship", reason="Our installer")
    assert sorted(files_in(adapter.checkout())) == ["SKILL.md", "ours.md"]


def test_a_draft_is_discarded(patched):
    page = HeadlessPage(EDIT)
    type_into(page, "SKILL.md", f"{OURS}Abandoned.\n")
    page.shows("+Abandoned.")
    page.click("Discard these edits")
    assert "Abandoned" not in page.text + HeadlessPage(EDIT).text


def test_the_teams_change_is_shown_and_dropped(patched):
    page = HeadlessPage("/register?entry=ship&view=our-change")
    page.shows("+1. Run `pnpm install` first.", "changed by the team")
    page.click("Drop the change")
    page.confirm("Edited ship")
    assert patched.served() == HARMLESS


def test_undoing_an_edit_shows_the_line_that_comes_back(adapter, cli):
    cli("admit", adapter.publish(SHIP), "--yes", "--reason", "For now")
    adapter.edit(BAD)
    page = HeadlessPage("/decisions?sequence=2")
    page.click("Undo decision 2")
    page.shows(f"+{BAD.strip()}", "alarm:")


@pytest.mark.parametrize(("side", "served"), [("ours", OURS), ("theirs", CLASHING)])
def test_a_clash_is_admitted_only_once_a_side_is_chosen(patched, side, served):
    page = HeadlessPage(f"/?candidate={patched.publish(CLASHING)}")
    page.shows("changed the same lines", "What upstream changed")
    page.click("Admit")
    page.confirm("Keep ours or take theirs")
    page.fill("Where they clash", side)
    page.confirm("Admitted ship")
    assert patched.served() == served


def test_a_clash_is_edited_from_its_markers(patched):
    page = HeadlessPage(f"/?candidate={patched.publish(CLASHING)}&view=edit")
    page.fill("Change a file", "SKILL.md")
    page.fill("The file's text", page.value("The file's text") + "More.\n")
    page.shows("conflict marker")
    page.fill("The file's text", CLASHING.replace("npm", "pnpm"))
    page.click("Admit")
    page.confirm("Admitted ship")
    assert patched.served() == CLASHING.replace("npm", "pnpm")


def test_a_clean_merge_is_admitted_among_the_small_updates(patched):
    patched.publish(f"{HARMLESS}More.\n")
    page = HeadlessPage("/updates")
    page.click("Admit these together")
    page.shows("is merged in")
    page.confirm("Admitted ship")
    assert patched.served() == f"{OURS}More.\n"


def test_a_source_is_marked_as_the_teams(adapter, cli):
    adapter.publish(HARMLESS)
    page = HeadlessPage("/sources?identity=1")
    page.fill("If it is the team's own", "backend")
    page.click("Save")
    HeadlessPage("/").shows("The team's own, by Test in commit")


def test_an_old_draft_cannot_revert_a_colleagues_edit(patched):
    type_into(HeadlessPage(EDIT), "SKILL.md", f"{OURS}Mine.\n")
    patched.edit("the channel", "our room")
    page = HeadlessPage(EDIT)
    page.click("Save")
    page.shows("have changed since these edits were begun")
    assert "Mine" not in patched.served()
