"""Other projects' installers, run offline and with their telemetry off."""

import os
import subprocess

from tests.programs import NOWHERE
from tests.support import ROOT

MODULES = ROOT / ".tools/node_modules"
_QUIET = """DISABLE_TELEMETRY DO_NOT_TRACK DISABLE_UPDATES CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL NO_COLOR"""


def _run(command, folder):
    folder.mkdir(exist_ok=True)
    environment = dict.fromkeys(_QUIET.split(), "1") | {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "CLAUDE_CONFIG_DIR": str(folder / ".claude"),
        "ANTHROPIC_BASE_URL": NOWHERE,
        "HTTPS_PROXY": NOWHERE,
    }
    ran = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def skills_client(folder, *arguments):
    return _run([MODULES / "node22/bin/node", MODULES / "skills/bin/cli.mjs", *arguments], folder)


def claude_code(folder, *arguments):
    return _run([next(MODULES.glob("@anthropic-ai/claude-code-*/claude")), *arguments], folder)
