"""A machine that has uv, a Python and git, and no index: all that the client needs is in .tools/wheels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.programs import OFFLINE
from tests.support import ROOT, write


def uv_program():
    return shutil.which("uv") or ROOT / ".tools/uv/bin/uv"


def size_on_disk(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


class BareMachine:
    def __init__(self, home):
        self.home = home
        self.skilldesk = home / ".local/bin/skilldesk"
        self.installation = home / ".local/share/uv/tools/skilldesk-client"
        programs = home / "programs"
        programs.mkdir(parents=True)
        (programs / "uv").symlink_to(uv_program())
        (programs / "python3").symlink_to(Path(sys.executable).resolve())
        write(home, {"uv.toml": f'no-index = true\nfind-links = ["{ROOT / ".tools/wheels"}"]\n'})
        self.variables = OFFLINE | {
            "HOME": str(home),
            "PATH": os.pathsep.join([str(ROOT / "tests/fakes/schedulers"), str(programs), os.defpath]),
            "UV_CONFIG_FILE": str(home / "uv.toml"),
            "UV_PYTHON_DOWNLOADS": "never",
            "HF_HUB_CACHE": os.environ.get("HF_HUB_CACHE", str(home / "models")),
        }

    def shell(self, line, code=0, **variables):
        """Gives all that it printed."""
        environment = self.variables | variables
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        ran = subprocess.run(["sh", "-c", line], cwd=self.home, env=environment, text=True, **streams)
        assert ran.returncode == code and "Traceback" not in ran.stdout, ran.stdout
        return ran.stdout
