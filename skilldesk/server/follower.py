"""Keeping a server's view of the register current, whichever machine the decisions are made on."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence

from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.export.folder import refresh_exports
from skilldesk.fleet import usage
from skilldesk.registry import withdrawals
from skilldesk.registry.publish import live_router, obtain_model, publish
from skilldesk.registry.unserved import UnservedRequests
from skilldesk.router import picks
from skilldesk.router.entry import Answer
from skilldesk.router.index.published import Published
from skilldesk.router.live import NoIndex
from skilldesk.router.responder import Responder
from skilldesk.store.desk import Desk

# Past this, a revocation elsewhere could have gone unseen, so nothing is routed.
_MOST_SECONDS_BEHIND = 4.5
# Less than the hook waits, so that it hears the refusal.
_GRACE_SECONDS = 1


class RegisterFollower:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._live = live_router(desk)
        self._unserved = UnservedRequests(desk)
        self._checked_at = time.monotonic()
        self._checked = threading.Condition()
        self._stopped = threading.Event()

    def start(self) -> None:
        # Separate threads, so that a withdrawal never waits behind a rebuild or a download.
        self.repeat(self._check_withdrawals, seconds=0.5)
        self.repeat(self._publish, seconds=1)
        self.repeat(lambda: refresh_exports(self.desk), seconds=1)
        self.repeat(lambda: refresh_exports(self.desk, looks_again=True), seconds=60)
        self.repeat(self._fetch_model, seconds=600)
        self.repeat(lambda: usage.collect(self.desk), seconds=300)
        self.repeat(lambda: self._unserved.count(self.responder().router), seconds=2)

    def stop(self) -> None:
        self._stopped.set()

    def responder(self) -> Responder:
        # On one machine, whoever revokes tells the readers directly.
        if self.desk.db.is_postgres:
            # It waits for the checking thread instead of asking the database, which may hang.
            with self._checked:
                if not self._checked.wait_for(self._is_current, _GRACE_SECONDS):
                    raise DatabaseFailed("The database is not answering, so a revocation could be missed. Check it.")
        return self._open()

    def answer(
        self, responder: Responder, prompt: str, context: str, stack: Sequence[str] = (), seconds: float = math.inf
    ) -> Answer:
        """Routes a prompt, logs the pick, and notes a request that nothing served."""
        answer = responder.route(prompt, context, stack, seconds)
        picks.record(self.desk.home, self.desk.settings.router, prompt, answer)
        self._unserved.notice(answer.result, prompt, context, stack)
        return answer

    def repeat(self, job: Callable[[], object], seconds: float) -> None:
        """Runs a job in a thread of its own, with so long between its turns. A lasting fault is logged once."""

        def loop() -> None:
            last_problem = ""
            while not self._stopped.is_set():
                try:
                    job()
                    last_problem = ""
                # The thread must outlive any fault, or revocations would stop arriving.
                except Exception as error:
                    if str(error) != last_problem:
                        is_expected = isinstance(error, SkilldeskError | OSError)
                        logging.getLogger("skilldesk").error(error, exc_info=not is_expected)
                    last_problem = str(error)
                self._stopped.wait(seconds)

        threading.Thread(target=loop, daemon=True).start()

    def _open(self) -> Responder:
        try:
            return Responder.of(self._live)
        except NoIndex:
            self._live = live_router(self.desk)
            return Responder.of(self._live)

    def _publish(self) -> None:
        publish(self.desk)
        # A new index is opened now, so that no request has to.
        self._open()

    def _fetch_model(self) -> None:
        if problem := obtain_model(self.desk):
            raise SkilldeskError(problem)

    def _check_withdrawals(self) -> None:
        asked_at = time.monotonic()
        withdrawals.catch_up(self.desk.db, Published(self.desk.home))
        with self._checked:
            self._checked_at = asked_at
            self._checked.notify_all()

    def _is_current(self) -> bool:
        return time.monotonic() - self._checked_at < _MOST_SECONDS_BEHIND
