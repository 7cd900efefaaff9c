"""The schema, backups, upgrades and doctor."""

import lzma
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, update

from skilldesk.store import schema
from skilldesk.store.desk import open_desk
from skilldesk.store.schema import all_tables
from skilldesk.store.tables import Blob, Entry
from tests.support import REQUESTS, ROOT, files_in, skills, write

LATER_FORMAT = """import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    recreate = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("candidate", recreate=recreate) as table:
        table.add_column(sa.Column("later", sa.Integer))
"""


def rows():
    with open_desk().db.read() as session:
        return {
            table.name: sorted(map(tuple, session.connection().execute(select(table))), key=lambda row: row[:2])
            for table in all_tables().sorted_tables
            if table.name not in ("lease", "marker")
        }


def statuses(cli, code=0):
    return {check["name"]: check["status"] for check in cli.json("doctor", code=code)}


def test_the_migrations_build_the_tables_that_the_code_expects(either_database, desk):
    with desk.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


def test_sqlite_has_wal_and_foreign_keys(desk):
    with desk.db.engine.connect() as connection:
        found = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "foreign_keys")]
    assert found == ["wal", 1]


def test_a_database_from_a_newer_release_is_refused_untouched(cli, desk, home):
    desk.db.engine.dispose()
    with closing(sqlite3.connect(home / "skilldesk.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (home / "skilldesk.db").read_bytes()
    assert "newer release" in cli.fails("list")
    assert (home / "skilldesk.db").read_bytes() == before


@pytest.mark.parametrize("fixture", sorted(ROOT.glob("tests/formats/*.db.xz")), ids=lambda path: path.name[:4])
def test_a_database_of_each_format_opens_whole(cli, home, fixture):
    write(home, {"skilldesk.db": lzma.decompress(fixture.read_bytes())})
    assert cli.names() == ["decks", "docker-slim", "search_issues"]
    assert [row["action"] for row in cli.json("log")] == [
        "admit",
        "admit",
        "admit",
        "revoke",
        "reject",
        "snooze",
        "import",
        "admit",
    ]
    assert cli.json("route", REQUESTS["slides"])["picks"] == ["decks"]
    assert (len(cli.json("want")), len(cli.json("cases"))) == (1, 1)
    assert cli.json("show", 1)["verdict"]["model"] == "claude-haiku-5-5"
    cli("export", "out")
    cli("verify", "out")
    cli("doctor")


def test_an_upgrade_backs_up_first_and_keeps_every_row(either_database, cli, admitted, home, tmp_path, monkeypatch):
    before, current = rows(), schema.formats()[-1]
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    write(later, {"versions/9000_later.py": LATER_FORMAT.format(current)})
    monkeypatch.setattr(schema, "MIGRATIONS", later)
    assert rows() == before
    (backup,) = home.glob(f"backups/format-{current}-*.db")
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute("SELECT count(*) FROM decision").fetchone() == (5,)


def test_a_backup_moves_a_team_to_postgresql_and_back(cli, claude, admitted, new_database, setting, tmp_path):
    cli("crawl", write(admitted, skills("later", "latest")))
    cli("judge")
    cli("snooze", 6)
    cli("export", "first")
    before = rows()
    for number, url in enumerate([new_database(), ""]):
        cli("backup", f"{number}.db")
        setting(home=tmp_path / f"home{number}", database_url=url)
        cli("restore", f"{number}.db")
        assert rows() == before
        cli("export", "again")
        assert files_in(tmp_path / "again") == files_in(tmp_path / "first")
        assert "not empty" in cli.fails("restore", f"{number}.db")
    setting(home=tmp_path / "last", database_url=new_database())
    cli("restore", "0.db")
    cli("crawl", write(admitted, skills("newest")))
    assert cli.admit("newest")["sequence"] == 7


def test_a_backup_is_consistent_while_a_writer_is_busy(either_database, cli, admitted, desk, setting, tmp_path):
    with desk.db.write() as session:
        session.exec(update(Entry).values(description="Half done"))
        cli("backup", "copy.db")
    assert "exists" in cli.fails("backup", "copy.db")
    setting(home=tmp_path / "restored", database_url="")
    assert "not a skilldesk backup" in cli.fails("restore", admitted / "LICENSE")
    cli("restore", "copy.db")
    assert statuses(cli)["register"] == "ok"


def test_doctor_rebuilds_what_is_derived_and_reports_the_rest(either_database, cli, admitted, desk, home):
    tampered = next(home.glob("approved/*/SKILL.md"))
    write(tampered.parent, {"SKILL.md": "Tampered"})
    assert [statuses(cli)["index"] for _ in range(2)] == ["repaired", "ok"]
    assert tampered.read_text().startswith("---")
    words = next(home.glob("index/builds/*/words"))
    words.write_bytes(words.read_bytes().swapcase())
    assert statuses(cli)["index"] == "repaired"
    with desk.db.write() as session:
        session.exec(update(Entry).values(cost_class="heavy"))
        session.exec(update(Blob).values(compressed=zlib.compress(skills()["skills/slides/SKILL.md"].encode())))
    found = statuses(cli, code=1)
    assert (found["register"], found["hashes"]) == ("failed", "failed")
    assert "damaged" in cli.fails("export", "out")


def test_a_purged_candidates_number_is_not_used_again_after_a_restore(cli, queued, new_database, setting, tmp_path):
    for number, url in enumerate([new_database(), "", ""], 1):
        cli("sources", "purge", queued, "--yes")
        cli("backup", f"{number}.db")
        setting(home=tmp_path / f"home{number}", database_url=url)
        cli("restore", f"{number}.db")
        cli("crawl", queued)
        assert min(row["id"] for row in cli.candidates()) == 5 * number + 1
