"""The two promises: the released interface keeps working, and so does all that was stored with it.

A failure here is mended in the code. The records in tests/released come from the released code alone.
"""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest
import typer.main

import skilldesk
from skilldesk.cli.main import app
from skilldesk.settings.load import load_settings
from skilldesk.settings.values import REMOVED
from tests.programs import OFFLINE, hook, serving
from tests.released import interface, old_code
from tests.support import REQUESTS, ROOT, GitRepository, Script, files_in, skill, write

RELEASED = json.loads((ROOT / "tests/released/interface.json").read_text())
# The released manual does not show these, and the changelog names them.
UNDOCUMENTED = re.compile(r"sources list|sources (un)?block (--yes|-y)|suggest --all")
of_every_release = pytest.mark.parametrize("stored", ["0001", "0010"], indirect=True)


def lost(part, today):
    return sorted(line for line in set(RELEASED[part]) - set(today) if not UNDOCUMENTED.search(line))


def holds(today, before):
    """Whether it says the same, though perhaps with more keys."""
    if isinstance(before, dict):
        return all(key in today and holds(today[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(today) == len(before) and all(map(holds, today, before))
    return today == before


def test_every_command_and_flag_is_kept_and_none_needs_more():
    root = typer.main.get_command(app)
    assert lost("commands", interface.commands(root)) == []
    newly_required = interface.required(root) - set(RELEASED["required"])
    assert [line for line in newly_required if line.partition(":")[0] in RELEASED["commands"]] == []


def test_the_public_names_are_kept(admitted):
    assert lost("names", skilldesk.__all__) == []
    result = json.loads(json.dumps(skilldesk.route(interface.TASK, context="hello")))
    assert lost("python", interface.shape(result, "route ")) == []


@pytest.mark.parametrize("place", ["file", "variables"])
def test_every_setting_is_still_read(home, setting, monkeypatch, place):
    for name in OFFLINE:
        monkeypatch.delenv(name)
    removed = [f"{section}.{name}" for section, name in REMOVED]
    assert lost("settings", interface.settings(load_settings())) == removed
    others = {bool: lambda on: not on, int: lambda number: number + 1, float: lambda number: number + 0.5}
    given = {
        name: others[type(default)](default) if type(default) in others else default
        for name, default in RELEASED["settings"].items()
        if default is not None
    }
    if place == "file":
        write(home, {"skilldesk.toml": "\n".join(f"{name} = {json.dumps(value)}" for name, value in given.items())})
    else:
        setting(**{name.replace(".", "_"): value for name, value in given.items()})
    read = interface.settings(load_settings())
    kept = {name: value for name, value in given.items() if name not in removed}
    assert {name: read[name] for name in kept} == kept


def test_every_json_key_route_and_mcp_tool_is_kept(cli, model, github, token, claude, setting, tmp_path):
    def run(*arguments):
        return cli(*arguments, code=None).out

    printed = interface.printed_json(run, github, claude)
    assert lost("export", interface.exported(tmp_path / "out")) == []
    with serving() as server:
        assert lost("routes", interface.routes(server.url)) == []
        assert lost("mcp", interface.mcp_tools(server.url)) == []
    setting(home=tmp_path / "restored")
    assert lost("json", printed | interface.restored_json(run)) == []


@pytest.fixture
def stored(request, tmp_path):
    """The released code's home, backup, export, synced folder and hook, in the current folder. Gives what it printed.

    Mastodon was revoked after the export and the sync, and the index has only a mark to show for it.
    """
    version = getattr(request, "param", old_code.LAST_FORMAT)
    with tarfile.open(ROOT / f"tests/released/stored-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "said.json").read_text())


def check_whole(cli, said):
    for command, before in said.items():
        assert holds(today := cli.json(command), before), (command, today, before)
    assert cli.json("route", REQUESTS["pdf-forms"])["picks"] == ["forms"]
    assert cli.json("route", REQUESTS["mastodon"])["picks"] == []
    (rejected,) = cli.candidates("rejected")
    assert cli.json("show", rejected["id"])["verdict"]["model"] == "claude-haiku-5-5"
    assert {check["name"]: check["status"] for check in cli.json("doctor")}["register"] == "ok"


@of_every_release
def test_its_home_opens_whole(cli, stored):
    check_whole(cli, stored)
    assert load_settings().queue.shortlist == 2
    # One from its database, one that was still in its log, and the two just made.
    assert cli.json("insights")["requests"] == 4


@of_every_release
def test_its_backup_is_restored_whole(either_database, cli, stored, home):
    shutil.rmtree(home)
    cli("restore", "backup.db", "--yes")
    check_whole(cli, stored)


@of_every_release
def test_its_decisions_can_be_undone(cli, stored):
    for decision in reversed(stored["log"]):
        cli("undo", decision["sequence"], "--yes")
        if decision["action"] == "revoke":
            assert cli.json("route", REQUESTS["mastodon"])["picks"] == ["mastodon"]
    assert cli.names() == [] and {row["state"] for row in cli.candidates()} == {"waiting"}
    cli("doctor")


@of_every_release
def test_its_sources_are_crawled_without_anything_coming_back(cli, stored, github, home):
    # The stand-in listens on another port than it did then.
    with closing(sqlite3.connect(home / "skilldesk.db")) as database, database:
        (key,) = database.execute("SELECT key FROM source").fetchone()
        then, now = re.search(r"127.0.0.1:\d+", key)[0], github.url.removeprefix("http://")
        database.execute("UPDATE source SET key = replace(key, ?, ?)", (then, now))
    interface.publish_skills(github)
    report = cli.json("crawl", "example/skills")
    assert (report["new"], report["changed"], len(cli.json("sources"))) == (0, 0, 1)


def test_its_export_is_verified_and_installed(cli, stored, tmp_path):
    cli("verify", "export")
    cli("sync", "export", "--to", "new")
    assert sorted(path.name for path in tmp_path.glob("new/[!.]*")) == ["forms", "mastodon", "slides"]
    assert files_in(tmp_path / "new/slides") == files_in(tmp_path / "export/skills/slides")


@of_every_release
def test_its_export_and_synced_folder_are_brought_up_to_date(cli, stored):
    cli("verify", "laptop")
    cli("export", "export")
    cli("verify", "export")
    report = cli.json("sync", "export", "--to", "laptop")
    assert [report[key] for key in ("removed", "unchanged", "set_aside", "in_the_way")] == [["mastodon"], 2, [], []]
    cli("verify", "laptop")


@pytest.mark.slow
def test_its_hook_line_works_before_any_other_command_has_run(cli, model, stored, home, monkeypatch):
    (group,) = json.loads(Path("hooks.json").read_text())["hooks"]["UserPromptSubmit"]
    line = group["hooks"][0]["command"].replace("HOME", shlex.quote(str(home)))
    command = ["sh", "-c", line.replace("PYTHON", shlex.quote(sys.executable))]
    monkeypatch.delenv("SKILLDESK_HOME")
    assert str(home / "approved") in hook(REQUESTS["slides"], command=command)
    assert hook(REQUESTS["mastodon"], command=command) == ""
    shutil.rmtree(home / "index/withdrawn")
    assert "mastodon" in hook(REQUESTS["mastodon"], command=command)


def test_the_python_call_works_before_any_command_has_run(model, stored):
    assert skilldesk.route(REQUESTS["slides"])["picks"] == ["slides"]


@of_every_release
def test_its_hook_line_is_replaced_and_removed(cli, stored, home, tmp_path):
    settings = Path("hooks.json").read_text().replace("HOME", str(home))
    file = write(tmp_path, {".claude/settings.json": settings}) / ".claude/settings.json"
    cli("hook", "install", "--project")
    assert "PYTHON" not in file.read_text()
    file.write_text(settings)
    cli("hook", "uninstall", "--project")
    assert json.loads(file.read_text()) == {}


@pytest.fixture
def todays_export(cli, stored, tmp_path):
    """Of its home, after more decisions and with an entry of every kind that it knew."""
    files = {"new/SKILL.md": skill("new"), "new/run.sh": Script(), "tools.json": json.dumps(interface.TOOLS)}
    write(tmp_path, files | {"roster.jsonl": json.dumps({"name": "guide", "kind": "doc", "description": "A guide."})})
    for path in ("new", "tools.json", "roster.jsonl"):
        cli("import", path, "--yes")
    cli("edit", "forms", "--description", "Fill in forms.", "--yes")
    cli("export", "today")
    return tmp_path / "today"


def test_todays_register_follows_its_schema(todays_export):
    register = json.loads((todays_export / "register.json").read_text())
    jsonschema.validate(register, json.loads(Path("export/register.schema.json").read_text()))
    assert {entry["kind"] for entry in register["entries"]} == {"skill", "agent", "mcp-tool", "doc"}


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    """Runs a command of the last release's code, and gives its JSON."""
    commit = old_code.LAST_COMMIT
    if not old_code.is_in_history(commit):
        pytest.skip(f"needs commit {commit[:7]} in git's history")
    code = old_code.unpack(tmp_path_factory.mktemp("released"), commit)

    def python(*arguments):
        command, env = [sys.executable, "-P", *map(str, arguments)], os.environ | {"PYTHONPATH": str(code)}
        return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout

    assert python("-c", "import skilldesk; print(skilldesk.__file__)").startswith(str(code))
    return lambda *arguments: json.loads(python("-m", "skilldesk", *arguments, "--json"))


@pytest.mark.slow
def test_a_laptop_that_the_last_release_connected_keeps_all_that_it_knew(
    cli, last_release, teammate, home, tmp_path, monkeypatch
):
    monkeypatch.chdir(GitRepository(tmp_path / "project").folder)
    with serving({"SKILLDESK_HOME": str(home), "SKILLDESK_TOKEN": "secret"}) as server:
        with monkeypatch.context() as patch:
            patch.setenv("SKILLDESK_TOKEN", "secret")
            last_release("connect", server.url, "--agent", "claude-code", "--collection", "office", "--yes")
        last_release("sync", server.url, "--pin")
        teammate.curator("revoke", "mastodon", "--yes")
        assert last_release("sync")["removed"] == ["mastodon"]
        assert '"slides"' in hook(REQUESTS["slides"]) and not (teammate.home / "token").exists()
        teammate.curator("revoke", "slides", "--yes")
        assert [report["removed"] for report in cli.json("resync").values()] == [["slides"], ["slides"]]
    cli("disconnect", "--yes")
    assert not (tmp_path / "user/.claude").exists() and not (tmp_path / "systemctl.on").exists()
    monkeypatch.setenv("SKILLDESK_HOME", str(home))
    assert [row["holds"] for row in cli.json("fleet", "slides")["laptops"]] == ["gone"]


@pytest.mark.slow
def test_its_sync_reads_todays_export_from_a_folder_and_a_server(last_release, todays_export, tmp_path):
    report = last_release("sync", todays_export, "--to", "laptop")
    assert [report[key] for key in ("installed", "updated", "removed")] == [["new"], ["forms"], ["mastodon"]]
    assert os.access("laptop/new/run.sh", os.X_OK)
    last_release("verify", todays_export)
    with serving() as server:
        last_release("sync", server.url, "--agent", "claude-code")
    assert (tmp_path / "user/.claude/agents/helper.md").read_text() == skill("helper")
    for folder in ("laptop", "user/.claude/skills"):
        installed = {path: data for path, data in files_in(tmp_path / folder).items() if not path.startswith(".")}
        assert installed == files_in(todays_export / "skills")


@pytest.mark.slow
def test_a_secret_that_the_last_release_admitted_is_named_and_an_update_drops_it(cli, last_release, tmp_path):
    pytest.importorskip("rensa")
    repository = GitRepository(tmp_path / "kit")
    repository.commit({"a/SKILL.md": skill("a"), "a/.env": "A=swordfish"})
    last_release("crawl", repository.folder.as_uri())
    last_release("admit", "a", "--yes")

    (failed,) = [check for check in cli.json("doctor", code=1) if check["status"] == "failed"]
    assert failed["detail"] == "a serves what looks like a secret, in .env."
    assert cli.json("crawl", repository.folder.as_uri())["changed"] == 1
    cli("edit", "a", "--reason", "It is made up", "--yes")
    cli("doctor")
