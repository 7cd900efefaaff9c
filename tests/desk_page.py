"""Driving the review app in Chromium."""

from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=60_000)

# Notes when the page last heard from the server or spoke to it. It also lets a test keep the page's messages back,
# which is how a slow server looks from the browser.
WATCHED_SOCKET = """{
  window.traffic = { at: 0, awaitsReply: false };
  const note = (awaitsReply) => (window.traffic = { at: Date.now(), awaitsReply });
  const noteReply = () => note(false);
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    const go = () => {
      this.addEventListener("message", noteReply);
      this.addEventListener("close", noteReply);
      note(true);
      send.call(this, data);
    };
    window.held ? window.held.push(go) : go();
  };
  for (const type of ["keyup", "click", "input"]) addEventListener(type, () => (window.traffic.at = Date.now()), true);
}"""
# The page takes a few frames to act on a key or a reply.
IS_SETTLED = """() => {
  const isIdle = document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning";
  const isDrawn = isIdle && !traffic.awaitsReply && !document.querySelector("[data-testid=stSkeleton]");
  traffic.quietFrames = isDrawn ? (traffic.quietFrames ?? 0) + 1 : 0;
  return traffic.quietFrames > 1 && Date.now() - traffic.at > 50;
}"""
VISIT = """address => {
  history.pushState({}, "", address);
  traffic.awaitsReply = true;
  dispatchEvent(new PopStateEvent("popstate"));
}"""
READ_DOWN = """async area => {
  for (let top = 0; top < area.scrollHeight; top += area.clientHeight / 2) {
    area.scrollTo(0, top);
    await new Promise(painted => requestAnimationFrame(() => requestAnimationFrame(painted)));
  }
}"""


class DeskPage:
    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.add_init_script(WATCHED_SOCKET)
        self.page.goto(url)
        self.dialog = self.page.locator("[role=dialog]")

    def settle(self):
        """Waits until Streamlit has drawn everything, and so has bound all its keys."""
        self.page.wait_for_function(IS_SETTLED)
        assert not self.page.evaluate("!!document.querySelector('[data-testid=stException]')")

    @contextmanager
    def server_held_up(self):
        self.page.evaluate("window.held = []")
        try:
            yield
        finally:
            self.page.evaluate("window.held.splice(0).forEach(send => send()); window.held = null")

    def shows(self, text, within="#stMain"):
        # First, since `expect` looks less and less often.
        self.settle()
        expect(self.page.locator(within).filter(has_text=text).first).to_be_visible()
        self.settle()

    def views(self, name):
        self.shows(name, ".card .name")
        expect(self.dialog).to_have_count(0)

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
        """Goes there as a link would, without loading the app again."""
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

    def await_dialog(self):
        self.shows("Yes, ", "[role=dialog] button")

    def read_dialog(self):
        """Scrolls to its end, a screen at a time."""
        self.await_dialog()
        self.page.get_by_test_id("stDialog").evaluate(READ_DOWN)

    def confirm(self, outcome, key="Enter", reason=""):
        self.await_dialog()
        if reason:
            self.fill("Reason", reason)
        self.press(key)
        if key.isdecimal():
            self.press("Enter")
        self.shows(outcome, ".message")
        expect(self.dialog).to_have_count(0)
