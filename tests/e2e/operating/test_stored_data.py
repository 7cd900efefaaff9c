"""Old databases, backups, retention and damage, through the command line."""

import lzma
import os
import shutil
import subprocess
import sys
import zlib
from datetime import timedelta

import pytest
from sqlmodel import update

from skilldesk.store.schema import formats
from skilldesk.store.tables import Blob, Candidate, Entry, now
from tests.curator import write_format
from tests.store.test_schema import all_rows
from tests.support import REQUESTS, ROOT, files_in, skill, skills, write

LATER_FORMAT = """import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.add_column("entry", sa.Column("owner", sa.String, nullable=False, server_default="nobody"))
"""


def test_released_decisions_replay_and_undo_after_a_column_is_added(home, tmp_path):
    package = shutil.copytree(ROOT / "skilldesk", tmp_path / "later/skilldesk")
    tables, anchor = package / "store/tables.py", "    user_only: bool = False\n"
    tables.write_text(tables.read_text().replace(anchor, f'{anchor}    owner: str = "nobody"\n', 1))
    write(package, {"store/migrations/versions/9000_later.py": LATER_FORMAT.format(formats()[-1])})
    write_format(home, "0001")

    def run(*arguments):
        command = [sys.executable, "-m", "skilldesk", *arguments]
        ran = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(package.parent)}, capture_output=True)
        assert ran.returncode == 0, ran
        return ran.stdout.decode()

    assert "Undid decision 8" in run("undo", "8", "--yes")
    assert "Format 9000" in (checks := run("doctor")) and "as the decisions say" in checks


def statuses(cli, code=0):
    return {check["name"]: check["status"] for check in cli.json("doctor", code=code)}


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


def test_a_backup_moves_a_team_to_postgresql_and_back(cli, claude, admitted, new_database, setting, tmp_path):
    cli("crawl", write(admitted, skills("later", "latest")))
    cli("judge")
    cli("snooze", 6)
    cli("export", "first")
    before = all_rows()
    for number, url in enumerate([new_database(), ""]):
        cli("backup", f"{number}.db")
        setting(home=tmp_path / f"home{number}", database_url=url)
        cli("restore", f"{number}.db")
        assert all_rows() == before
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


def test_a_purged_candidates_number_is_not_used_again_after_a_restore(cli, queued, new_database, setting, tmp_path):
    for number, url in enumerate([new_database(), "", ""], 1):
        cli("sources", "purge", queued, "--yes")
        cli("backup", f"{number}.db")
        setting(home=tmp_path / f"home{number}", database_url=url)
        cli("restore", f"{number}.db")
        cli("crawl", queued)
        assert min(row["id"] for row in cli.candidates()) == 5 * number + 1


def test_damaged_bytes_are_not_exported(cli, admitted, desk):
    with desk.db.write() as session:
        session.exec(update(Blob).values(compressed=zlib.compress(skill("slides").encode())))
    assert statuses(cli, code=1)["hashes"] == "failed"
    assert "damaged" in cli.fails("export", "out")


def test_what_a_run_expires_comes_back_only_when_its_source_is_named(either_database, cli, queued, desk, setting):
    setting(github_search=False, retention_keep_waiting=0)
    with desk.db.write() as session:
        session.exec(update(Candidate).values(first_seen=now() - timedelta(31)))
    assert cli.json("run", code=None)["let_go"] == 5
    assert f"was let go on {now():%Y-%m-%d}. `skilldesk crawl {queued}`" in cli.fails("show", 1)
    assert cli.json("sources")[0]["let_go"] == 5
    assert cli.json("run", code=None)["new"] == 0
    cli("doctor")
    assert cli.json("crawl", queued)["new"] == 5
    assert cli.json("sources")[0]["let_go"] == 0
