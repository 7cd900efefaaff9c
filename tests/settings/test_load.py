"""Reading settings from the file and the environment."""

import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.settings import load
from skilldesk.settings.load import load_settings
from skilldesk.settings.routing import read_router_settings
from skilldesk.settings.values import SECTIONS
from tests.support import write


def test_a_file_saved_on_windows_is_read(home):
    write(home, {"skilldesk.toml": "\ufeff[queue]\r\nshortlist = 2\r\n"})
    assert load_settings().queue.shortlist == 2


def test_a_variable_overrides_only_its_own_setting(home, setting):
    write(home, {"skilldesk.toml": "[queue]\nshortlist = 2\nper_source = 1"})
    setting(queue_shortlist=3)
    assert load_settings().queue.model_dump() == {"shortlist": 3, "per_source": 1}


def test_a_table_in_a_variable_adds_to_the_files(home, setting):
    write(home, {"skilldesk.toml": '[judge.scanners]\na = ["x"]'})
    setting(judge_scanners={"b": ["y"]})
    assert load_settings().judge.scanners == {"a": ["x"], "b": ["y"]}


def test_a_variable_may_hold_a_whole_section(setting):
    setting(queue={"shortlist": 2, "per_source": 1}, queue_shortlist=3)
    assert load_settings().queue.model_dump() == {"shortlist": 3, "per_source": 1}


@pytest.mark.parametrize("label", ["007", "true", "[office] Bo"])
def test_text_that_looks_like_something_else_stays_text(setting, label):
    setting(fleet_label=label)
    assert load_settings().fleet.label == label


def test_variables_reach_every_section():
    sections = [name for name, value in load_settings().model_dump().items() if isinstance(value, dict)]
    assert sorted(sections) == list(SECTIONS)


def test_the_hook_reads_what_every_other_command_does(home, setting):
    write(home, {"skilldesk.toml": "[router]\nask_at = 0.3\nrequest_bytes = 9\nlog_requests = true"})
    setting(router_run_at="0.7", router_tone_down="Yes", router_log_requests="off", router_never=["slides"])
    options = read_router_settings(Home(home))
    assert options == load_settings().router
    assert (options.run_at, options.tone_down, options.log_requests) == (0.7, True, False)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[router]\nrunat = 0.5", "router.runat: there is no such setting"),
        ("[github]\ntopics = 'a'", "github.topics: write it as a list"),
        ("[router]\nrun_at = 2", "router.run_at must be between 0 and 1"),
        ("[[[", "not valid UTF-8 TOML"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(home, text, problem):
    write(home, {"skilldesk.toml": text})
    with pytest.raises(SkilldeskError, match=problem):
        load_settings()


def test_a_desk_whose_file_names_a_removed_setting_starts_with_a_notice(cli, home):
    load._say_removed.cache_clear()
    write(home, {"skilldesk.toml": "[queue]\nsay_characters = 9"})
    assert cli("list").err.count("queue.say_characters is no longer a setting") == 1
