"""How well the shortlist suits each team, over the corpus: python -m benchmarks.quality.shortlist [TEAM…]

A team's file labels each skill as about its own stack or work, general, or for a stack that it does not use.
A model wrote the labels from the team's description and the skills', without seeing any order.
Nothing was tuned on the teams named untuned; one that is looked into loses that name.
"""

import json
import os
import shutil
import sys
from collections import Counter

from benchmarks.common import CASES, corpus, fresh_home, scratch, skilldesk
from tests.released import old_code
from tests.support import write

DECISIONS = 30


def crawled_home():
    home = fresh_home()
    skilldesk("crawl", *sorted(corpus().glob("*/*")))
    skilldesk("queue")
    return home


def released_order():
    """It knew no profile, so it is one list for every team."""
    fresh_home(PYTHONPATH=str(old_code.unpack(scratch())))
    skilldesk("crawl", *sorted(corpus().glob("*/*")))
    rows = skilldesk("queue")
    del os.environ["PYTHONPATH"]
    return rows


def label(team, row):
    key = f"{'/'.join(row['source'].split('/')[-2:])}:{row['name']}"
    return next((name for name in ("own", "general", "foreign") if key in team[name]), "other")


def tally(team, rows):
    labels = Counter(label(team, row) for row in rows)
    return f"{labels['own'] + labels['general']} worth admitting, {labels['own']} its own, {labels['foreign']} foreign"


def with_profile(team):
    folder = scratch()
    for name, files in team["repositories"].items():
        skilldesk("profile", "read", write(folder / name, files))
    for sentence in team["sentences"]:
        skilldesk("profile", "say", sentence)
    return skilldesk("queue")


def after_decisions(team):
    """A curator who gives no profile decides from the top of the list, and then asks for more."""
    for _ in range(DECISIONS):
        row = (skilldesk("queue") or skilldesk("queue", "--more"))[0]
        if (given := label(team, row)) in ("own", "general"):
            skilldesk("admit", row["id"], "--as", f"skill-{row['id']}", "--reason", "Useful", "--yes")
        else:
            skilldesk("reject", row["id"], "--reason", "Not our stack" if given == "foreign" else "Not needed", "--yes")
    return skilldesk("queue", "--more")


if __name__ == "__main__":
    released, crawled = released_order(), crawled_home()
    for file in sorted((CASES / "teams").glob("*.json")):
        if file.stem in (sys.argv[1:] or [file.stem]):
            team = json.loads(file.read_text("utf-8"))
            print(f"{file.stem}, by quality alone, as in db8d101: {tally(team, released)}")
            for trial in (with_profile, after_decisions):
                shutil.copytree(crawled, fresh_home(), dirs_exist_ok=True)
                print(f"{file.stem}, {trial.__name__.replace('_', ' ')}: {tally(team, trial(team))}", flush=True)
