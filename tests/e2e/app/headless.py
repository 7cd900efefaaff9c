"""Driving the review app in this process, for whatever does not depend on its scripts, its layout or the keyboard."""

import html
import logging
import re
from urllib.parse import parse_qsl, urljoin, urlsplit

from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from skilldesk.daily.run import run_daily
from skilldesk.store.desk import open_desk

# It warns whenever a test touches a session from outside the script's thread.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True


class ImmediateClock:
    """Does a run there and then, where the real clock starts a thread."""

    search = False

    def __init__(self, desk):
        self._desk = desk

    def tick(self, even_if_not_due):
        run_daily(self._desk, lambda step: None, search=False)


def _script(desk, clock, needs_sign_in):
    from skilldesk.review_app.frame import draw_app

    draw_app(desk, clock, needs_sign_in=needs_sign_in)


def _words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


class HeadlessPage:
    def __init__(self, address="/", claims=None):
        """With `claims`, the app needs a sign-in, and these are the ID token's."""
        desk = open_desk()
        self.app = AppTest.from_function(
            _script, default_timeout=90, args=(desk, ImmediateClock(desk), claims is not None)
        )
        if claims:
            self.app.user = {"is_logged_in": True} | claims
        self._path = "/"
        self.visit(address)

    def _run(self):
        self.app.run()
        assert not self.app.exception

    def visit(self, address):
        parts = urlsplit(urljoin(self._path, address))
        self._path = parts.path
        # AppTest has no public way to reach a page that is a function.
        self.app._page_hash = calc_hash(parts.path.strip("/") or "review")
        self.app.query_params = dict(parse_qsl(parts.query))
        self._run()

    @property
    def markup(self):
        bodies = [element.proto.body for element in self.app.get("html")]
        return "\n".join(body for body in bodies if body.startswith("<div class='desk'>"))

    @property
    def text(self):
        return _words(self.markup)

    def shows(self, *texts):
        for text in texts:
            assert text in self.text, self.text

    def follow(self, text):
        links = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', self.markup, re.DOTALL)
        self.visit(html.unescape(next(href for href, label in links if text in _words(label))))

    def button(self, label):
        buttons = sorted(self.app.button, key=lambda button: button.label != label)
        return next(button for button in buttons if button.label.startswith(label))

    def click(self, label):
        assert not self.button(label).disabled
        self.button(label).click()
        self._run()

    def field(self, label):
        app = self.app
        fields = [*app.text_input, *app.text_area, *app.checkbox, *app.multiselect, *app.selectbox]
        fields += app.get("button_group")
        return next(field for field in fields if field.label.startswith(label))

    def value(self, label):
        return self.field(label).value

    def fill(self, label, value):
        """A field in a form keeps its value for the form's button. Any other takes effect at once."""
        field = self.field(label)
        field.set_value(value)
        if not field.proto.form_id:
            self._run()

    def confirm(self, outcome, reason="", button="Yes, "):
        if reason:
            self.fill("Reason", reason)
        self.click(button)
        self.shows(outcome)
