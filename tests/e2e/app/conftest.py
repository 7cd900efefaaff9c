"""Loading the app takes a browser longer than most tests do, so these tests share one browser and one tab."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import OUTSIDE, needs
from tests.desk_page import DeskPage
from tests.e2e.app.headless import HeadlessPage

WINDOW = {"width": 1440, "height": 900}


@pytest.fixture(scope="package")
def browser():
    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


class SharedWindow:
    def __init__(self, browser, app):
        self.outside_requests = []
        self._context = browser.new_context()
        self._context.set_default_timeout(90_000)
        self._context.route(OUTSIDE, self._refuse)
        self._app = app
        self._tab = None

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def tab_at(self, address):
        # A test that failed in a dialog must not fail the next one.
        if self._tab and self._tab.dialog.count():
            self._tab.page.close()
            self._tab = None
        if not self._tab:
            self._tab = DeskPage(self._context, self._app.link)
        self._tab.page.set_viewport_size(WINDOW)
        self._tab.press("Escape")
        self._tab.visit(address)
        return self._tab

    def finish_drawing(self):
        """A page that is half drawn when the next test empties the database would fail in that test."""
        if self._tab:
            self._tab.settle()


@pytest.fixture(scope="package")
def shared_window(browser, shared_app):
    return SharedWindow(browser, shared_app)


@pytest.fixture
def visit(shared_window, shared_app, cli, source):
    """Crawls and judges `source`, then takes the shared tab to an address. Its `order` is the shortlist's."""

    def go(address="/"):
        cli("crawl", source)
        cli("judge")
        order = [row["name"] for row in cli.json("queue")]
        tab = shared_window.tab_at(address)
        tab.order = order
        return tab

    shared_window.outside_requests.clear()
    yield go
    shared_window.finish_drawing()
    assert shared_window.outside_requests == []
    assert "Traceback" not in shared_app.output()


@pytest.fixture
def headless(cli, source):
    """Crawls and judges `source`, then opens the app at an address with no browser."""

    def go(address="/", **options):
        cli("crawl", source)
        cli("judge")
        return HeadlessPage(address, **options)

    return go


@pytest.fixture
def decisions(cli):
    """Gives the log as (action, name, reason)."""
    return lambda: [(row["action"], row["name"], row["reason"]) for row in cli.json("log")]
