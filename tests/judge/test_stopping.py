"""No paid call starts after Ctrl-C, or for a candidate that no longer needs it."""

import signal
import threading
from dataclasses import replace

import pytest

from skilldesk.crawler.sources import purge
from skilldesk.daily.run import recent_runs
from skilldesk.judge.llm.batches import BatchJudge
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.report import JudgeReport
from skilldesk.queue.listing import Filter, search
from skilldesk.registry import decide
from skilldesk.registry.people import Person
from tests.fakes.models import api_error, message, verdict
from tests.fakes.trial_model import TrialModel
from tests.programs import SKILLDESK, app_running, running
from tests.support import eventually, is_listening, skills, write

pytestmark = pytest.mark.slow
CURATOR = Person("curator")


def block(desk):
    decide.block(desk, CURATOR, 1, "")


def purge_source(desk):
    purge(desk.db, 1)


def reject_all(desk):
    decide.reject(desk, CURATOR, [decide.Seen.of(row) for row in search(desk.db, Filter())[0]], "")


def during_the_first_call(claude, action, reply):
    def answer(body):
        if len(claude.requests) == 1:
            action()
        return reply(body)

    claude.usual = answer


@pytest.mark.parametrize("change", [block, purge_source, reject_all])
@pytest.mark.parametrize("reply", [message(verdict()), api_error(500), api_error(400)], ids=["next", "retry", "probe"])
def test_no_call_starts_for_what_is_no_longer_open(cli, queued, claude, desk, setting, change, reply):
    setting(judge_concurrency=1)
    during_the_first_call(claude, lambda: change(desk), lambda body: reply)
    assert cli.json("judge")["error"] == ""
    assert len(claude.requests) == 1


@pytest.mark.parametrize("change", [block, purge_source, reject_all])
def test_a_trial_ends_when_its_candidate_is_no_longer_open(cli, queued, claude, desk, setting, change):
    cli("judge")
    claude.requests.clear()
    setting(judge_concurrency=1, trial_top=2, github_search=False)
    during_the_first_call(claude, lambda: change(desk), TrialModel(gain=9))
    cli("run")
    assert len(claude.requests) == 1


def test_a_batch_leaves_out_what_was_blocked_after_it_was_chosen(cli, queued, claude, desk):
    ids = [row["id"] for row in cli.candidates()]
    block(desk)
    BatchJudge(ModelJudge(desk), JudgeReport()).send(ids)
    assert claude.requests == []


@pytest.mark.parametrize("reply", [message(verdict()), api_error(500)], ids=["next", "retry"])
def test_no_call_starts_after_ctrl_c_in_up(claude, tmp_path, desk, setting, reply):
    setting(judge_concurrency=1)
    may_answer = threading.Event()
    during_the_first_call(claude, may_answer.wait, lambda body: reply)
    with app_running(write(tmp_path / "many", skills(*"abcdefgh"))) as app:
        eventually(lambda: claude.requests)
        app.send_signal(signal.SIGINT)
        eventually(lambda: not is_listening(int(app.url.rpartition(":")[2])))
        may_answer.set()
        app.wait(60)
        assert "Traceback" not in app.output()
    assert len(claude.requests) == 1
    assert recent_runs(desk.db)[0].status == "interrupted"


def test_no_retry_starts_after_ctrl_c_in_judge(queued, claude, setting):
    setting(judge_concurrency=1)
    claude.usual = lambda body: replace(api_error(500), headers={"retry-after": 3})
    with running([SKILLDESK, "judge"]) as judging:
        eventually(lambda: claude.requests)
        judging.send_signal(signal.SIGINT)
        calls = len(claude.requests)
        judging.wait(60)
    assert len(claude.requests) == calls
