"""What the benchmarks share: the data beside the checkout, and scratch space."""

import json
import os
import tarfile
import tempfile
import time
from pathlib import Path

SHARED = Path(os.environ.get("SHARED", Path(__file__).parents[2] / "shared")) / "data"
CASES = Path(__file__).with_name("cases")
_SCRATCH = tempfile.TemporaryDirectory(prefix="skilldesk-benchmark-")


def scratch():
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def corpus():
    folder = scratch()
    with tarfile.open(SHARED / "corpus.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "corpus" / "repos"


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
