import os

import pytest

from skilldesk.git.environment import environment_for

URL = "http://127.0.0.1/r.git"


@pytest.fixture(autouse=True)
def _a_persons_variables(setting):
    setting(SOME_TOKEN="secret", GIT_ASKPASS="ask", GIT_WORK_TREE="elsewhere")
    setting(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.hooksPath", GIT_CONFIG_VALUE_0="hooks")


def test_without_a_login_git_gets_nothing_of_the_persons():
    variables = environment_for(URL, {}, with_login=False)
    assert not {"SOME_TOKEN", "GIT_ASKPASS", "GIT_WORK_TREE"} & variables.keys()
    assert variables["GIT_CONFIG_GLOBAL"] == os.devnull


def test_with_a_login_git_can_ask_for_credentials():
    variables = environment_for(URL, {}, with_login=True)
    assert (variables["SOME_TOKEN"], variables["GIT_ASKPASS"]) == ("secret", "ask")


def test_a_persons_settings_cannot_switch_hooks_on():
    variables = environment_for(URL, {}, with_login=True)
    assert (variables["GIT_CONFIG_KEY_0"], variables["GIT_CONFIG_VALUE_0"]) == ("core.hooksPath", os.devnull)
