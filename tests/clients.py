"""Other projects' installers and agents, run offline and with their telemetry off."""

import json
import os
import subprocess

from tests.programs import NOWHERE
from tests.support import ROOT, write

MODULES = ROOT / ".tools/node_modules"
_QUIET = """DISABLE_TELEMETRY DO_NOT_TRACK DISABLE_UPDATES DISABLE_AUTOUPDATER CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL NO_COLOR"""
# For the skilldesk that a client starts.
_PASSED_ON = ("PATH", "HF_HUB_CACHE", "ORT_DISABLE_TELEMETRY", "NO_PROXY")


def environment(folder, model=NOWHERE):
    """`folder` is its home."""
    own = {name: value for name, value in os.environ.items() if name in _PASSED_ON or name.startswith("SKILLDESK_")}
    patient = {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests/patient"), str(ROOT)]), "HOOK_PATIENCE": "2"}
    return (dict.fromkeys(_QUIET.split(), "1") | own | patient) | {
        "HOME": str(folder),
        "CLAUDE_CONFIG_DIR": str(folder / ".claude"),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model,
        "HTTPS_PROXY": NOWHERE,
        "LANG": "C.UTF-8",
    }


def _run(command, folder, model=NOWHERE, project=None, variables=None):
    folder.mkdir(exist_ok=True)
    ran = subprocess.run(
        command,
        cwd=project or folder,
        env=environment(folder, model) | (variables or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def skills_client(folder, *arguments):
    return _run([MODULES / "node22/bin/node", MODULES / "skills/bin/cli.mjs", *arguments], folder)


def typescript(folder):
    return _run([MODULES / "node22/bin/node", MODULES / "typescript/bin/tsc", "--project", folder], folder)


def claude_program():
    return next(MODULES.glob("@anthropic-ai/claude-code-*/claude"))


def claude_code(folder, *arguments, **where):
    return _run([claude_program(), *arguments], folder, **where)


def skip_claude_codes_welcome(folder, project):
    answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    write(
        folder,
        {".claude/.claude.json": json.dumps(answers | {"projects": {str(project): {"hasTrustDialogAccepted": True}}})},
    )


def codex_settings(model):
    return f"""model = "stand-in"
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.loopback = {{ name = "loopback", base_url = "{model}/v1", wire_api = "responses" }}
"""


def codex(folder, *arguments, **where):
    program = next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex"))
    return _run([program, "exec", "--skip-git-repo-check", *arguments], folder, **where)


GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


def gemini(folder, *arguments, model=NOWHERE, variables=None, **where):
    """Its settings must hold `GEMINI_SETTINGS`."""
    own = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    command = [MODULES / "node22/bin/node", MODULES / "@google/gemini-cli/bundle/gemini.js", *arguments]
    return _run(command, folder, variables=own | (variables or {}), **where)


def copilot(folder, *arguments, variables=None, **where):
    own = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"} | (variables or {})
    return _run([next(MODULES.glob("@github/copilot-*/copilot")), *arguments], folder, variables=own, **where)


def codex_plugin(folder, *arguments):
    return _run([next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex")), "plugin", *arguments], folder)
