"""Whether a patch follows real updates: python -m benchmarks.quality.patches [--seed N] [OWNER/NAME…]

Three skills of each repository get a one-line patch at their first readable commit. Every later commit that touches
them is crawled and admitted, and a clash is settled by keeping ours.
"""

import argparse
import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, replace
from posixpath import dirname

from benchmarks.common import fresh_home, scratch
from benchmarks.data import HISTORIES, data_path
from skilldesk.crawler.crawl import crawl_named
from skilldesk.errors import SkilldeskError
from skilldesk.judge.prepare import prepare
from skilldesk.queue.patches.merging import Side
from skilldesk.registry import decide
from skilldesk.registry.batch import AdmissionBatch
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.registry.proposal import ProposedDecision
from skilldesk.store.content import files_of
from skilldesk.store.desk import open_desk
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, Entry, Skill
from skilldesk.store.vocabulary import State

SKILLS_EACH = 3
FEWEST_COMMITS = 4
SHORTEST_LINE = 40
OURS = b"as the platform team does it"
MARKER = re.compile(rb"^(?:<{7,}|>{7,}|\|{7,})", re.MULTILINE)


@dataclass
class Followed:
    # By each commit that changed its main file, that file's path then. The oldest is last.
    paths: dict[str, str]
    commits: list[str]
    deletes: bool = False
    skill_id: int = 0
    line: bytes = b""


def git(repository, *arguments):
    return subprocess.run(["git", "--git-dir", repository, *arguments], check=True, capture_output=True).stdout.decode()


def history_of(repository, head, path):
    """The commits that touched the skill's folder, under every name that it has had."""
    log = git(repository, "log", "--first-parent", "--follow", "--name-only", "--format=%H", head, "--", path).split()
    folders = {dirname(name) or "." for name in log[1::2]}
    commits = git(repository, "rev-list", "--first-parent", head, "--", *folders).split()
    return Followed(dict(zip(log[::2], log[1::2], strict=True)), commits)


def choose(repository, head, chance):
    paths = [
        path for path in git(repository, "ls-tree", "-r", "--name-only", head).split() if path.endswith("/SKILL.md")
    ]
    chosen = {}
    for path in chance.sample(paths, len(paths)):
        followed = history_of(repository, head, path)
        if len(followed.commits) >= FEWEST_COMMITS:
            chosen[list(followed.paths.values())[-1]] = replace(followed, deletes=chance.random() < 0.5)
        if len(chosen) == SKILLS_EACH:
            break
    return list(chosen.values())


def admit(desk, number, edits):
    """Alarms were read by nobody, so this must never be done to a real home."""
    prepare(desk, only=[number])
    proposal = ProposedDecision(desk)
    proposal.add(number)
    proposal.plan_admission(AdmissionBatch(), edits, [], replaces=False)
    return decide.admit(desk, Person("benchmark"), proposal.seen, "Trial", edits)[0]


def patch(desk, followed, path, chance):
    with desk.db.read() as session:
        candidate = find_one(session, Candidate, path=path, state=State.WAITING)
    # An early version may have no front matter yet.
    if not candidate:
        return
    followed.skill_id = candidate.skill_id
    files = plan_for(desk, candidate.id, Edits()).served
    main = next(file for file in files if file.path == "SKILL.md")
    # The line must stand only once in the whole skill, or it would seem to be back at once.
    text = b"\n".join(file.data for file in files)
    body = main.data.split(b"\n---", 1)[1].splitlines(keepends=True)
    line = chance.choice([line for line in body if len(line) >= SHORTEST_LINE and text.count(line.strip()) == 1])
    followed.line = line.strip()
    half = line[: line.rfind(b" ", 0, len(line) // 2) + 1]
    changed = b"" if followed.deletes else half + OURS + line[len(line.rstrip()) :]
    admit(desk, candidate.id, Edits(files={main.path: replace(main, data=main.data.replace(line, changed))}))


def update(desk, followed, counts):
    with desk.db.read() as session:
        candidate = find_one(session, Candidate, skill_id=followed.skill_id, state=State.WAITING)
        before = find_one(session, Entry, skill_id=followed.skill_id)
    if not candidate:
        return
    plan = plan_for(desk, candidate.id, Edits())
    edits = Edits()
    if plan.clashes:
        try:
            admit(desk, candidate.id, edits)
            counts["FAULT: a clash was admitted"] += 1
            return
        except SkilldeskError:
            edits = Edits(side=Side.OURS)
    counts[outcome_of(plan)] += 1
    served = files_of(desk.db, admit(desk, candidate.id, edits).served_digest)
    text = b"\n".join(file.data for file in served)
    counts["FAULT: the line is back"] += int(followed.line in text)
    had_ours = any(OURS in file.data for file in files_of(desk.db, before.digest))
    counts["FAULT: our words are lost"] += int(had_ours and OURS not in text)
    upstream = b"\n".join(file.data for file in plan.upstream)
    counts["FAULT: a conflict marker"] += int(len(MARKER.findall(text)) > len(MARKER.findall(upstream)))


def outcome_of(plan):
    if plan.clashes:
        return f"clash: {plan.clashes[0].kind}"
    if plan.followed.is_adopted:
        return "adopted"
    return "merged cleanly" if plan.followed.patch else "after adoption"


def replay(name, seed):
    chance = random.Random(f"{seed} {name}")
    repository = scratch() / "upstream.git"
    subprocess.run(["git", "clone", "-q", "--bare", data_path(f"histories/{name}"), repository], check=True)
    chosen = choose(repository, HISTORIES[name], chance)
    fresh_home()
    desk = open_desk()
    counts = Counter()
    for commit in git(repository, "rev-list", "--first-parent", "--reverse", HISTORIES[name]).split():
        if any(commit in followed.commits for followed in chosen):
            git(repository, "update-ref", "HEAD", commit)
            crawl_named(desk, [f"file://{repository}"])
            for followed in chosen:
                if followed.skill_id:
                    update(desk, followed, counts)
                elif commit in followed.paths:
                    patch(desk, followed, followed.paths[commit], chance)
    chosen = [followed for followed in chosen if followed.skill_id]
    counts["skills"] = len(chosen)
    with desk.db.read() as session:
        lost = [followed for followed in chosen if session.get_one(Skill, followed.skill_id).gone]
    counts["skills that became a new candidate"] = len(lost)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(HISTORIES))
    parser.add_argument("--seed", type=int, default=0, help="which skills and lines are patched")
    arguments = parser.parse_args()
    total = Counter()
    for name in arguments.names:
        counts = replay(name, arguments.seed)
        print(name, dict(+counts), flush=True)
        total.update(counts)
    for outcome, count in sorted(total.items()):
        print(f"{count:4} {outcome}")


if __name__ == "__main__":
    main()
