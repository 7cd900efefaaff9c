import pytest

from skilldesk.errors import DatabaseFailed
from skilldesk.store import schema
from skilldesk.store.database import Database
from skilldesk.store.tables import Blob
from tests.support import write


def test_sqlite_has_wal_with_foreign_keys(desk):
    with desk.db.engine.connect() as connection:
        found = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "foreign_keys")]
    assert found == ["wal", 1]


def test_a_writer_that_waits_too_long_is_told_of_the_lock(either_database, desk):
    impatient = Database(desk.settings.database_url or desk.home.database, 0.01)
    with desk.db.write(), pytest.raises(DatabaseFailed, match="holds the lock"), impatient.write():
        pass


def test_a_file_that_is_no_database_is_to_be_restored(tmp_path):
    db = Database(write(tmp_path, {"a.db": "Not a database. " * 100}) / "a.db", 1)
    with pytest.raises(DatabaseFailed, match="Move the file aside"):
        schema.stored_format(db.engine)


def test_a_full_database_is_a_full_disk(desk):
    with pytest.raises(DatabaseFailed, match="disk is full"), desk.db.write() as session:
        session.connection().exec_driver_sql("PRAGMA max_page_count = 1")
        session.add(Blob(sha256="a", compressed=bytes(100_000)))


def test_the_words_of_a_failure_do_not_choose_its_fix(desk):
    with pytest.raises(DatabaseFailed, match="Check database_url"), desk.db.read() as session:
        session.connection().exec_driver_sql("SELECT * FROM locked")
