"""Keeping a server's view of the register current, whichever machine the decisions are made on."""

import logging
import threading
import time
from collections.abc import Callable

from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.export.folder import refresh_exports
from skilldesk.fleet import usage
from skilldesk.registry import withdrawals
from skilldesk.registry.publish import live_router, obtain_model, publish
from skilldesk.registry.unserved import Unserved
from skilldesk.router.index.published import Published
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.store.desk import Desk

# Past this, a revocation elsewhere could have gone unseen, so nothing is routed.
_MOST_SECONDS_BEHIND = 4.5
# Less than the hook waits, so that it hears the refusal.
_GRACE_SECONDS = 1


class RegisterFollower:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._live = live_router(desk)
        self.unserved = Unserved(desk)
        self._heard_at, self._heard = time.monotonic(), threading.Condition()
        self._stopped = threading.Event()

    def start(self, *more: tuple[Callable[[], None], float]) -> None:
        """`more` are other jobs, each with the seconds between its turns."""
        # Separate threads, so that a withdrawal never waits behind a rebuild or a download.
        jobs = [
            (self._listen, 0.5),
            (self._publish, 1),
            (lambda: refresh_exports(self.desk), 1),
            (lambda: refresh_exports(self.desk, looks_again=True), 60),
            (self._fetch_model, 600),
            (lambda: usage.collect(self.desk), 300),
            (lambda: self.unserved.count(self.router.current()), 2),
            *more,
        ]
        for job in jobs:
            threading.Thread(target=self._repeat, args=job, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    @property
    def router(self) -> LiveRouter:
        # On one machine, whoever revokes tells the readers directly.
        if self.desk.db.is_postgres:
            # Waits for the listener instead of asking the database, which may hang.
            with self._heard:
                if not self._heard.wait_for(self._is_current, _GRACE_SECONDS):
                    raise DatabaseFailed("The database is not answering, so a revocation could be missed. Check it.")
        return self._opened()

    def _opened(self) -> LiveRouter:
        try:
            self._live.current()
        except NoIndex:
            self._live = live_router(self.desk)
        return self._live

    def _publish(self) -> None:
        publish(self.desk)
        # Opens a new index, so that no request has to.
        self._opened()

    def _fetch_model(self) -> None:
        if problem := obtain_model(self.desk):
            raise SkilldeskError(problem)

    def _listen(self) -> None:
        asked_at = time.monotonic()
        withdrawals.catch_up(self.desk.db, Published(self.desk.home))
        with self._heard:
            self._heard_at = asked_at
            self._heard.notify_all()

    def _is_current(self) -> bool:
        return time.monotonic() - self._heard_at < _MOST_SECONDS_BEHIND

    def _repeat(self, job: Callable[[], object], seconds: float) -> None:
        last_problem = ""
        while not self._stopped.is_set():
            try:
                job()
                last_problem = ""
            # The thread must outlive any fault, or revocations would stop arriving.
            except Exception as error:
                if str(error) != last_problem:
                    logging.getLogger("skilldesk").error(
                        error, exc_info=not isinstance(error, SkilldeskError | OSError)
                    )
                last_problem = str(error)
            self._stopped.wait(seconds)
