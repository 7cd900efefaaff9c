"""What is selected, what Undo takes back, and whether the figures on a page agree."""

import re
import time
from datetime import datetime, timedelta

import pytest

from skilldesk.store.desk import open_desk
from skilldesk.store.leases import lease
from skilldesk.store.team_tables import LaptopFolder
from tests.curator import CHAIN
from tests.e2e.app.headless import HeadlessPage
from tests.support import DESCRIPTIONS, REQUESTS, skill, skills, write


def labels(page):
    return [button.label for button in page.app.button]


def publish_small_updates(cli, source):
    cli("crawl", write(source, {f"skills/{name}/SKILL.md": f"{skill(name)}More.\n" for name in DESCRIPTIONS}))


@pytest.mark.parametrize(("address", "button"), [("/sources", "Undo"), ("/decisions?sequence=7", "Undo decision 7")])
def test_undo_takes_back_a_whole_action_from_any_page_after_a_reload(cli, admitted, address, button):
    publish_small_updates(cli, admitted)
    page = HeadlessPage("/updates")
    page.click("Admit these together")
    page.confirm("The same for 4 more")
    page = HeadlessPage(address)
    page.click(button)
    page.confirm("Undid")
    assert len(cli.json("updates")["updates"]) == 5


def test_undo_without_a_number_takes_back_the_whole_command(cli, admitted):
    cli("revoke", "slides", "mastodon", "--yes")
    assert len(cli.json("undo", "--yes")) == 2


def test_undoing_an_admission_names_its_dependents(cli, tmp_path):
    cli("crawl", write(tmp_path / "chain", CHAIN))
    cli.admit("second-one")
    cli.admit("third-one")
    page = HeadlessPage("/register")
    page.click("Undo")
    page.shows("third-one is needed by second-one")


def test_the_register_follows_a_rename_out_of_the_search(cli, admitted):
    page = HeadlessPage("/register?find=speaker&view=edit")
    page.fill("Name", "decks")
    page.fill("Description", "Make decks. Use it for presentations.")
    page.click("Save")
    page.confirm("Edited decks")
    assert '<h2 class="name">decks</h2>' in page.markup


@pytest.mark.parametrize("address", ["/register?entry=docker-slim", "/register"])
def test_no_other_entry_takes_the_place_of_a_revoked_one(admitted, address):
    page = HeadlessPage(address)
    page.click("Revoke")
    page.confirm("docker-slim is not in the register")
    assert "Revoke" not in labels(page)


@pytest.mark.parametrize("address", ["/register?entry=docker-slim", "/register"])
def test_another_skill_that_takes_the_name_is_not_selected(cli, admitted, address):
    page = HeadlessPage(address)
    cli("revoke", "docker-slim", "--yes")
    cli("edit", "mastodon", "--as", "docker-slim", "--yes")
    page.follow("Files")
    assert "Revoke" not in labels(page)


def test_an_old_name_leads_to_its_own_skill_or_to_none(cli, admitted):
    cli("edit", "slides", "--as", "decks", "--yes")
    assert '<h2 class="name">decks</h2>' in HeadlessPage("/register?entry=slides").markup
    cli("revoke", "decks", "--yes")
    cli("edit", "mastodon", "--as", "decks", "--yes")
    HeadlessPage("/register?entry=slides").shows("slides is not in the register")


def test_undo_after_a_change_that_is_no_decision_first_says_so(cli, admitted):
    cli("revoke", "slides", "--yes")
    page = HeadlessPage("/sources?identity=1")
    page.click("Stop following")
    page.click("Undo")
    page.shows("Your last change was no decision")
    assert "served again" not in page.text
    page.click("Undo")
    page.shows("will be served again")


def test_rejecting_a_page_spares_its_updates(cli, admitted, tmp_path):
    publish_small_updates(cli, admitted)
    cli("crawl", write(tmp_path / "second", skills("other")))
    page = HeadlessPage("/queue")
    page.click("Reject this page")
    page.confirm("Rejected other", "Not needed")
    assert len(cli.json("updates")["updates"]) == 5


def test_laptops_that_the_first_token_shuts_out_are_counted(cli, admitted):
    with open_desk().db.write() as session:
        session.add(LaptopFolder(id="one"))
    HeadlessPage("/people").shows("1 laptop synced without a token")
    assert "1 laptop synced without a token" in cli("people", "add", "ana@example.com").err


def test_undo_says_which_part_of_the_action_stays(cli, admitted):
    cli("edit", "mastodon", "--cost-class", "heavy", "--yes")
    page = HeadlessPage("/decisions?sequence=1")
    page.click("Undo decision 1")
    page.shows("4 decisions", "(mastodon) stays: mastodon has changed since")


def test_a_blocked_sources_candidates_are_not_said_to_be_in_the_queue(cli, queued, tmp_path):
    cli("crawl", write(tmp_path / "second", skills("other")))
    page = HeadlessPage(f"/?candidate={cli.waiting('slides')['id']}")
    page.click("Block source")
    page.confirm("Blocked")
    assert "went back to the queue" not in page.text


@pytest.mark.parametrize(("reason", "waiting"), [("A copy", 1), ("Low quality", 0)])
def test_coverage_and_the_list_agree_on_what_waits(cli, tmp_path, reason, waiting):
    text = skill("redis-tuning", "Tune memory.\n" * 3, "Tune Redis for memory and latency.")
    cli("crawl", write(tmp_path / "original", {"redis/SKILL.md": text}))
    cli("crawl", write(tmp_path / "copy", {"redis/SKILL.md": f"{text}x\n"}))
    cli("profile", "say", "We use Redis")
    cli("reject", 2, "--reason", reason, "--yes")
    assert [part["waiting"] for part in cli.json("profile")["parts"] if part["name"] == "Redis"] == [waiting]
    assert len(cli.json("queue", "--more")) == waiting


def test_no_source_is_selected_until_one_is_chosen_and_then_it_stays(cli, queued, tmp_path):
    cli("crawl", write(tmp_path / "second", skills("other")))
    page = HeadlessPage("/sources")
    assert "Stop following" not in labels(page) and "picked" not in page.markup
    page.follow(str(queued))
    page.click("Stop following")
    assert "Follow again" in labels(page)
    assert [row["standing"] for row in cli.json("sources")] == ["removed", "watched"]


def test_nothing_is_selected_once_a_want_is_removed(cli, admitted):
    cli("want", "edit videos")
    cli("want", "draw maps")
    page = HeadlessPage("/team?tab=wants&id=2")
    page.click("Remove")
    page.fill("What the register cannot do", "write songs")
    page.click("Want it")
    assert "Remove" not in labels(page)


def test_a_new_collection_becomes_the_selected_one(cli, admitted):
    cli("collection", "add", "design", "slides", "--yes")
    page = HeadlessPage("/register?tab=collections&name=design")
    page.click("New collection")
    page.fill("Name", "social")
    page.fill("Entries", ["mastodon"])
    page.confirm("Added 1 entry")
    assert "<dt>social</dt>" in page.markup


def test_the_next_card_is_never_one_that_came_along(cli, tmp_path):
    cli("crawl", write(tmp_path / "chain", CHAIN))
    page = HeadlessPage(f"/?candidate={cli.waiting('first-one')['id']}")
    page.click("Admit")
    page.confirm("The same for 2 more")
    assert '<h2 class="name">aside-one</h2>' in page.markup


def test_a_met_want_outlasts_a_rename_and_an_undone_revocation(cli, admitted):
    cli("want", "post to Mastodon")
    cli("want", 1, "--met-by", "mastodon")
    cli("edit", "mastodon", "--as", "toots", "--yes")
    cli("revoke", "toots", "--yes")
    assert cli.json("want")[0]["met_by"] == ""
    cli("undo", "--yes")
    assert cli.json("want")[0]["met_by"] == "toots"


def test_a_search_for_a_source_finds_all_of_it_and_nothing_else(cli, tmp_path):
    cli("crawl", write(tmp_path / "acme/skills", skills()), write(tmp_path / "acme/skills-two", skills("other")))
    HeadlessPage("/queue?q=Acme/skills").shows("5 candidates")
    assert sorted(row["name"] for row in cli.json("search", "acme/skills")) == sorted(DESCRIPTIONS)
    page = HeadlessPage("/sources")
    page.follow("5")
    assert "other" not in page.text


def test_a_search_that_is_cut_short_says_so(cli, tmp_path):
    many = {f"s{n}/SKILL.md": skill(f"s{n}", f"Step {n}.", f"Ledger work number {n}, of kind k{n}.") for n in range(60)}
    cli("crawl", write(tmp_path / "many", many))
    HeadlessPage("/queue?q=ledger").shows("The 50 best matches")
    HeadlessPage("/queue?q=ledger&exact=true").shows("60 candidates")


def test_coverage_offers_as_many_rivals_as_it_counts(cli, tmp_path):
    topics = [f"topic{number}" for number in range(20)]
    many = {f"{one}/SKILL.md": skill(f"redis-{one}", f"On {one}.", f"Tune Redis for {one}.") for one in topics}
    cli("crawl", write(tmp_path / "many", many))
    cli("profile", "say", "We use Redis and Django")
    count = next(part["waiting"] for part in cli.json("profile")["parts"] if part["name"] == "Redis")
    assert len(cli.json("profile", "compare", "Redis")) == count > 15
    page = HeadlessPage("/team?name=Redis")
    page.follow("Further")
    page.shows(f"3 to 4 of {count}")


def test_the_list_never_changes_without_a_word(cli, queued, setting):
    setting(queue_shortlist="2")
    cli("queue")
    page = HeadlessPage("/")
    cli("sources", "team", write(queued.with_name("ours"), skills("payroll", "on-call")), "--collection", "all")
    page.visit("/")
    page.shows("went back to the queue, and 2 candidates joined")


def test_a_snoozed_update_stays_in_sight(cli, admitted):
    publish_small_updates(cli, admitted)
    cli("snooze", "slides", "--yes")
    HeadlessPage("/updates").shows("Snoozed update", "4 small changes")
    assert "to slides is snoozed until" in cli("updates").err


def test_the_day_starts_with_what_needs_the_curator(cli, admitted):
    with open_desk().db.write() as session:
        session.add(LaptopFolder(id="one", held={"slides": cli.json("list")[-1]["digest"][:16]}))
    cli("revoke", "slides", "--yes")
    publish_small_updates(cli, admitted)
    text = HeadlessPage("/").text
    assert text.index("slides is still on 1 laptop") < text.index("4 updates") < text.index("Today")


def test_a_trial_that_is_under_way_elsewhere_is_shown(cli, queued):
    row = cli.waiting("slides")
    with lease(open_desk().db, f"trial {row['digest']}", ""):
        HeadlessPage(f"/?candidate={row['id']}&view=trial").shows("A trial of it is under way")


def test_the_log_says_what_changed_and_can_be_searched(cli, admitted):
    cli("collection", "add", "design", "slides", "pdf-forms", "--yes")
    cli("edit", "slides", "--as", "decks", "--cost-class", "heavy", "--yes")
    cli("undo", "--yes")
    assert [row["change"] for row in cli.json("log", "--last", 3)] == [
        "Added pdf-forms, slides.",
        "Name: slides → decks; Cost class: light → heavy; Changed SKILL.md",
        "Undid decision 7 (edit decks).",
    ]
    assert [row["sequence"] for row in cli.json("log", "Heavy")] == [7]
    page = HeadlessPage("/decisions?about=heavy&sequence=7")
    page.shows("+name:")
    assert "mastodon" not in page.text


@pytest.mark.parametrize(("email", "finds"), [("lead@example.com", True), ("ana@example.com", False)])
def test_only_a_reviewers_search_finds_a_private_reason(admitted, setting, email, finds):
    setting(signin_reviewers=["lead@example.com"], signin_viewers=["example.com"], app_url="http://localhost")
    claims = {"sub": "1", "iat": time.time(), "email": email, "email_verified": True}
    assert ("slides" in HeadlessPage("/decisions?about=useful", claims).text) == finds


def test_the_log_gives_people_the_teams_time_and_programs_utc(cli, admitted, setting):
    setting(daily_zone="Asia/Tokyo")
    row = cli.json("log")[0]
    at = datetime.fromisoformat(row["at"])
    assert row["when"] == f"{at:%Y-%m-%d %H:%M}"
    assert f"{at + timedelta(hours=9):%H:%M}" in cli("log").out


def test_admitting_names_the_saved_case_that_it_breaks(cli, queued, tmp_path):
    cli.admit("slides")
    cases = write(tmp_path, {"cases.jsonl": f'{{"task": "{REQUESTS["mastodon"]}", "expect": []}}'})
    cli("cases", "add", cases / "cases.jsonl")
    page = HeadlessPage(f"/?candidate={cli.waiting('mastodon')['id']}")
    page.click("Admit")
    page.shows(f"It breaks the test request “{REQUESTS['mastodon']}”")


def test_the_changelog_gives_collections_old_names_and_undone_admissions(cli, queued, tmp_path):
    cli.admit("slides", "--collection", "design", "--collection", "secret")
    cli("edit", "slides", "--as", "decks", "--yes")
    cli("collection", "add", "sales", "decks", "--yes")
    cli.admit("mastodon")
    cli("undo", "--yes")
    cli("export", tmp_path / "all")
    for name in ("changelog.html", "feed.xml"):
        text = (tmp_path / "all" / name).read_text()
        assert all(words in text for words in ("It joins sales.", "It was slides.", "dmission undone"))
        assert "evoked:" not in text and ">revoked<" not in text
    assert "<link>index.html</link>" in text
    cli("export", tmp_path / "design", "--collection", "design")
    text = (tmp_path / "design/changelog.html").read_text()
    assert "It joins design." in text and "secret" not in text and "regrouped" not in text


def feed_titles(cli, folder):
    cli("export", folder)
    return re.findall("<title>(.*: .*)</title>", (folder / "feed.xml").read_text())


def test_undoing_a_restoration_is_a_revocation(cli, admitted, tmp_path):
    cli("revoke", "slides", "--yes")
    cli("undo", "--yes")
    cli("undo", 7, "--yes")
    assert feed_titles(cli, tmp_path / "export")[:3] == ["Revoked: slides", "Restored: slides", "Revoked: slides"]


def test_later_changes_do_not_push_a_revocation_out_of_the_feed(cli, admitted, tmp_path):
    cli("revoke", "slides", "--yes")
    rows = [f'{{"name": "tool{number}", "description": "Do job number {number}."}}' for number in range(200)]
    cli("import", write(tmp_path, {"roster.jsonl": "\n".join(rows)}) / "roster.jsonl", "--yes")
    assert feed_titles(cli, tmp_path / "export")[200:] == ["Revoked: slides"]


def test_show_gives_the_text_and_cuts_long_lists(cli, queued):
    cli("crawl", write(queued, {f"skills/slides/note-{number}.md": "A note." for number in range(70)}))
    shown = cli("show", "slides").out
    assert "| 2. Verify the output." in shown and "--json lists 59 more." in shown
    assert "SOURCE" in cli("queue").out
