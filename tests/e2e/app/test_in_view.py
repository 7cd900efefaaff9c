"""In Chromium: a dialog admits only what has been on the screen, with what it can touch."""

import random

import pytest
from playwright.sync_api import expect

from tests.support import Script, skill, write

SCREENS = {"laptop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}
INNER_SCROLLERS = """dialog => [...dialog.querySelectorAll(".desk, .desk *, [data-testid=stVerticalBlock]")]
  .filter(part => getComputedStyle(part).overflowY !== "visible" && part.scrollHeight > part.clientHeight + 2).length"""
WORDS = "check the report table before each release then note what differs from last week".split()
SIBLINGS = [f"helper-{letter}" for letter in "abcdefgh"]


def with_siblings(source):
    body = "".join(f"You must first use the `{name}` skill.\n" for name in SIBLINGS)
    files = {"a/SKILL.md": skill("campaign", body)}
    for name in SIBLINGS:
        files[f"x/{name}/SKILL.md"] = skill(name, front="allowed-tools: Bash\n")
        files[f"x/{name}/run-{name}.sh"] = Script()
    write(source, files)


def prose(seed):
    return " ".join(random.Random(seed).choices(WORDS, k=6))


def opened(tab):
    tab.press("a")
    tab.await_dialog()


@pytest.mark.parametrize("screen", SCREENS)
def test_required_siblings_are_admitted_only_once_each_was_in_view(cli, visit, source, screen):
    with_siblings(source)
    tab = visit("/?candidate=1")
    tab.page.set_viewport_size(SCREENS[screen])
    tab.views("campaign")
    opened(tab)
    expect(tab.dialog.locator(".title", has_text="campaign")).to_be_in_viewport()
    assert tab.dialog.evaluate(INNER_SCROLLERS) == 0
    last = tab.dialog.locator(".member", has_text="run-helper-h.sh")
    expect(last).to_contain_text("allowed-tools: Bash")

    address = tab.page.url
    with tab.page.context.expect_page() as beside:
        tab.dialog.locator(".title", has_text="helper-a").click()
    beside.value.close()
    assert tab.page.url == address

    tab.says("Scroll through all of this")
    # This click jumps to the button, over the middle.
    tab.click("Yes, admit")
    expect(tab.button("Yes, admit")).not_to_be_in_viewport()
    tab.settle()
    assert cli.names() == []
    tab.read_dialog()
    tab.confirm("The same for 8 more")
    assert cli.names() == ["campaign", *SIBLINGS]


def test_siblings_ticked_on_a_slow_page_are_not_admitted_before_they_are_drawn(cli, visit, source):
    with_siblings(source)
    tab = visit("/?candidate=1")
    opened(tab)
    tick = tab.dialog.get_by_text("Also admit the 8")
    tick.click()
    expect(tab.dialog.locator(".member")).to_have_count(1)
    tab.read_dialog()
    with tab.server_held_up():
        tick.click()
        tab.click("Yes, admit")
    expect(tab.dialog.locator(".member")).to_have_count(9)
    tab.press("Escape")
    tab.views("campaign")
    assert cli.names() == []


def test_enter_leads_through_every_changed_line_of_a_batch_of_updates(cli, visit, tmp_path):
    def revision(word):
        files = {}
        for number in range(9):
            lines = [prose(number * 1000 + line) for line in range(200)]
            lines[:25] = [f"{line} {word}-{number}" for line in lines[:25]]
            files[f"s{number}/SKILL.md"] = skill(f"s{number}", "\n".join(lines))
        return write(tmp_path / "kit", files)

    cli("crawl", revision("old"))
    cli("admit", *(f"s{number}" for number in range(9)), "--yes")
    cli("crawl", revision("new"))
    tab = visit("/updates")
    tab.page.set_viewport_size(SCREENS["laptop"])
    tab.shows("9 small changes")
    opened(tab)
    expect(tab.dialog.locator(".line.added")).to_have_count(9 * 25)
    tab.press("Enter")
    tab.says("Scroll through all of this")
    tab.settle()
    assert len(cli.json("updates")["updates"]) == 9
    while tab.dialog.get_attribute("data-unseen") is not None:
        tab.press("Enter")
        tab.settle()
    tab.confirm("The same for 8 more")
    assert cli.json("updates")["updates"] == []
