"""The demo: packaged skills in a home of its own, with no GitHub and no paid call."""

import os
import shutil
import time
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from skilldesk.crawler.crawl import crawl_named
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.projects import read_project
from skilldesk.crawler.sources import set_team_collection
from skilldesk.crawler.watching import watch
from skilldesk.home import default_home
from skilldesk.judge.prepare import prepare
from skilldesk.profile.stored import say
from skilldesk.queue.listing import Filter, search
from skilldesk.registry import decide
from skilldesk.registry.decide import Seen
from skilldesk.registry.entries import decision_log, served_files
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits
from skilldesk.skills.files import File, write_files
from skilldesk.store.desk import Desk

# Days since each example last changed; the others are a fortnight old.
_AGES = {"legacy-chat-completions": 1100, "git-helper": 420, "collection": 5, "flaky-test-triage": 3}
# The prefixes of the environment variables that the demo drops, and of those among them that it keeps.
_DROPPED_SETTINGS = ("SKILLDESK_", "ANTHROPIC_", "GITHUB_", "TYPESAFE_")
_KEPT_SETTINGS = ("SKILLDESK_APP_PORT", "SKILLDESK_SERVER_PORT", "SKILLDESK_ROUTER_MODEL", "SKILLDESK_ROUTER_HUB")
_REVOKED = "legacy-chat-completions"
_ADMITTED = {
    "release-notes": Edits(collections=["releases"], examples=["what changed since the last tag?"]),
    "docker-image-slimming": Edits(collections=["releases"], examples=["our container image is 2 GB, shrink it"]),
    "incident-timeline": Edits(collections=["on-call"], examples=["write up last night's outage"]),
    _REVOKED: Edits(),
}
# What upstream then changes in release-notes.
_UPDATE = {
    "security fixes, features, fixes.\n": "security fixes, deprecations, features, fixes.\n"
    "5. Run `gh release create TAG --draft --notes-file notes.md`, which reads `GH_TOKEN`.\n",
    "the clone is shallow: fetch the tags": "the clone is probably shallow: fetch its tags",
}
_OUR_LINE = b"Post the finished notes in #ship, and link the pull requests.\n"
_OUR_SKILL = b"""---
name: on-call-handover
description: Write the handover note at the end of an on-call week. Use when a shift ends or the pager changes hands.
---
# Handing over

1. List the incidents that are still open, each with its owner and its next step.
2. Name every alert that was silenced, and say when the silence ends.
3. Note the deploys and migrations that are planned for the coming week.
"""
_PROJECT = {
    "requirements.txt": "django==5.2\npsycopg\npytest\n",
    "Dockerfile": "FROM python:3.13-slim\n",
    "compose.yaml": "services:\n  db:\n    image: postgres:17\n",
}


def enter_demo() -> Path:
    """Points this process at the demo's home, beside the real one, and returns the folder of examples to crawl."""
    home = default_home().folder
    if not (home.name.endswith("-demo") and (home / "examples").is_dir()):
        home = Path(f"{home}-demo")
    for name in list(os.environ):
        if name.startswith(_DROPPED_SETTINGS) and not name.startswith(_KEPT_SETTINGS):
            del os.environ[name]
    os.environ["SKILLDESK_HOME"] = str(home)
    examples = home / "examples"
    if not examples.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copytree(str(files("skilldesk.daily") / "examples"), examples)
        for path in examples.rglob("*"):
            changed = time.time() - 86400 * _AGES.get(path.relative_to(examples).parts[0], 14)
            os.utime(path, (changed, changed))
    return examples


def seed_demo(desk: Desk, examples: Path) -> None:
    """Gives a new demo a profile, a few admissions, a patch, a revocation, an update and a skill of the team's own."""
    if decision_log(desk.db, 1):
        return
    project = desk.home.folder / "billing-api"
    project.mkdir(exist_ok=True)
    for name, text in _PROJECT.items():
        (project / name).write_text(text, "utf-8")
    read_project(desk, str(project))
    say(desk.db, "We write release notes. No Google Cloud.")
    crawl_named(desk, [str(examples)])
    prepare(desk)
    person = Person("the demo")
    rows, _ = search(desk.db, Filter())
    seen = {row.name: Seen.of(row) for row in rows}
    for name, edits in _ADMITTED.items():
        decide.admit(desk, person, [seen[name]], "We do this every week", edits)
    entry, (main,) = served_files(desk.db, "release-notes")
    ours = replace(main, data=main.data + _OUR_LINE)
    decide.edit(desk, person, entry.name, entry.digest, Edits(files={main.path: ours}), "Our releases go to #ship")
    decide.revoke(desk, person, {_REVOKED: seen[_REVOKED].digest}, "The models that it names are retired")
    updated = examples / "release-notes/SKILL.md"
    text = updated.read_text("utf-8")
    for old, new in _UPDATE.items():
        text = text.replace(old, new)
    updated.write_text(text, "utf-8")
    own = desk.home.folder / "our-skills"
    write_files(own, [File("on-call-handover/SKILL.md", _OUR_SKILL)])
    source, _ = watch(desk, GitHubApi(desk), str(own))
    set_team_collection(desk.db, source.id, "on-call")
    crawl_named(desk, [str(own)])
