"""What the benchmarks share: the corpus, scratch space and an offline environment."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.data import PUBLISHERS, copy_corpus, data_path
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_folders
from skilldesk.text.embedder import fetch_model
from tests.programs import AMBIENT, OFFLINE, SKILLDESK

CASES = Path(__file__).with_name("cases")
_SCRATCH = tempfile.TemporaryDirectory(prefix="skilldesk-benchmark-")


def scratch():
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def fresh_home(**variables):
    """An empty home, no ambient key, and every base URL on loopback."""
    for name in [name for name in os.environ if name.startswith(AMBIENT) or name == "PYTHONDONTWRITEBYTECODE"]:
        del os.environ[name]
    fetch_model(RouterSettings())
    os.environ.update(OFFLINE | {"SKILLDESK_HOME": str(home := scratch())} | variables)
    return home


def skilldesk(*arguments):
    ran = subprocess.run([SKILLDESK, *map(str, arguments), "--json"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def corpus():
    return copy_corpus(scratch() / "repos")


def published_skills(part):
    """Yields each repository's name with each of its skills, for "tuning" or "held_out"."""
    for name in PUBLISHERS[part]:
        folder = data_path(f"publishers/{name}").resolve()
        for item in read_folders(str(folder), [folder], Limits()).items:
            if item.snapshot.kind == "skill":
                yield name, item.snapshot


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(actions, inputs):
    """Each action's median time. They take turns on every input, so that a busy moment slows them alike."""
    times = [[seconds(lambda: action(item)) for action in actions] for item in inputs]  # noqa: B023
    return [statistics.median(column) for column in zip(*times, strict=True)]


def ratio(label, own, baseline, target):
    print(f"{label}: {own / baseline:.2f}× ({own * 1000:,.1f} ms against {baseline * 1000:,.1f} ms); target {target}")


def spearman(first, second):
    def ranks(values):
        values = np.array(values)
        return [(values < value).sum() + (values == value).sum() / 2 for value in values]

    return np.corrcoef(ranks(first), ranks(second))[0, 1]
