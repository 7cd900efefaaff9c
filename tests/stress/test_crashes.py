"""Kills, random histories, full disks and damage."""

import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.programs import SKILLDESK
from tests.stress import histories, kills, laptop_histories
from tests.support import REQUESTS, files_in, skill, write


@pytest.mark.slow
def test_a_kill_in_any_command_loses_nothing(tmp_path, claude):
    assert set(kills.run(tmp_path, kills=len(kills.STAGES))) == set(kills.STAGES)


@pytest.mark.slow
def test_the_promises_hold_through_a_random_history(either_database, tmp_path):
    done = histories.run(tmp_path, seed=1, steps=120)
    assert all(done[action] for action in ("change", "crawl", "admit", "reject", "revoke", "undo", "conflict"))


@pytest.mark.slow
def test_no_revoked_bytes_outlast_a_good_sync_in_a_random_history(tmp_path):
    done = laptop_histories.run(tmp_path, seed=1, steps=60)
    assert all(done[action] for action in ("revoke", "restore", "pin", "export", "good sync", "cut_off"))


def limited(limits, *arguments):
    def apply():
        for name, most in limits.items():
            resource.setrlimit(name, (most, most))

    # Under a limit on file size, Python would leave cut-off bytecode for later tests to import.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run([SKILLDESK, *map(str, arguments)], preexec_fn=apply, env=env, capture_output=True, text=True)


@pytest.mark.slow
def test_a_disk_that_takes_no_more_gives_a_message_and_loses_nothing(cli, admitted, tmp_path):
    cli("export", "out")
    # Forgotten, so that it falls behind and the next export has something large to write.
    cli("export", "out", "--forget")
    cli("import", write(tmp_path, {"long/SKILL.md": skill("long", "word " * 5000)}) / "long", "--yes")
    exported, log = files_in(tmp_path / "out/skills"), cli.json("log")
    write(admitted, {"skills/big/SKILL.md": skill("big"), "skills/big/noise": os.urandom(500_000)})
    for arguments in (["crawl", admitted], ["export", "out"], ["backup", "copy.db"]):
        ran = limited({resource.RLIMIT_FSIZE: 10_000}, *arguments)
        assert (ran.returncode, ran.stderr.count("\n")) == (1, 1), ran.stderr
    assert (files_in(tmp_path / "out/skills"), cli.json("log"), (tmp_path / "copy.db").exists()) == (
        exported,
        log,
        False,
    )
    assert cli.json("crawl", admitted)["new"] == 1


def test_a_locked_database_says_so_and_can_still_be_read(cli, admitted, home, setting):
    setting(lock_seconds=0.1)
    with closing(sqlite3.connect(home / "skilldesk.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "holds the lock" in cli.fails("revoke", "slides", "--yes")
        assert cli.json("route", REQUESTS["slides"])["picks"] == ["slides"]
    cli("revoke", "slides", "--yes")


@pytest.mark.parametrize(
    "part",
    ["index/current.json", "index/builds/*/contents.json", "index/builds/*/terms", "index/builds/*/vectors.npy"]
    + ["index/builds/*/keywords/*.term", "embeddings.db"],
)
def test_a_corrupt_index_is_rebuilt_by_the_next_command(cli, model, admitted, home, part):
    next(home.glob(part)).write_bytes(b"damaged")
    assert cli.json("route", REQUESTS["slides"])["picks"] == ["slides"]
    cli("revoke", "slides", "--yes")


def test_damage_that_keeps_a_files_size_is_noticed(cli, model, admitted, home):
    part = next(home.glob("index/builds/*/keywords/*.idx"))
    data = part.read_bytes()
    part.write_bytes(bytes(len(data) // 2) + data[len(data) // 2 :])
    assert cli.json("route", REQUESTS["slides"])["picks"] == ["slides"]


@pytest.mark.slow
def test_input_past_each_limit_is_refused_under_caps_on_memory_and_time(tmp_path):
    source = write(tmp_path / "s", {f"{name}/SKILL.md": skill(name) for name in ("long", "heavy", "many", "fine")})
    write(source, {f"many/{n}": "" for n in range(2500)} | {"front/SKILL.md": skill("front", front="a: b\n" * 20_000)})
    for path in (source / "long/SKILL.md", source / "heavy/data", tmp_path / "roster.jsonl"):
        with path.open("ab") as file:
            file.truncate(8 * 1024**3)
    caps = {resource.RLIMIT_DATA: 1024**3, resource.RLIMIT_CPU: 30}
    ran = limited(caps, "crawl", source)
    assert ran.stdout.startswith("1 new")
    for limit in ("skill_md_bytes", "skill_bytes", "skill_files", "front_matter_bytes"):
        assert f"limits.{limit}" in ran.stderr
    assert "limits.table_bytes" in limited(caps, "import", "roster.jsonl", "--yes").stderr
    shutil.rmtree(source)
    (tmp_path / "roster.jsonl").unlink()
