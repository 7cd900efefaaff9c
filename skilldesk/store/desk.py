"""An installation: its settings, home folder and database. Only code that needs several of them takes it."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.settings.load import Settings, load_settings
from skilldesk.store import schema
from skilldesk.store.copying import copy_to_file
from skilldesk.store.database import Database, engine_for
from skilldesk.store.tables import now


@dataclass(frozen=True)
class Desk:
    settings: Settings
    home: Home
    db: Database


def desk_exists(settings: Settings) -> bool:
    """Look for the database without making it."""
    if not settings.database_url:
        try:
            Home(settings.home).database.stat()
        except FileNotFoundError:
            return False
        except OSError as error:
            raise _unusable(settings.home, error) from None
        return True
    engine = engine_for(settings.database_url, settings.lock_seconds)
    try:
        return bool(schema.stored_format(engine))
    finally:
        engine.dispose()


def _unusable(folder: Path, error: OSError) -> SkilldeskError:
    return SkilldeskError(f"Cannot use {folder}: {error.strerror}. Set SKILLDESK_HOME to a folder.")


def open_desk(settings: Settings | None = None) -> Desk:
    """Make the home and the database if they are missing. An older database is backed up, and then upgraded."""
    settings = settings or load_settings()
    home = Home(settings.home)
    db = Database(settings.database_url or home.database, settings.lock_seconds)
    try:
        if settings.export.folder and settings.export.folder.parent == home.folder:
            # First, so that a web server keeps its way through the home.
            home.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            settings.export.folder.mkdir(exist_ok=True)
        home.make_private()
        if not (db.is_postgres or home.database.exists()):
            # It will hold the signing key, and SQLite gives its other files the same mode.
            home.database.touch(0o600)
    except OSError as error:
        raise _unusable(home.folder, error) from None
    _upgrade(db, home)
    return Desk(settings, home, db)


def _upgrade(db: Database, home: Home) -> None:
    newest = schema.formats()[-1]
    if schema.stored_format(db.engine) == newest:
        return
    with FileLock(home.upgrade_lock):
        # Read again, since another process may have upgraded it meanwhile.
        found = schema.stored_format(db.engine)
        if found not in ("", newest):
            copy_to_file(db, home.backups / f"format-{found}-{now():%Y%m%dT%H%M%S}.db")
        schema.migrate(db.engine)
