"""The clock behind `up`. It only ticks: the recorded runs and a lease decide whether a run starts."""

import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from skilldesk.backends.stopping import STOPPING, stop_on_signals
from skilldesk.daily.report import report_of
from skilldesk.daily.run import next_run, recent_runs, run_daily
from skilldesk.daily.summary import summary
from skilldesk.errors import SkilldeskError
from skilldesk.judge.prepare import prepare
from skilldesk.judge.run import tend_batches
from skilldesk.progress import Progress
from skilldesk.shortlist.background_embedding import fill_vectors, newest_candidate
from skilldesk.store.desk import Desk
from skilldesk.store.leases import Busy
from skilldesk.store.tables import now
from skilldesk.store.vocabulary import RunStatus

# How long a tick may spend on vectors.
_SPARE_SECONDS = 20
# How long a run needs to take back the jobs that it has handed to workers.
_RECALL_SECONDS = 2
# How often a run that was asked for tries again, while another has the lease or the database fails.
_RETRY_SECONDS = 5


class Clock:
    def __init__(
        self, desk: Desk, progress: Progress, tell: Callable[[str], None], sources: Sequence[str] = ()
    ) -> None:
        """With sources, it crawls those first and never searches."""
        self.search = not sources
        self._desk = desk
        self._progress = progress
        self._tell = tell
        self._sources = sources
        self._working = threading.Lock()
        self._embedding = threading.Lock()
        self._embedded_to = 0

    def start(self) -> None:
        # Jobs run on daemon threads of our own: a pool's threads would keep Ctrl-C waiting for a whole run.
        scheduler = BackgroundScheduler(executors={"default": DebugExecutor()}, timezone="UTC")
        scheduler.add_job(self.tick, "interval", minutes=1, coalesce=True, misfire_grace_time=None)
        scheduler.start()
        if self._sources:
            self._in_background(lambda: self._run_as_asked(now(), self._sources))
        else:
            self.tick()

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        """This is for the app's server, which takes Ctrl-C over. From that key on, no paid call starts."""
        stop_on_signals()
        yield
        if self._desk.db.is_postgres:
            self._working.acquire(timeout=_RECALL_SECONDS)

    def tick(self, *, even_if_not_due: bool = False) -> None:
        """A run that is asked for during another starts after it."""
        asked_at = now()
        if even_if_not_due:
            self._in_background(lambda: self._run_as_asked(asked_at))
        elif not self._working.locked():
            self._in_background(self._run_if_due)

    def _in_background(self, job: Callable[[], None]) -> None:
        def work() -> None:
            with self._telling_faults(), self._working:
                job()
            with self._telling_faults():
                self._embed()

        threading.Thread(target=work, daemon=True).start()

    @contextmanager
    def _telling_faults(self) -> Iterator[None]:
        try:
            yield
        except (SkilldeskError, OSError) as error:
            self._tell(str(error))

    def _run_if_due(self) -> None:
        if next_run(self._desk, search=self.search) <= now():
            with suppress(Busy):
                self._run(if_due=True)
            return
        prepare(self._desk)
        if judged := tend_batches(self._desk):
            self._tell(judged.in_words)

    def _run_as_asked(self, asked_at: datetime, sources: Sequence[str] = ()) -> None:
        """Tries until there has been a run. Without sources, any whole run that started after the asking will do."""
        while not STOPPING.is_set():
            with self._telling_faults(), suppress(Busy):
                if sources or not self._has_run_since(asked_at):
                    self._run(sources)
                return
            STOPPING.wait(_RETRY_SECONDS)

    def _has_run_since(self, moment: datetime) -> bool:
        for run in recent_runs(self._desk.db, 1):
            is_whole = run.status != RunStatus.INTERRUPTED and (run.daily or not self.search)
            if is_whole and run.started > moment:
                return True
        return False

    def _run(self, sources: Sequence[str] = (), *, if_due: bool = False) -> None:
        if run := run_daily(self._desk, self._progress, sources, search=self.search, if_due=if_due):
            for line in summary(run.status, report_of(run)):
                self._tell(line)

    def _embed(self) -> None:
        """Gives candidates their vectors in spare time. It holds up no run."""
        if not self._embedding.acquire(blocking=False):
            return
        try:
            newest = newest_candidate(self._desk.db)
            if newest != self._embedded_to and not fill_vectors(self._desk, _SPARE_SECONDS):
                self._embedded_to = newest
        finally:
            self._embedding.release()
