import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from skilldesk.errors import SkilldeskError
from skilldesk.store import schema
from skilldesk.store.desk import open_desk
from skilldesk.store.schema import all_tables
from tests.support import write

LATER_FORMAT = """import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    recreate = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("candidate", recreate=recreate) as table:
        table.add_column(sa.Column("later", sa.Integer))
"""


def all_rows():
    with open_desk().db.read() as session:
        return {
            table.name: sorted(map(tuple, session.connection().execute(table.select())), key=lambda row: row[:2])
            for table in all_tables().sorted_tables
            if table.name not in ("lease", "marker")
        }


def test_the_migrations_build_the_tables_that_the_code_expects(either_database, desk):
    with desk.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


def test_a_database_from_a_newer_release_is_refused_untouched(desk, home):
    desk.db.engine.dispose()
    with closing(sqlite3.connect(home / "skilldesk.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (home / "skilldesk.db").read_bytes()
    with pytest.raises(SkilldeskError, match="newer release"):
        open_desk()
    assert (home / "skilldesk.db").read_bytes() == before


def test_an_upgrade_keeps_every_row_after_a_backup(either_database, stocked, home, tmp_path, monkeypatch):
    stocked.admit(1, 2, 3)
    before = all_rows()
    current = schema.formats()[-1]
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    write(later, {"versions/9000_later.py": LATER_FORMAT.format(current)})
    monkeypatch.setattr(schema, "MIGRATIONS", later)
    assert all_rows() == before
    (backup,) = home.glob(f"backups/format-{current}-*.db")
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute("SELECT count(*) FROM decision").fetchone() == (3,)
