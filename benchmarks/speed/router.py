"""The hook, the typeahead, a large register and a busy server: python -m benchmarks.speed.router"""

import json
import subprocess
import sys
from dataclasses import replace

from benchmarks.common import fresh_home, medians, ratio, skilldesk
from benchmarks.quality.routing_sets import OPTIONS, ROSTERS, ROUTING, SETS, index_of
from benchmarks.speed import bare_embedding
from skilldesk.laptop.band.typeahead import suggest
from skilldesk.router.route import Router
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.text.embedder import model_folder
from tests.programs import SKILLDESK, serving
from tests.stress import load

MODEL = model_folder(OPTIONS)
TASKS = {name: [case.task for case in SETS[name][1] if case.expect] for name in ("hermes", "typed")}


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
    hook("The hook alone", "1.2×")
    with serving():
        hook("The hook with a server", "0.4×")
    large_register()
    task = TASKS["hermes"][0]
    print("16 clients for 30 s:", load.run(skilldesk("route", task)["candidates"][0]["name"], task, 16, 30))
