"""A router that follows the published index, as a server's does for weeks."""

import gc
import weakref

import pytest

from skilldesk.home import Home
from skilldesk.laptop.band.keywords import keywords_of
from skilldesk.router.live import LiveRouter
from skilldesk.router.responder import Responder
from skilldesk.settings.load import load_settings
from tests.support import REQUESTS


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


def test_a_replaced_index_lets_go_of_its_files_at_once(cli, admitted, home, no_collector):
    live = LiveRouter(Home(home), load_settings().router)
    Responder.of(live).within([], ["slides"]).route(REQUESTS["slides"])
    keywords_of(live.current().index).match("slid", True)
    replaced = weakref.ref(live.current().index)
    cli("revoke", "mastodon", "--yes", "--reason", "Unsafe")
    live.current()
    # The band keeps the last few, and then drops them.
    keywords_of.cache_clear()
    assert replaced() is None
