"""Rubrics 1 and 2 against NVIDIA's measured gains: python -m benchmarks.quality.rubrics [SKILLS_FOLDER]

cases/rubric-levels.jsonl holds the levels that a model gave under each rubric, without sight of the gains or of the
other rubric. With NVIDIA/skills' `skills` folder, this prints instead where it has written the texts to grade.
"""

import random
import statistics
import sys
import tempfile
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from benchmarks.common import CASES, rows, spearman
from benchmarks.data import data_path
from skilldesk.judge.llm.request import OWN_RUBRICS_WEIGHTS, WEIGHTS
from skilldesk.judge.llm.selection import select_files
from skilldesk.settings.load import JudgeSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_folders

GAINS = {row["name"]: row["uplift"] for row in rows(data_path("routing/nvidia/uplift.jsonl"))}


def sample():
    """From each family in turn; a family shares the first word of its names."""
    families = defaultdict(list)
    for name in random.Random(1).sample(sorted(GAINS), len(GAINS)):
        families[name.partition("-")[0]].append(name)
    return list(filter(None, chain(*zip_longest(*families.values()))))[:40]


def write_texts(skills):
    folder = Path(tempfile.mkdtemp())
    for name in sample():
        files = read_folders("", [skills / name], Limits()).items[0].snapshot.files
        # The card and the benchmark report give the gains away.
        files = [file for file in files if file.path not in ("skill-card.md", "BENCHMARK.md", "skill.oms.sig")]
        (folder / f"{name}.txt").write_text(select_files(files, Kind.SKILL, JudgeSettings().read_bytes).quoted)
    print(folder)


def compare():
    graded, chance = rows(CASES / "rubric-levels.jsonl"), np.random.default_rng(1)
    for rubric, weights in ((1, OWN_RUBRICS_WEIGHTS), (2, WEIGHTS)):
        own = [row for row in graded if row["rubric"] == rubric]
        quality = [sum(weight * (row[name] - 1) * 25 for name, weight in weights.items()) for row in own]
        pairs = np.array([quality, [GAINS[row["name"]] for row in own]]).T
        low, high = np.quantile([spearman(*chance.choice(pairs, len(pairs)).T) for _ in range(2000)], [0.025, 0.975])
        print(
            f"Rubric {rubric}, {len(own)} skills of {len({row['name'].partition('-')[0] for row in own})} families: "
            f"Spearman {spearman(*pairs.T):.2f} ({low:.2f} to {high:.2f}); quality {statistics.mean(quality):.0f}, "
            f"standard deviation {statistics.stdev(quality):.0f}"
        )


if __name__ == "__main__":
    write_texts(Path(sys.argv[1])) if sys.argv[1:] else compare()
