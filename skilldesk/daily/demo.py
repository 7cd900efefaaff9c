"""The demo: packaged skills in a scratch home, with no GitHub and no paid call."""

import os
import shutil
import time
from pathlib import Path

from skilldesk.crawler.projects import read_project
from skilldesk.queue.profile import Profile, load_profile, say
from skilldesk.store.desk import Desk

# Days since each example last changed; the others are a fortnight old.
_AGES = {"legacy-chat-completions": 1100, "git-helper": 420, "collection": 5, "flaky-test-triage": 3}
_KEPT_SETTINGS = ("SKILLDESK_APP_PORT", "SKILLDESK_SERVER_PORT", "SKILLDESK_ROUTER_MODEL", "SKILLDESK_ROUTER_HUB")
_PROJECT = {
    "requirements.txt": "django==5.2\npsycopg\npytest\n",
    "Dockerfile": "FROM python:3.13-slim\n",
    "compose.yaml": "services:\n  db:\n    image: postgres:17\n",
}


def enter_demo(scratch: Path) -> Path:
    """Point this process at the scratch folder, and return the folder of examples to crawl."""
    for name in list(os.environ):
        if name.startswith(("SKILLDESK_", "ANTHROPIC_", "GITHUB_", "TYPESAFE_")) and not name.startswith(
            _KEPT_SETTINGS
        ):
            del os.environ[name]
    os.environ["SKILLDESK_HOME"] = str(scratch / "home")
    skills = Path(shutil.copytree(Path(__file__).with_name("examples"), scratch / "demo" / "skills"))
    for path in skills.rglob("*"):
        changed = time.time() - 86400 * _AGES.get(path.relative_to(skills).parts[0], 14)
        os.utime(path, (changed, changed))
    return skills


def give_demo_profile(desk: Desk) -> None:
    """A small project and a sentence, unless whoever tries the demo has already given their own."""
    with desk.db.read() as session:
        if load_profile(session) != Profile():
            return
    (project := desk.home.folder / "billing-api").mkdir(exist_ok=True)
    for name, text in _PROJECT.items():
        (project / name).write_text(text, "utf-8")
    read_project(desk, str(project))
    say(desk.db, "We write release notes. No Google Cloud.", desk.settings.queue.say_characters)
