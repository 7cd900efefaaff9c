"""The hook, the typeahead, a large register and a busy server: python -m benchmarks.speed.router"""

import json
import os
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.common import fresh_home, medians, ratio, scratch, skilldesk
from benchmarks.quality.routing_sets import OPTIONS, ROSTERS, ROUTING, SETS, corpus_skills, index_of
from benchmarks.speed import bare_embedding
from skilldesk.home import default_home
from skilldesk.laptop.band.typeahead import suggest
from skilldesk.laptop.hook.launching import stop_router
from skilldesk.router.route import Router
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.text.embedder import model_folder
from tests.programs import SKILLDESK, serving
from tests.stress import load

MODEL = model_folder(OPTIONS)
TASKS = {name: [case.task for case in SETS[name][1] if case.expect] for name in ("hermes", "typed")}
FIELDS = ("name", "description", "body")
EMBED_EACH = """
import json, sys
from skilldesk.text.embedder import Embedder, Path
embed = Embedder(Path(sys.argv[1]), "onnx/model_quantized.onnx").embed
for row in map(json.loads, open(sys.argv[2])):
    embed(f"{row['name']}: {row['description']}")
"""
MEASURE = """
import json, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps({"seconds": used.ru_utime + used.ru_stime, "megabytes": used.ru_maxrss / 1024}))
"""


def hook(label, target):
    notes = []

    def ours(task):
        event = json.dumps({"prompt": task}).encode()
        notes.append(subprocess.run([SKILLDESK, "hook"], input=event, capture_output=True).stdout)

    def bare(task):
        subprocess.run([sys.executable, "-P", bare_embedding.__file__, MODEL, task], check=True)

    times = medians([ours, bare], TASKS["hermes"][:40])
    assert sum(map(bool, notes)) > 30, "the hook gave no notes"
    ratio(label, *times, target)


def on_a_laptop():
    skilldesk("export", export := scratch() / "export")
    laptop = {"HOME": str(scratch()), "SKILLDESK_HOME": str(scratch()), "HF_HUB_CACHE": str(MODEL.parents[2])}
    with patch.dict(os.environ, laptop):
        skilldesk("connect", export, "--agent", "claude-code", "--no-timer", "--yes")
        try:
            hook("The hook on a connected laptop", "0.25×")
        finally:
            stop_router(default_home())


def indexing(size=1000):
    """Both are whole programs, so each pays for loading the model. The one for other languages is left out."""
    skills = list({skill.name: skill for skill in corpus_skills() if skill.name and skill.description}.values())[:size]
    roster = scratch() / "roster.jsonl"
    roster.write_text("".join(json.dumps({key: vars(skill)[key] for key in FIELDS}) + "\n" for skill in skills))
    with patch.dict(os.environ, SKILLDESK_HOME=str(home := scratch())):
        (home / "skilldesk.toml").write_text('[router]\nlanguage_model = ""\n')
        importing = cost([SKILLDESK, "import", roster, "--yes", "--reason", "Trial"])
        for cache in ("index", "embeddings.db"):
            (home / cache).rename(scratch() / cache)
        own = cost([SKILLDESK, "route", "hello"])
    bare = cost([sys.executable, "-c", EMBED_EACH, MODEL, roster])
    ratio(f"Indexing {size:,} skills in {own.megabytes:.0f} MB, in CPU time", own.seconds, bare.seconds, "3×, 400 MB")
    print(f"Importing them: {importing.seconds / bare.seconds:.1f}× in {importing.megabytes:.0f} MB")


def cost(command):
    """A child's peak memory starts at its parent's, so a small program stands between."""
    ran = subprocess.run([sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, check=True)
    return SimpleNamespace(**json.loads(ran.stdout))


def large_register(size=10_000):
    """The hermes skills over and over, each under a name of its own."""
    roster = [ROSTERS["hermes"][number % len(ROSTERS["hermes"])] for number in range(size)]
    # A suffix of punctuation leaves the embedded text as it was, so that the index takes seconds to build.
    marks = str.maketrans("0123456789", "-.+=~!?,;:")
    roster = [replace(row, name=row.name + str(number).translate(marks)) for number, row in enumerate(roster)]
    router, embed = Router.over(index_of(roster), OPTIONS), bare_embedding.embedder(MODEL)
    for name, tasks in TASKS.items():
        drafts = [task[:length] for task in tasks[:30] for length in range(8, len(task), 3)]
        keystroke = medians([lambda draft: suggest(router, draft, TypeaheadSettings()), embed], drafts)
        ratio(f"A keystroke at {size:,} entries, {name} requests", *keystroke, "1×")
        ratio(f"A route at {size:,} entries, {name} requests", *medians([router.route, embed], tasks * 3), "2.5×")


if __name__ == "__main__":
    fresh_home()
    skilldesk("import", ROUTING / "hermes/roster.jsonl", "--yes", "--reason", "Trial")
    hook("The hook on a desk, alone", "1.2×")
    with serving():
        hook("The hook with a server", "0.4×")
    on_a_laptop()
    indexing()
    large_register()
    task = TASKS["hermes"][0]
    print("16 clients for 30 s:", load.run(skilldesk("route", task)["candidates"][0]["name"], task, 16, 30))
