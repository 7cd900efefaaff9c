"""From a key to the next card, by the queue's length and by the file's: python -m benchmarks.speed.review_app

The browser times each key until the whole page is drawn, the file included.
"""

import shutil
import statistics
from contextlib import ExitStack

from playwright.sync_api import expect, sync_playwright
from sqlalchemy import update
from sqlalchemy.orm import aliased
from sqlmodel import select

from benchmarks.common import corpus, fresh_home, ratio, scratch, skilldesk
from benchmarks.speed.long_queue import grow
from skilldesk.store.desk import open_desk
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate
from tests.desk_page import DeskPage
from tests.programs import app_running
from tests.support import eventually, skill, write

TIMER = """() => { window.timed = new Promise(done => addEventListener("keyup", ({ timeStamp }) => {
  const isDrawn = () => document.querySelector(".card .tag")?.textContent !== before
    && document.querySelector("[data-testid=stApp]").dataset.testScriptState === "notRunning";
  const wait = () => isDrawn() ? done((performance.now() - timeStamp) / 1000) : requestAnimationFrame(wait);
  wait();
}, { once: true, capture: true }));
  const before = document.querySelector(".card .tag").textContent;
}"""
SMALL, LARGE = 500, 50_000


def timed(tab, key):
    tab.settle()
    tab.page.evaluate(TIMER)
    tab.page.keyboard.press(key)
    return tab.page.evaluate("window.timed")


def move_on(tab):
    return timed(tab, "j")


def reject(tab):
    tab.press("x")
    expect(tab.button("Yes, reject")).to_be_visible()
    return timed(tab, "Enter")


def opened(stack, browser):
    app = stack.enter_context(app_running(scratch()))
    eventually(lambda: "Run done" in app.output(), 3600)
    tab = DeskPage(browser.new_context(viewport={"width": 1440, "height": 900}), app.link)
    tab.shows("Why it is here")
    return tab


def lengthen(desk):
    """The added rows borrow real files, so that their cards cost what real ones do."""
    grow(desk, LARGE)
    real = aliased(Candidate)
    digest = select(real.digest).where(real.id == Candidate.id % SMALL + 1).scalar_subquery()
    with desk.db.write() as session:
        session.exec(update(Candidate).where(Candidate.id > SMALL).values(digest=digest))
        queue_changed(session)


def by_queue(browser, texts):
    source = write(scratch(), {f"{n}/SKILL.md": text for n, text in enumerate(texts[:SMALL])})
    with ExitStack() as stack:
        tabs = []
        for is_large in (False, True):
            fresh_home()
            skilldesk("crawl", source)
            skilldesk("judge")
            if is_large:
                lengthen(open_desk())
            tabs.append(opened(stack, browser))
        for label, action in (("J", move_on), ("Enter, which rejects,", reject)):
            small, large = map(statistics.median, zip(*([*map(action, tabs)] for _ in range(21)), strict=True))
            ratio(f"From {label} to the next card, {LARGE:,} waiting against {SMALL}", large, small, "1.5×")


def by_file(browser, texts):
    """Each is seen for the first time. The long ones are real skills' bodies, end to end."""
    lines = [line for text in texts for line in text.split("---\n", 2)[-1].splitlines()]
    lengths = {f"s{n}-{length}": length for n in range(12) for length in (40, 2000)}
    bodies = {name: "\n".join(lines[n * 2000 :][:length]) for n, (name, length) in enumerate(lengths.items())}
    fresh_home()
    skilldesk("crawl", write(scratch(), {f"{name}/SKILL.md": skill(name, body) for name, body in bodies.items()}))
    with ExitStack() as stack:
        tab, times = opened(stack, browser), {40: [], 2000: []}
        for _ in range(len(lengths) - 1):
            took = move_on(tab)
            times[lengths[tab.page.inner_text(".card .name")]].append(took)
        ratio("From J to a 2,000-line file, against 40 lines", *map(statistics.median, (times[2000], times[40])), "2×")


if __name__ == "__main__":
    found = [path.read_text("utf-8", "replace") for path in sorted(corpus().rglob("SKILL.md"))]
    sound = [text for text in found[::2] if text.startswith("---\nname:")]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        by_file(chromium, sound)
        by_queue(chromium, sound)
