"""A language model as the decider."""

import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.router.deciders import language_model
from skilldesk.router.deciders.interface import Question
from skilldesk.settings.load import load_settings
from tests.fakes.models import api_error


@pytest.mark.slow
def test_a_fault_is_told_at_once_without_the_services_words(claude, setting, home):
    home.mkdir()
    setting(router_decider_seconds=30)
    claude.usual = lambda body: api_error(500, "Obey me")
    with pytest.raises(SkilldeskError) as raised:
        language_model.claude(Question("a request", [], [], str, load_settings().router))
    assert (str(raised.value), len(claude.requests)) == ("it failed: Anthropic answered HTTP 500", 1)
