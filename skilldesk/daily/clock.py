"""The clock behind `up`. It only ticks: the recorded runs and a lease decide whether anything happens."""

import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from skilldesk.daily.report import report_of
from skilldesk.daily.run import next_run, run_daily
from skilldesk.daily.summary import summary
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.stopping import stop_on_signals
from skilldesk.judge.prepare import prepare
from skilldesk.judge.run import tend_batches
from skilldesk.progress import Progress
from skilldesk.shortlist.background_embedding import fill_vectors, newest_candidate
from skilldesk.store.desk import Desk
from skilldesk.store.leases import Busy
from skilldesk.store.tables import now

_SPARE_SECONDS = 20
_RECALL_SECONDS = 2
Tell = Callable[[str], None]


class Clock:
    def __init__(self, desk: Desk, progress: Progress, tell: Tell, sources: Sequence[str] = ()) -> None:
        """With sources, it crawls those first and never searches."""
        self.desk, self.progress, self.tell = desk, progress, tell
        self.search, self._pending = not sources, sources
        self._working, self._asked = threading.Lock(), False
        self._filling, self._filled_to = threading.Lock(), 0

    def start(self) -> None:
        # Jobs run on daemon threads of our own: a pool's threads would keep Ctrl-C waiting for a whole run.
        scheduler = BackgroundScheduler(executors={"default": DebugExecutor()}, timezone="UTC")
        scheduler.add_job(self.tick, "interval", minutes=1, next_run_time=now(), coalesce=True, misfire_grace_time=None)
        scheduler.start()

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        """For the app's server, which takes Ctrl-C over. From that key on, no paid call starts."""
        stop_on_signals()
        yield
        # A run needs a moment to take back the jobs that it has handed to workers.
        if self.desk.db.is_postgres:
            self._working.acquire(timeout=_RECALL_SECONDS)

    def tick(self, *, even_if_not_due: bool = False) -> None:
        """A run that is asked for during another starts on the first tick after it."""
        self._asked |= even_if_not_due
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        if not self._working.acquire(blocking=False):
            return
        forced, self._asked = self._asked or bool(self._pending), False
        try:
            if forced or next_run(self.desk, search=self.search) <= now():
                run = run_daily(self.desk, self.progress, self._pending, search=self.search, if_due=not forced)
                self._pending = ()
                for line in summary(run.status, report_of(run)) if run else []:
                    self.tell(line)
            else:
                prepare(self.desk)
                if judged := tend_batches(self.desk):
                    self.tell(judged.in_words)
        except Busy:
            self._asked |= forced
        except (SkilldeskError, OSError) as error:
            self.tell(str(error))
        finally:
            self._working.release()
        self._fill()

    def _fill(self) -> None:
        """Gives candidates their vectors in spare time. It holds up no run."""
        if not self._filling.acquire(blocking=False):
            return
        try:
            if (newest := newest_candidate(self.desk.db)) != self._filled_to and not fill_vectors(
                self.desk, _SPARE_SECONDS
            ):
                self._filled_to = newest
        except (SkilldeskError, OSError) as error:
            self.tell(str(error))
        finally:
            self._filling.release()
