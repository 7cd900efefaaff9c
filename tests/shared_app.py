"""One review app for all the browser tests of a process. Each test finds its home as good as new."""

import shutil
from contextlib import contextmanager

from filelock import FileLock

from skilldesk.home import Home
from skilldesk.router.index.published import Published
from tests.programs import app_running
from tests.shortcuts import copy_database
from tests.support import eventually


class SharedApp:
    def __init__(self, process, home):
        self.url = process.url
        self.home = home
        self._process = process
        self.link = process.link
        self._new_database = home.with_name("new.db")
        self._seen = 0
        copy_database(home / "skilldesk.db", self._new_database)

    def reset(self):
        home = Home(self.home)
        published = Published(home)
        # The app may still be indexing what the last test admitted, and must not lose those rows halfway.
        with FileLock(published.lock):
            # Page by page and not as a file, since the app has it open.
            copy_database(self._new_database, home.database)
            (published.folder / "current.json").unlink(missing_ok=True)
            for mark in published.marks():
                mark.file.unlink(missing_ok=True)
            for folder in (*published.builds.glob("*"), published.approved):
                shutil.rmtree(folder, ignore_errors=True)
        for file in (home.picks, home.collected_picks, home.anchor, home.revocations):
            file.unlink(missing_ok=True)
        self._seen = len(self._process.output())

    def output(self):
        """What it has printed during this test."""
        return self._process.output()[self._seen :]


@contextmanager
def shared_app_running(folder, source):
    """Its first run finds nothing, and no other is due."""
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir(parents=True)
    with app_running(source, env={"HOME": str(folder), "SKILLDESK_HOME": str(folder / "home")}) as process:
        eventually(lambda: "Run done" in process.output())
        yield SharedApp(process, folder / "home")
