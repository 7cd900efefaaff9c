"""Record the released code's interface and what it stores: python -m tests.released.make

It runs only the code of `old_code.LAST_COMMIT`, so running it again cannot excuse a break.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

import typer.main
from huggingface_hub.constants import HF_HUB_CACHE

from tests.fakes.github import TOKEN, FakeGitHub
from tests.fakes.models import FakeClaude
from tests.programs import AMBIENT, OFFLINE, SKILLDESK, serving
from tests.released import interface, old_code
from tests.support import REQUESTS, ROOT, write

HERE = Path(__file__).parent
SETTINGS = "[queue]\nshortlist = 2\n\n[router]\nlog_requests = true\n"


def run(*arguments):
    return subprocess.run([SKILLDESK, *arguments], stdout=subprocess.PIPE, text=True).stdout


def must(*commands):
    for command in commands:
        subprocess.run([SKILLDESK, *command.split()], stdout=subprocess.DEVNULL, check=True)


@contextmanager
def installation(folder):
    with FakeGitHub(folder / "github") as github, FakeClaude() as claude, chdir(write(folder, {".keep": ""})):
        own = {"SKILLDESK_HOME": str(folder / "home"), "GITHUB_TOKEN": TOKEN, "LOGNAME": "reviewer"}
        # `connect` must find neither this user's agents nor their scheduler.
        own["HOME"] = str(write(folder / "user", {".keep": ""}))
        own["PATH"] = f"{ROOT / 'tests/fakes/schedulers'}{os.pathsep}{os.environ['PATH']}"
        own["HF_HUB_CACHE"] = HF_HUB_CACHE
        os.environ.update(OFFLINE | github.environment | claude.environment | own)
        yield github, claude


def record_interface(folder):
    import skilldesk
    from skilldesk.cli.main import app
    from skilldesk.settings.load import load_settings

    assert Path(skilldesk.__file__).is_relative_to(folder.parent)
    root = typer.main.get_command(app)
    found = {"names": skilldesk.__all__, "commands": interface.commands(root), "required": interface.required(root)}
    found["settings"] = interface.settings(load_settings(folder / "home"))
    with installation(folder) as (github, claude):
        found["json"] = interface.printed_json(run, github, claude)
        found["export"] = interface.exported(folder / "out")
        routed = json.dumps(skilldesk.route(interface.TASK, context="hello"))
        found["python"] = interface.shape(json.loads(routed), "route ")
        with serving() as server:
            found |= {"routes": interface.routes(server.url), "mcp": interface.mcp_tools(server.url)}
        os.environ["SKILLDESK_HOME"] = str(folder / "restored")
        found["json"] |= interface.restored_json(run)
    # A path that has a type says all that the bare path does.
    for lines in (value for value in found.values() if isinstance(value, set)):
        lines -= {line.rpartition(": ")[0] for line in lines}
    (HERE / "interface.json").write_text(json.dumps(found, indent=1, default=sorted) + "\n")


def record_stored(folder):
    with installation(folder) as (github, _):
        interface.publish_skills(github)
        write(folder, {"home/skilldesk.toml": SETTINGS, "cases.jsonl": json.dumps({"task": "hello", "expect": []})})
        must("crawl example/skills", "judge")
        ids = {row["name"]: row["id"] for row in json.loads(run("queue", "--all", "--json"))}
        must("admit {slides} {mastodon} {helper} -y".format_map(ids), f"admit {ids['pdf-forms']} --as forms -y")
        must(f"reject {ids['risky']} --reason Unsafe -y", "want edit videos", "cases add cases.jsonl")
        must(f"route {REQUESTS['slides']}", "insights", f"route {REQUESTS['pdf-forms']}")
        must("export export", "sync export --to laptop", "hook install --project")
        # A revocation whose rebuild never came: the index still holds the entry, and only a mark withdraws it.
        before = shutil.copytree(folder / "home", folder / "before")
        must("revoke mastodon -y", "backup backup.db")
        said = {command: json.loads(run(*command.split(), "--json")) for command in ("list", "log", "want", "cases")}
        for name in ("index", "approved"):
            shutil.rmtree(folder / "home" / name)
            (before / name).rename(folder / "home" / name)
        _mark_withdrawn(folder / "home", "mastodon", sequence=6)
    hooks = (folder / ".claude/settings.json").read_text()
    hooks = hooks.replace(sys.executable, "PYTHON").replace(str(folder / "home"), "HOME")
    write(folder, {"hooks.json": hooks, "said.json": json.dumps(said)})
    with tarfile.open(HERE / f"stored-{old_code.LAST_FORMAT}.tar.xz", "w:xz") as archive:
        for name in ("home", "backup.db", "export", "laptop", "hooks.json", "said.json"):
            archive.add(
                name=folder / name, arcname=name, filter=lambda item: item.replace(uname="", gname="", deep=False)
            )


def _mark_withdrawn(home, name, sequence):
    # These are the released code's modules.
    from skilldesk.home import Home  # noqa: I001
    from skilldesk.router.published import Published

    Published(Home(home)).withdraw([name], sequence)


if __name__ == "__main__":
    for variable in [name for name in os.environ if name.startswith(AMBIENT)]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PYTHONPATH"] = str(old_code.unpack(Path(scratch, "code"), old_code.LAST_COMMIT))
        sys.path.insert(0, os.environ["PYTHONPATH"])
        record_interface(Path(scratch, "interface"))
        record_stored(Path(scratch, "stored"))
