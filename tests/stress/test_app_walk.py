"""A seeded walk through the app in a browser, with double clicks, reloads, Back, a second tab, renames and crawls.

After each step the page must agree with the database, and any new decision must be about what its dialog showed.
"""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import pytest

from skilldesk.crawler.crawl import crawl_named
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Candidate, Decision, Entry
from tests.support import skill, skills, write

STEPS = 45
NAMES = ["payroll", "on-call", "invoices", "backups", "roadmaps", "surveys", "contracts"]
PAGES = ["/", "/", "/", "/queue", "/register", "/register", "/updates", "/decisions"]
OPENERS = "[class*=st-key-asks-] button:enabled"
# Blocking the only source would leave nothing to do, and Save needs an edit.
PASSED_OVER = ("Block source", "Save", "Reject this page")


@dataclass
class Stored:
    states: dict[int, str]
    # Their names, by skill.
    entries: dict[str, str]
    updates: set[int]
    decisions: list[Decision]

    @classmethod
    def of(cls, desk):
        with desk.db.read() as session:
            candidates = find_all(session, Candidate)
            states = {candidate.id: candidate.state for candidate in candidates}
            entries = {str(entry.skill_id): entry.name for entry in find_all(session, Entry)}
            updates = {one.id for one in candidates if one.state == "waiting" and str(one.skill_id) in entries}
            return cls(states, entries, updates, find_all(session, Decision))

    @property
    def waiting(self):
        return {number for number, state in self.states.items() if state == "waiting"}


class Walk:
    def __init__(self, seed, tabs, cli, desk, source):
        self.chance = random.Random(seed)
        self.tabs = tabs
        self.cli = cli
        self.desk = desk
        self.source = source
        # What the dialog of this step showed, and the candidate whose card was behind it.
        self.shown = ""
        self.card = None

    def go(self, tab):
        tab.visit(self.chance.choice(PAGES))

    def reload(self, tab):
        tab.page.reload()

    def back(self, tab):
        # Two steps on first, so that Back stays within the app.
        tab.visit("/register")
        self.go(tab)
        tab.page.go_back()
        tab.page.wait_for_url("**/register*")
        tab.visit(tab.page.url)

    def choose(self, tab):
        links = tab.page.locator(".desk .list a, .desk a.choice").all()
        if links:
            self.chance.choice(links).dblclick()
        else:
            self.go(tab)

    def rename(self, number):
        """A colleague does this behind the tabs' backs."""
        if names := sorted(Stored.of(self.desk).entries.values()):
            self.cli("edit", self.chance.choice(names), "--as", f"renamed-{number}", "--yes")

    def decide(self, tab):
        """The tab may be stale, since the other one and the crawls have gone on without it."""
        buttons = [one for one in tab.page.locator(OPENERS).all() if not one.inner_text().startswith(PASSED_OVER)]
        if not buttons:
            return self.go(tab)
        button = self.chance.choice(buttons[:1] + buttons)
        cards = tab.page.locator("[data-candidate]").all()
        if cards and not button.inner_text().startswith("Undo"):
            self.card = int(cards[0].get_attribute("data-candidate"))
        self.chance.choice([button.click, button.dblclick])()
        tab.settle()
        if tab.button("Yes, ").count():
            tab.read_dialog()
            self.shown = tab.dialog.inner_text()
            self.chance.choice([tab.button("Yes, ").click, tab.button("Yes, ").dblclick])()
            tab.settle()
        if tab.dialog.count():
            tab.press("Escape")
            tab.dialog.wait_for(state="detached")
        tab.visit(tab.page.url)
        return None

    def step(self, number):
        tab = self.chance.choice(self.tabs)
        tab.page.bring_to_front()
        action = self.chance.choice([self.go, self.go, self.reload, self.back, self.choose, *[self.decide] * 5])
        changed = self.chance.choice([*NAMES, *[None] * 14])
        # A crawl races with the page, so a seed alone may not repeat a failure.
        print(number, action.__name__, tab.page.url, changed)
        self.shown = ""
        self.card = None
        if action in (self.go, self.reload) and self.chance.random() < 0.4:
            self.rename(number)
        before = Stored.of(self.desk)
        with ThreadPoolExecutor(1) as pool:
            if changed:
                write(self.source, {f"skills/{changed}/SKILL.md": f"{skill(changed)}Revision {number}.\n"})
                crawl = pool.submit(crawl_named, self.desk, [str(self.source)])
            action(tab)
            tab.settle()
        if changed:
            assert not crawl.result().failed
            tab.visit(tab.page.url)
        after = Stored.of(self.desk)
        self.check_decisions(after.decisions[len(before.decisions) :])
        check_page(tab, after)

    def check_decisions(self, new):
        assert len({decision.at for decision in new}) <= 1, "one click acted twice"
        for decision in new:
            assert decision.name in self.shown
            assert self.card in (None, decision.candidate_id)


def texts(tab, selector):
    return tab.page.locator(selector).all_inner_texts()


def linked_candidates(tab, selector):
    links = [link.get_attribute("href") for link in tab.page.locator(selector).all()]
    return {int(re.search(r"candidate=(\d+)", link)[1]) for link in links}


def check_page(tab, stored):
    address = urlsplit(tab.page.url)
    asked = parse_qs(address.query)
    if address.path == "/queue":
        assert re.search(rf"\b{len(stored.waiting)} candidate", tab.page.locator(".st-key-actions").inner_text())
        ticks = tab.page.locator("[data-tick]").all()
        assert {int(tick.get_attribute("data-tick")) for tick in ticks} == stored.waiting
    elif address.path == "/register":
        assert texts(tab, ".desk .list a span") == sorted(stored.entries.values())
        chosen = stored.entries.keys() & asked.get("skill", [])
        assert texts(tab, ".card .name") == [stored.entries[skill] for skill in chosen]
    elif address.path == "/updates":
        assert linked_candidates(tab, ".desk a[href*='candidate=']") == stored.updates
    elif address.path == "/decisions":
        newest = [str(decision.sequence) for decision in reversed(stored.decisions)]
        assert set(texts(tab, ".choice")) <= set(newest)
        assert "sequence" in asked or texts(tab, ".choice") == newest[:12]
        assert texts(tab, ".picked .choice") == asked.get("sequence", [])
    elif address.path == "/" and (cards := tab.page.locator("[data-candidate]").all()):
        number = int(cards[0].get_attribute("data-candidate"))
        assert [str(number)] == asked["candidate"]
        assert (texts(tab, ".card .state") or ["waiting"]) == [stored.states[number]]
        listed = linked_candidates(tab, ".list.moves a")
        assert listed <= stored.waiting
        assert texts(tab, ".tally a")[0].startswith(f"{len(listed)} left")


@pytest.mark.parametrize("seed", [1, 2])
def test_the_app_agrees_with_the_database_after_every_step(seed, source, open_app, cli, desk):
    write(source, skills(*NAMES))
    walk = Walk(seed, [open_app(), open_app()], cli, desk, source)
    for tab in walk.tabs:
        tab.settle()
    for number in range(STEPS):
        walk.step(number)
    assert len(Stored.of(desk).decisions) >= 5, "the walk decided too little to show anything"
