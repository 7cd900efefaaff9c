"""The demo: packaged skills in a scratch home, with no GitHub and no paid call."""

import os
import shutil
import time
from pathlib import Path

# Days since each example last changed; the others are a fortnight old.
_AGES = {"legacy-chat-completions": 1100, "git-helper": 420, "collection": 5, "flaky-test-triage": 3}
_KEPT_SETTINGS = ("SKILLDESK_APP_PORT", "SKILLDESK_SERVER_PORT", "SKILLDESK_ROUTER_MODEL", "SKILLDESK_ROUTER_HUB")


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
