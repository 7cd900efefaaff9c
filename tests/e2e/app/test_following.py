"""What only a browser shows: pages that follow work, double clicks, Back, and keys that cross pages."""

from playwright.sync_api import expect

from skilldesk.store.team_tables import LaptopFolder
from tests.support import skills, write


def test_sources_follow_a_crawl_and_laptops_a_check_in(visit, cli, desk, tmp_path):
    tab = visit("/sources")
    cli("crawl", write(tmp_path / "newcomer", skills("other")))
    tab.shows("newcomer")
    tab.visit("/team?tab=laptops")
    with desk.db.write() as session:
        session.add(LaptopFolder(id="one", machine="one", label="ana@x1"))
    tab.shows("ana@x1")
    tab.visit("/")


def test_the_notice_of_a_revocation_goes_when_it_has_arrived(visit, cli, desk):
    tab = visit("/queue")
    cli.admit("slides")
    with desk.db.write() as session:
        session.add(LaptopFolder(id="one", held={"slides": cli.json("list")[0]["digest"][:16]}))
    cli("revoke", "slides", "--yes")
    tab.visit("/")
    tab.shows("Revoked: slides is still on 1 laptop")
    with desk.db.write() as session:
        session.get_one(LaptopFolder, "one").held = {}
    expect(tab.page.get_by_text("is still on 1 laptop")).to_have_count(0, timeout=60_000)


def test_back_gets_past_a_link_to_an_entry(visit, cli):
    tab = visit("/queue")
    cli.admit("slides")
    tab.visit("/register?entry=slides")
    tab.page.wait_for_url("**skill=*")
    tab.page.go_back()
    tab.page.wait_for_url("**/queue")


def test_a_double_click_on_next_moves_by_one(visit):
    tab = visit()
    tab.link("Next").dblclick(delay=300)
    tab.settle()
    tab.views(tab.order[1])


def test_a_digit_and_a_pause_reject_nothing(visit, decisions):
    tab = visit()
    tab.press("x")
    tab.await_dialog()
    tab.page.keyboard.type("2")
    tab.page.wait_for_timeout(1500)
    tab.page.keyboard.type(" scripts are unsafe")
    tab.confirm("Rejected")
    assert decisions() == [("reject", tab.order[0], "2 scripts are unsafe")]


def test_slash_on_review_searches_the_queue_with_what_is_typed_at_once(visit, decisions):
    tab = visit()
    tab.settle()
    tab.page.keyboard.type("/mastodon")
    expect(tab.page.get_by_role("textbox", name="Search")).to_have_value("mastodon")
    tab.page.wait_for_url("**/queue?q=mastodon")
    assert decisions() == []


def test_back_gets_past_a_page_that_chose_its_own_candidate(visit):
    tab = visit("/queue")
    tab.go("Review")
    tab.page.wait_for_url("**candidate=*")
    tab.page.go_back()
    tab.page.wait_for_url("**/queue")
