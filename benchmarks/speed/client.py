"""The client beside npm's `skills`, and the load hook: python -m benchmarks.speed.client

It needs .ci/tools, and installs both from this machine's own package indexes, with empty caches.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.common import fresh_home, medians, ratio, scratch, seconds, skilldesk
from benchmarks.quality.routing_sets import corpus_skills
from skilldesk.export.connect_line import ConnectLine
from skilldesk.export.key import signing_secret
from skilldesk.store.desk import open_desk
from tests.bare_machine import size_on_disk, uv_program
from tests.clients import MODULES
from tests.programs import serving

ENTRIES = 50
ROUNDS = 5
LOADS = 100


def stock_the_desk():
    fresh_home()
    named = {skill.name: skill for skill in corpus_skills() if 0 < len(skill.description) < 1000}
    rows = [{"name": s.name, "description": s.description, "body": s.body} for s in list(named.values())[:ENTRIES]]
    roster = scratch() / "roster.jsonl"
    roster.write_text("\n".join(map(json.dumps, rows)))
    skilldesk("import", roster, "--yes", "--reason", "Trial")
    return [entry["slug"] for entry in skilldesk("list")]


class Laptop:
    def __init__(self):
        self.home = scratch()
        (self.home / ".claude").mkdir()
        programs = [Path(uv_program()).parent, MODULES / "node22/bin", Path(sys.executable).resolve().parent]
        self.variables = os.environ | {
            "HOME": str(self.home),
            "SKILLDESK_HOME": str(self.home / "laptop"),
            "PATH": os.pathsep.join([*map(str, programs), str(self.home / ".local/bin"), os.environ["PATH"]]),
            "UV_CACHE_DIR": str(self.home / "uv-cache"),
            "UV_PYTHON_DOWNLOADS": "never",
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "npm_config_userconfig": str(Path.home() / ".npmrc"),
            "DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
        }

    def run(self, line):
        ran = subprocess.run(line, shell=True, cwd=self.home, env=self.variables, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr

    def has_skills(self):
        return len(list(self.home.glob(".claude/skills/*/SKILL.md"))) == ENTRIES


def measure(first_line, later_line, installation):
    laptop = Laptop()
    first = seconds(lambda: laptop.run(first_line))
    assert laptop.has_skills()
    later = statistics.median(seconds(lambda: laptop.run(later_line)) for _ in range(3))
    return laptop, (first, later, size_on_disk(laptop.home / installation))


def beside_the_skills_client(url):
    """Returns a connected laptop."""
    secret = signing_secret(open_desk().db)
    adding = f"skills@1.7.4 add {url} -y -g -a claude-code --copy --skill '*'"
    options = "--agent claude-code --no-timer --yes"
    tool = ".local/share/uv/tools/skilldesk-client"
    ways = {
        "npm skills": (f"npx -y {adding}", f"npx --offline -y {adding}", ".npm/_npx"),
        "with routing": (f"{ConnectLine(secret).text(url, url)} {options}", "skilldesk resync", tool),
        "the client": (f"{ConnectLine(secret, has_routing=False).text(url, url)} {options}", "skilldesk resync", tool),
    }
    figures = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            laptop, measured = measure(*way)
            figures[name].append(measured)
            shutil.rmtree(laptop.home / "uv-cache", ignore_errors=True)
    theirs, *_ = middles = [list(map(statistics.median, zip(*rows, strict=True))) for rows in figures.values()]
    for name, (first, later, size) in zip(ways, middles, strict=True):
        print(
            f"{name}: from nothing to {ENTRIES} skills {first / theirs[0]:.2f}× ({first:.1f} s), "
            f"an unchanged sync {later / theirs[1]:.2f}× ({later:.2f} s), {size / 1e6:.1f} MB on disk"
        )
    return laptop


def load_hook(laptop, slugs):
    python = laptop.home / ".local/share/uv/tools/skilldesk-client/bin/python"
    command = [laptop.home / ".local/bin/skilldesk", "hook", "--load"]

    def load(slug):
        event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": slug}})
        return subprocess.run(command, input=event.encode(), env=laptop.variables, capture_output=True).stdout

    def start(_):
        subprocess.run([python, "-c", "pass"], input=b"", env=laptop.variables, capture_output=True)

    skilldesk("revoke", slugs[0], "--yes")
    laptop.run("skilldesk resync")
    assert load(slugs[0]) and not load(slugs[1])
    ratio("The load hook, against starting Python", *medians([load, start], [slugs[1]] * LOADS), "3×")
    ratio("The same when it refuses", *medians([load, start], [slugs[0]] * LOADS), "3×")


if __name__ == "__main__":
    slugs = stock_the_desk()
    with serving() as server:
        load_hook(beside_the_skills_client(server.url), slugs)
