"""The released code, from git's history."""

import io
import subprocess
import tarfile

from tests.support import ROOT

COMMIT = "db8d10181cdf96506513dc1ff70dcf4941329bd8"


def is_in_history():
    return (
        subprocess.run(["git", "cat-file", "-e", f"{COMMIT}^{{tree}}"], cwd=ROOT, capture_output=True).returncode == 0
    )


def unpack(folder):
    """With `folder` as PYTHONPATH, the skilldesk program is the released one."""
    ran = subprocess.run(["git", "archive", COMMIT, "skilldesk"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    with tarfile.open(fileobj=io.BytesIO(ran.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder
