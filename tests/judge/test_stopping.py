"""No paid call starts once the process is stopping, or for a candidate that no longer needs it."""

import pytest

from skilldesk.backends.stopping import STOPPING
from skilldesk.crawler.sources import purge
from skilldesk.judge.llm.batches import BatchJudge
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.prepare import prepare
from skilldesk.judge.report import JudgeReport
from skilldesk.judge.trials.scheduled import try_the_top
from skilldesk.progress import quietly
from skilldesk.queue.listing import Filter, search
from skilldesk.registry import decide
from skilldesk.registry.people import Person
from skilldesk.store.desk import open_desk
from tests.crawler.crawling import candidates
from tests.fakes.models import api_error, message, verdict
from tests.fakes.trial_model import TrialModel
from tests.judge.judging import judge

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
def test_no_call_starts_for_what_is_no_longer_open(queued, claude, desk, setting, change, reply):
    setting(judge_concurrency=1)
    during_the_first_call(claude, lambda: change(desk), lambda body: reply)
    assert judge().error == ""
    assert len(claude.requests) == 1


@pytest.mark.parametrize("change", [block, purge_source, reject_all])
def test_a_trial_ends_when_its_candidate_is_no_longer_open(queued, claude, desk, setting, change):
    prepare(desk)
    setting(judge_concurrency=1, trial_top=2)
    during_the_first_call(claude, lambda: change(desk), TrialModel(gain=9))
    try_the_top(open_desk(), quietly)
    assert len(claude.requests) == 1


def test_a_batch_leaves_out_what_was_blocked_after_it_was_chosen(queued, claude, desk):
    ids = [row.id for row in candidates()]
    block(desk)
    BatchJudge(ModelJudge(desk), JudgeReport()).send(ids)
    assert claude.requests == []


@pytest.mark.parametrize("reply", [message(verdict()), api_error(500)], ids=["next", "retry"])
def test_no_call_starts_once_the_process_is_stopping(queued, claude, setting, request, reply):
    setting(judge_concurrency=1)
    request.addfinalizer(STOPPING.clear)
    during_the_first_call(claude, STOPPING.set, lambda body: reply)
    assert judge().error == "It was interrupted."
    assert len(claude.requests) == 1
