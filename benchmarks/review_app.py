"""Moving to the next candidate, with 500 and with 50,000 in the queue: python -m benchmarks.review_app"""

import random
import shutil
from contextlib import ExitStack

from playwright.sync_api import sync_playwright

from benchmarks.common import fresh_home, ratio, scratch, seconds
from tests.desk_page import DeskPage
from tests.programs import app_running
from tests.support import eventually, skill, write

NEXT_IS_DRAWN = "name => document.querySelector('.card .name').textContent != name"


def generated(count):
    chance = random.Random(1)

    def words(length):
        return " ".join(f"word{chance.randrange(50_000)}" for _ in range(length))

    return write(scratch(), {f"{n // 500}/s{n}/SKILL.md": skill(f"s{n}", words(200), words(20)) for n in range(count)})


def press_next(tab):
    tab.settle()
    name = tab.page.inner_text(".card .name")
    return seconds(lambda: (tab.page.keyboard.press("j"), tab.page.wait_for_function(NEXT_IS_DRAWN, arg=name)))


if __name__ == "__main__":
    with ExitStack() as stack:
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=shutil.which("chromium"))
        tabs = []
        for count in (500, 50_000):
            fresh_home()
            app = stack.enter_context(app_running(*generated(count).iterdir()))
            eventually(lambda: f"Run done: {count:,} new" in app.output(), 1800)  # noqa: B023
            tabs.append(DeskPage(browser.new_context(viewport={"width": 1440, "height": 900}), app.url))
            tabs[-1].shows("Why it is here")
        small, large = (sorted(times)[20] for times in zip(*([*map(press_next, tabs)] for _ in range(41)), strict=True))
        ratio("From the key to the next card, 50,000 against 500", large, small, "1.5×")
