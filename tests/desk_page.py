"""Driving the review app in Chromium."""

from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=60_000)

# Lets a test keep the page's messages back, which is how a slow server looks from the browser.
HOLDABLE_SOCKET = """{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    window.held ? window.held.push(() => send.call(this, data)) : send.call(this, data);
  };
}"""
VISIT = """address => new Promise(done => {
  new MutationObserver(done).observe(document.querySelector("[data-testid=stApp]"), { attributes: true });
  history.pushState({}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}).then(() => null)"""
READ_DOWN = """async area => {
  for (let top = 0; top < area.scrollHeight; top += area.clientHeight / 2) {
    area.scrollTo(0, top);
    await new Promise(painted => requestAnimationFrame(() => requestAnimationFrame(painted)));
  }
}"""


class DeskPage:
    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.add_init_script(HOLDABLE_SOCKET)
        self.page.goto(url)
        self.dialog = self.page.locator("[role=dialog]")

    def settle(self):
        """Until Streamlit has drawn everything, its keys are not all bound."""
        self.page.wait_for_timeout(100)
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)
        expect(self.page.get_by_test_id("stException")).to_have_count(0)

    @contextmanager
    def server_held_up(self):
        self.page.evaluate("window.held = []")
        yield
        self.page.evaluate("window.held.splice(0).forEach(send => send()); window.held = null")

    def shows(self, text, within="#stMain"):
        expect(self.page.locator(within).filter(has_text=text).first).to_be_visible()
        self.settle()

    def views(self, name):
        expect(self.dialog).to_have_count(0)
        self.shows(name, ".card .name")

    def button(self, label):
        return self.page.get_by_role("button", name=label).first

    def press(self, key):
        self.settle()
        self.page.keyboard.press(key)

    def click(self, label):
        self.settle()
        self.button(label).click()

    def fill(self, label, text):
        self.settle()
        self.page.get_by_role("textbox", name=label, exact=True).fill(text)

    def link(self, text):
        return self.page.locator("#stMain").get_by_role("link", name=text).first

    def follow(self, text):
        self.settle()
        self.link(text).click()
        self.settle()

    def go(self, title):
        self.settle()
        if title in ("Try", "Sources", "Runs", "Decisions"):
            self.page.get_by_test_id("stTopNavSection").get_by_text("More").last.click()
        self.page.locator("a[data-testid^=stTopNav]:visible", has_text=title).last.click()
        self.page.wait_for_url(lambda url: title == "Review" or title.lower() in url)
        self.settle()

    def visit(self, address):
        """As a link would, without loading the app again."""
        self.settle()
        self.page.evaluate(VISIT, address)
        self.settle()

    def tab(self, title):
        self.settle()
        self.page.locator(".tabs a", has_text=title).click()
        self.shows(title, ".tabs [aria-current]")

    def pause(self):
        """To the page's scripts, a minute goes by."""
        self.page.evaluate(
            "() => { const now = performance.now.bind(performance); performance.now = () => now() + 6e4 }"
        )

    def says(self, notice):
        expect(self.page.locator("#notices")).to_contain_text(notice)

    def read_dialog(self):
        """Scrolls to its end, a screen at a time."""
        expect(self.button("Yes, ")).to_be_visible()
        self.settle()
        self.page.get_by_test_id("stDialog").evaluate(READ_DOWN)

    def confirm(self, outcome, key="Enter", reason=""):
        expect(self.button("Yes, ")).to_be_visible()
        if reason:
            self.fill("Reason", reason)
        self.press(key)
        self.shows(outcome, ".message")
        expect(self.dialog).to_have_count(0)
