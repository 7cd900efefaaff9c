"""Copies, the local judge and trials: python -m benchmarks.quality.judge [--cisco PROGRAM]"""

import argparse
import random
import subprocess
from collections import defaultdict
from unittest import mock

from benchmarks.common import (
    corpus,
    fresh_home,
    published_skills,
    ratio,
    rows,
    scratch,
    seconds,
    skilldesk,
    spearman,
)
from benchmarks.data import data_path
from skilldesk.crawler.crawl import crawl_named
from skilldesk.judge.local import judge_locally
from skilldesk.judge.prepare import prepare
from skilldesk.judge.rules import examine
from skilldesk.queue.copies import grouping
from skilldesk.queue.listing import Filter, search
from skilldesk.skills import frontmatter
from skilldesk.skills.files import write_files
from skilldesk.store.desk import open_desk
from tests.fakes.trial_model import TrialModel, fair, leans_to_the_longer, prefers_the_first, prefers_the_longer


def queue_of(*folders):
    fresh_home()
    crawl_named(desk := open_desk(), list(map(str, folders)))
    prepare(desk)
    return [row for row in search(desk.db, Filter())[0] if row.kind == "skill"]


def trials(runs=200):
    for grader in (fair, prefers_the_first, prefers_the_longer, leans_to_the_longer):
        gains = (0, 1, 2) if grader is fair else (0,)
        claims = {gain: [TrialModel(gain, grader, seed).conclusion() for seed in range(runs)] for gain in gains}
        said = (f"{found.count('helps')} at a gain of {gain} SD" for gain, found in claims.items())
        print(f"Of {runs} trials, grader {grader.__name__}, “helps” in {', '.join(said)}")


def against_cisco(program):
    """Its start-up is measured on one skill and taken off."""
    skills = [skill for _, skill in published_skills("held_out")]
    skills, one, many = random.Random(1).sample(skills, 300), scratch(), scratch()
    write_files(one / "0", skills[0].files)
    for number, skill in enumerate(skills):
        write_files(many / str(number), skill.files)

    def scan(place):
        ran = subprocess.run([program, "scan-all", place, "--format", "sarif"], capture_output=True, text=True)
        assert '"runs"' in ran.stdout, ran.stderr

    scan(one)
    theirs = (seconds(lambda: scan(many)) - seconds(lambda: scan(one))) / (len(skills) - 1)
    ours = seconds(lambda: [examine(skill.files, skill) for skill in skills]) / len(skills)
    ratio("Cisco's static scan of a skill, against our rules", theirs, ours, "at least 10×")


def groups(folder):
    compare = mock.patch.object(
        grouping._Likeness, "is_copy_of", autospec=True, side_effect=grouping._Likeness.is_copy_of
    )
    with compare as compared:
        skills = queue_of(folder)
    impeccable = [row.group for row in skills if row.path.startswith("pbakaus/") and row.name == "impeccable"]
    names = defaultdict(set)
    for row in skills:
        if row.path.startswith("NomaDamas/"):
            names[row.group].add(row.name)
    print(f"impeccable: {len(impeccable)} copies in {len(set(impeccable))} group")
    print(f"k-skill: {len(names)} groups, {sum(len(own) > 1 for own in names.values())} with different skills in them")
    print(f"{compared.call_count / len(skills):.1f} comparisons a skill, among {len(skills):,}")


def uplift():
    roster = {row["name"]: row for row in rows(data_path("routing/nvidia/roster.jsonl"))}
    gains = [row for row in rows(data_path("routing/nvidia/uplift.jsonl")) if row["name"] in roster]
    scores = []
    for skill in (roster[row["name"]] for row in gains):
        data = frontmatter.compose({"name": skill["name"], "description": skill["description"]}, skill["body"])
        scores.append(judge_locally(frontmatter.parse(data), [])[0])
    correlation = spearman(scores, [row["uplift"] for row in gains])
    print(f"Local quality against NVIDIA's measured gain, {len(gains)} skills: Spearman {correlation:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--cisco", help="the skill-scanner program, in an environment of its own")
    arguments, folder = parser.parse_args(), corpus()
    trials()
    groups(folder)
    if arguments.cisco:
        against_cisco(arguments.cisco)
    print("Local judge, real above gutted:", skilldesk("judge", "--pairs", folder, "--sample", 2000), "target 95%")
    uplift()
