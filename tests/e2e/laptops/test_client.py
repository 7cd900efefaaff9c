"""skilldesk-client, installed by uv on a machine that has no index."""

import json
import shlex
import shutil
import tomllib
import zipfile
from email import message_from_bytes
from itertools import chain

import httpx
import pytest
from packaging.requirements import Requirement

from skilldesk.cli.main import HELP_GROUPS
from skilldesk.export.client_wheel import client_wheel
from skilldesk.export.connect_line import ConnectLine
from skilldesk.export.key import signing_secret
from tests.bare_machine import BareMachine, size_on_disk
from tests.conftest import tool
from tests.laptop.publisher import Publisher, held
from tests.programs import serving
from tests.support import REQUESTS, ROOT, GitRepository, write

LAPTOP_COMMANDS = "connect resync disconnect sync verify hook typeahead suggest doctor list policy route languages"


@pytest.fixture
def machine(tmp_path):
    tool("wheels")
    (tmp_path / "machine/.claude").mkdir(parents=True)
    return BareMachine(tmp_path / "machine")


@pytest.fixture
def small(machine):
    """The client without routing."""
    wheel = client_wheel()
    write(machine.home, {wheel.path: wheel.data})
    machine.shell(f"uv tool install ./{wheel.path}")
    machine.variables["PATH"] += f":{machine.skilldesk.parent}"
    return machine


def prompt_hook(machine, prompt):
    settings = json.loads((machine.home / ".claude/settings.json").read_text())
    command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    return machine.shell(f"echo {shlex.quote(json.dumps({'prompt': prompt}))} | {command}")


def test_one_line_connects_a_machine_to_a_server_that_has_a_token(cli, admitted, desk, machine, model):
    with serving({"SKILLDESK_TOKEN": "s3/cret="}) as server:
        line = ConnectLine(signing_secret(desk.db)).text(server.url, server.url)
        assert "routes to" in machine.shell(f"{line} --yes", SKILLDESK_TOKEN="s3/cret=")
        assert "slides" in machine.shell(f"{machine.skilldesk} route {REQUESTS['slides']}")
        assert "failed" not in machine.shell(f"{machine.skilldesk} doctor")
    assert len(held(machine.home / ".claude/skills")) == len(cli.names()) == 5
    assert len(cli.json("fleet")) == 1
    assert size_on_disk(machine.installation) <= 220e6


def test_a_wheel_with_other_bytes_than_the_line_names_is_refused(admitted, cli, desk, machine, tmp_path):
    cli("export", out := tmp_path / "out")
    (wheel,) = out.glob("client/*/*.whl")
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.comment = b"changed"
    line = ConnectLine(signing_secret(desk.db), has_routing=False).text(out.as_uri(), str(out))
    assert "mismatch" in machine.shell(f"{line} --yes || exit 9", code=9)
    assert not machine.skilldesk.exists()


def test_the_line_can_be_run_again_and_then_checks_the_hash_again(admitted, desk, machine):
    with serving() as server:
        line = ConnectLine(signing_secret(desk.db), has_routing=False).text(server.url, server.url)
        for _ in range(2):
            machine.shell(f"{line} --no-timer --yes")
        mistyped = line.replace(client_wheel().sha256, "0" * 64)
        assert "mismatch" in machine.shell(f"{mistyped} --yes || exit 9", code=9)


def test_without_the_token_only_the_wheels_own_address_is_served(admitted, cli, tmp_path):
    cli("export", out := tmp_path / "out")
    path = next(out.glob("client/*/*.whl")).relative_to(out).as_posix()
    others = ["client/", f"client/0/{client_wheel().path}", "client/%2e%2e/register.json", "register.json"]
    with serving({"SKILLDESK_TOKEN": "s3cret"}) as server:
        assert httpx.get(f"{server.url}/{path}").content == client_wheel().data
        assert [httpx.get(f"{server.url}/{other}").status_code for other in others] == [401] * len(others)


def test_without_routing_it_connects_syncs_pins_and_verifies_in_60_mb(small, tmp_path):
    team = Publisher(tmp_path / "out")
    assert "[routing]" in small.shell(f"skilldesk connect {team.source} --yes")
    assert prompt_hook(small, REQUESTS["slides"]) == ""
    team.revoke("mastodon")
    small.shell(f"skilldesk resync && mkdir work && cd work && skilldesk sync {team.source} --pin && skilldesk verify")
    listed = small.shell("skilldesk list && skilldesk doctor && skilldesk policy")
    assert "slides" in listed and "mastodon" not in listed
    assert size_on_disk(small.installation) <= 60e6
    small.shell("skilldesk disconnect --yes")
    assert held(small.home / ".claude/skills") == []


def test_what_the_client_lacks_says_what_to_install(small):
    commands = {name for names in HELP_GROUPS.values() for name in names.split()}
    for command in [*sorted(commands - set(LAPTOP_COMMANDS.split())), "doctor --live", "suggest --waiting"]:
        assert "needs the full skilldesk" in small.shell(f"skilldesk {command}", code=1), command
    for command in ("route hello", "typeahead", "languages"):
        assert "skilldesk-client[routing" in small.shell(f"skilldesk {command}", code=1), command
    assert "admit" not in small.shell("skilldesk --help")
    assert small.shell("skilldesk --version").startswith("skilldesk-client ")


def test_a_git_url_gives_the_same_client_as_the_desk_does(machine, tmp_path):
    shutil.copytree(ROOT / "skilldesk", tmp_path / "clone/skilldesk", ignore=shutil.ignore_patterns("__pycache__"))
    repository = GitRepository(tmp_path / "clone").commit({})
    machine.shell(f"uv tool install 'git+{repository.url}@{repository.head}#subdirectory=skilldesk'")
    machine.shell(f"{machine.skilldesk} --version && uv build --out-dir built {repository.folder}/skilldesk")
    ours = write(tmp_path, {"ours.whl": client_wheel().data}) / "ours.whl"
    assert contents(next(machine.home.glob("built/*.whl"))) == contents(ours)


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    metadata = message_from_bytes(next(data for name, data in files.items() if name.endswith("/METADATA")))
    requirements = map(Requirement, metadata.get_all("Requires-Dist"))
    code = {name: data for name, data in files.items() if ".dist-info/" not in name}
    return code, sorted((one.name, str(one.specifier), "routing" in str(one.marker)) for one in requirements)


def test_the_full_distribution_holds_the_client_and_never_names_it():
    full = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    client = tomllib.loads((ROOT / "skilldesk/pyproject.toml").read_text())["project"]
    needed = [*client["dependencies"], *chain(*client["optional-dependencies"].values())]
    assert {line.replace(",<1.26", "") for line in needed} <= set(full["dependencies"])
    assert client["version"] == full["version"]
    assert not any("skilldesk" in line for line in full["dependencies"])


def test_the_hook_and_the_timer_outlast_a_move_of_the_installation(small, tmp_path):
    team = Publisher(tmp_path / "out")
    small.shell(f"skilldesk connect {team.source} --yes")
    small.shell(f"uv tool uninstall skilldesk-client && UV_TOOL_DIR=$PWD/moved uv tool install ./{client_wheel().path}")
    team.revoke("slides")
    small.shell((small.home / ".config/systemd/user/skilldesk-resync.service").read_text().partition("ExecStart=")[2])
    assert "slides" not in held(small.home / ".claude/skills")
    assert prompt_hook(small, "hello") == ""
