"""No paid call starts after Ctrl-C."""

import signal
import threading
from dataclasses import replace

from skilldesk.daily.run import recent_runs
from tests.fakes.models import api_error, message, verdict
from tests.judge.test_stopping import during_the_first_call
from tests.programs import SKILLDESK, app_running, running
from tests.support import eventually, is_listening, skills, write


def test_no_call_starts_after_ctrl_c_in_up(claude, tmp_path, desk, setting):
    setting(judge_concurrency=1)
    may_answer = threading.Event()
    during_the_first_call(claude, may_answer.wait, lambda body: message(verdict()))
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
