import ast
import lzma
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest

import skilldesk
from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.git.remote import Remote
from skilldesk.queue.lifecycle import StateEvent, after, after_crawl, after_undo
from skilldesk.store.schema import formats
from skilldesk.store.vocabulary import State
from tests.support import REQUESTS, ROOT, GitRepository, skill, skills, write


def change(cli, source, body):
    cli("crawl", write(source, {"skills/slides/SKILL.md": skill("slides", body)}))


def states(cli):
    return [row["state"] for row in cli.candidates() if row["name"] == "slides"]


@pytest.mark.parametrize("state", ["rejected", "revoked"])
def test_only_reopening_moves_what_was_refused(state):
    assert after(State(state), StateEvent.REOPEN) == "waiting"
    assert after_crawl(State(state), is_upstream=True) == state
    for event in set(StateEvent) - {StateEvent.REOPEN}:
        with pytest.raises(Conflict):
            after(State(state), event)


@pytest.mark.parametrize(
    ("newer", "state"), [("waiting", "superseded"), ("admitted", "superseded"), ("rejected", "waiting")]
)
def test_an_undo_reopens_only_what_has_not_been_overtaken(newer, state):
    assert after_undo(State.WAITING, newer=[State(newer)]) == state


@pytest.mark.parametrize("edits", [(), ("--description", "Makes decks for the team.")])
def test_revoked_bytes_stay_revoked_by_every_way_in(cli, queued, tmp_path, edits):
    number = cli.admit("slides", *edits)["candidate_id"]
    cli("export", "out")
    cli("sync", "out", "--agent", "claude-code")
    cli("export", "out", "--forget")
    cli("revoke", "slides", "--yes")
    report = cli.json("import", "--installed", "--yes")
    assert report["imported"] == 0 and f"was revoked; `skilldesk reopen {number}`" in report["skipped"][0]["reason"]
    cli("crawl", tmp_path / "out/skills")
    assert "was revoked" in cli.fails("admit", cli.waiting("slides")["id"], "--yes")
    assert cli.names() == []
    cli("reopen", number)
    assert cli.json("import", "--installed", "--yes")["imported"] == 1


def test_undoing_a_rejection_offers_no_downgrade(cli, queued):
    cli.admit("slides")
    change(cli, queued, "Two.")
    cli("reject", cli.waiting("slides")["id"], "--yes")
    change(cli, queued, "Three.")
    cli("undo", 2, "--yes")
    assert states(cli) == ["admitted", "superseded", "waiting"]
    cli.admit("slides")
    assert cli.json("list")[0]["update"] is None


def test_reopening_an_old_revision_leaves_one_open_and_is_undone_whole(cli, queued):
    cli("reject", number := cli.waiting("slides")["id"], "--yes")
    change(cli, queued, "Two.")
    cli("reopen", number)
    assert states(cli) == ["waiting", "superseded"]
    cli("undo", "--yes")
    assert states(cli) == ["rejected", "waiting"]


def test_undo_passes_over_what_can_no_longer_be_undone(cli, queued):
    cli.admit("mastodon")
    cli("snooze", cli.waiting("slides")["id"])
    change(cli, queued, "Two.")
    assert "is now superseded" in cli.fails("undo", 2, "--yes")
    assert cli.json("undo", "--yes")[0]["undoes"] == 1
    assert "None of your decisions" in cli.fails("undo", "--yes")


def test_every_edit_is_a_version_and_a_rollback_keeps_the_admission(cli, queued, monkeypatch):
    cli.admit("slides", "--reason", "Useful")
    admitted = cli.json("list")[0]
    cli("edit", "slides", "--example", "make a deck", "--yes")
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: True)
    assert "Example requests: make a deck → none" in cli("rollback", "slides", "--to", 1, "--reason", "Oops").err
    assert cli.json("list") == [admitted]
    assert "change nothing" in cli.fails("rollback", "slides", "--to", 1, "--yes")


def test_cases_follow_a_rename_and_its_undo(cli, admitted, tmp_path):
    cli("cases", "add", write(tmp_path, {"cases.csv": f"task,expect\n{REQUESTS['slides']},slides"}) / "cases.csv")
    assert "broke" not in cli("edit", "slides", "--as", "decks", "--yes").err
    assert cli.json("cases")[0]["expect"] == ["decks"]
    cli("undo", "--yes")
    assert cli.json("cases")[0]["expect"] == ["slides"]


def test_only_a_limit_that_skipped_something_reopens_it(cli, setting, tmp_path, monkeypatch):
    repository = GitRepository(tmp_path / "git").commit(skills("small") | {"big/SKILL.md": skill("big", "x" * 900)})
    setting(limits_skill_md_bytes=800)
    assert len(cli.json("crawl", repository.url)["skipped"]) == 1
    setting(limits_git_seconds=200, limits_sync_bytes=10**6, limits_skill_files=99)
    with monkeypatch.context() as patch:
        patch.setattr(Remote, "fetch", lambda *_: pytest.fail("it was fetched again"))
        assert cli.json("crawl", repository.url)["unchanged"] == 1
    setting(limits_skill_md_bytes=2000)
    report = cli.json("crawl", repository.url)
    assert (report["new"], report["unchanged"], report["skipped"]) == (1, 1, [])


@pytest.mark.parametrize("text", ["[router]\nrunat = 0.5", "[router]\nrun_at = 'high'", "router = 3", "[[["])
def test_the_public_route_names_a_bad_setting(home, text):
    write(home, {"skilldesk.toml": text})
    with pytest.raises(SkilldeskError, match="skilldesk.toml"):
        skilldesk.route("anything")


@pytest.mark.parametrize("stage", ["crawl", "publish"])
def test_a_runs_error_is_recorded_under_its_stage(cli, queued, home, setting, monkeypatch, stage):
    setting(github_search=False)
    if stage == "crawl":
        monkeypatch.setenv("PATH", "")
    else:
        shutil.rmtree(home / "index", ignore_errors=True)
        write(home, {"index": "A file where the index should be."})
    report = cli.json("run", code=None)
    assert [error["stage"] for error in report["errors"]] == [stage]
    assert report["status"] != "done" and report["judge"]["error"] == ""


LATER_FORMAT = """import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.add_column("entry", sa.Column("owner", sa.String, nullable=False, server_default="nobody"))
"""


@pytest.mark.slow
def test_released_decisions_replay_and_undo_after_a_column_is_added(home, tmp_path):
    package = shutil.copytree(ROOT / "skilldesk", tmp_path / "later/skilldesk")
    tables, anchor = package / "store/tables.py", "    user_only: bool = False\n"
    tables.write_text(tables.read_text().replace(anchor, f'{anchor}    owner: str = "nobody"\n', 1))
    write(package, {"store/migrations/versions/9000_later.py": LATER_FORMAT.format(formats()[-1])})
    write(home, {"skilldesk.db": lzma.decompress((ROOT / "tests/formats/0001.db.xz").read_bytes())})

    def run(*arguments):
        command = [sys.executable, "-m", "skilldesk", *arguments]
        ran = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(package.parent)}, capture_output=True)
        assert ran.returncode == 0, ran
        return ran.stdout.decode()

    assert "Undid decision 8" in run("undo", "8", "--yes")
    assert "Format 9000" in (checks := run("doctor")) and "as the decisions say" in checks


def test_one_class_name_means_one_thing():
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "skilldesk").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []
