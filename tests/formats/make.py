"""Write the fixture for a new database format: python -m tests.formats.make

An existing fixture is never written again, since it stands for what users have stored.
"""

import json
import lzma
import os
import subprocess
import tempfile
from pathlib import Path

from skilldesk.store.schema import formats
from tests.fakes.github import FakeGitHub
from tests.fakes.models import FakeClaude
from tests.programs import AMBIENT, OFFLINE, SKILLDESK
from tests.support import REQUESTS, Script, skills, write


def make(scratch):
    with FakeGitHub(scratch / "github") as github, FakeClaude() as claude:
        own = {"SKILLDESK_HOME": str(scratch / "home"), "LOGNAME": "reviewer"}
        clean = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}
        environment = clean | OFFLINE | github.environment | claude.environment | own

        def run(*commands):
            for command in commands:
                subprocess.run([SKILLDESK, *command.split()], env=environment, cwd=scratch, check=True)

        repo = github.add("example/skills", skills() | {"empty/SKILL.md": ""}, topics=["agent-skills"])
        tools = {"tools": [{"name": "search_issues", "description": "Search the issue tracker."}]}
        case = {"task": REQUESTS["slides"], "expect": ["decks"]}
        write(scratch, {"tools.json": json.dumps(tools), "cases.jsonl": json.dumps(case)})
        run("run", "admit 1 2 -y", "admit 5 --as decks -y", "revoke mastodon -y", "reject 3 -y", "snooze 4")
        repo.git.commit({"skills/docker-slim/run.sh": Script()})
        run("import tools.json -y", "crawl example/skills")
        # A new description is stored as a patch.
        run("admit 7 --description Shrinks-images. -y", "want edit videos", "cases add cases.jsonl")
        run("route build a slide deck", "insights", "backup copy.db")
    return (scratch / "copy.db").read_bytes()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        data = lzma.compress(make(Path(folder)))
    with Path(__file__).with_name(f"{formats()[-1]}.db.xz").open("xb") as fixture:
        fixture.write(data)
