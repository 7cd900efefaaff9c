"""An installation: its settings, home folder and database. Only code that needs several of them takes it."""

from dataclasses import dataclass

from filelock import FileLock

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.settings.load import Settings, load_settings
from skilldesk.store import schema
from skilldesk.store.copying import copy_to_file
from skilldesk.store.database import Database
from skilldesk.store.tables import now


@dataclass(frozen=True)
class Desk:
    settings: Settings
    home: Home
    db: Database


def open_desk(settings: Settings | None = None) -> Desk:
    """An older database is backed up, and then upgraded."""
    settings = settings or load_settings()
    home = Home(settings.home)
    db = Database(settings.database_url or home.database, settings.lock_seconds)
    try:
        home.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise SkilldeskError(f"Cannot use {home.folder}: {error.strerror}. Set SKILLDESK_HOME to a folder.") from None
    if schema.stored_format(db.engine) != (newest := schema.formats()[-1]):
        with FileLock(home.upgrade_lock):
            if (found := schema.stored_format(db.engine)) not in ("", newest):
                copy_to_file(db, home.backups / f"format-{found}-{now():%Y%m%dT%H%M%S}.db")
            schema.migrate(db.engine)
    return Desk(settings, home, db)
