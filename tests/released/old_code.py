"""The released code, from git's history."""

import io
import subprocess
import tarfile

from tests.support import ROOT

COMMIT = "db8d10181cdf96506513dc1ff70dcf4941329bd8"
LAST_FORMAT = "0010"
LAST_COMMIT = "98b2fa77f688408c3b67950f0d4aa85f915864ed"


def is_in_history(commit=COMMIT):
    return (
        subprocess.run(["git", "cat-file", "-e", f"{commit}^{{tree}}"], cwd=ROOT, capture_output=True).returncode == 0
    )


def unpack(folder, commit=COMMIT):
    """With `folder` as PYTHONPATH, the skilldesk program is the released one."""
    ran = subprocess.run(["git", "archive", commit, "skilldesk"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    with tarfile.open(fileobj=io.BytesIO(ran.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder
