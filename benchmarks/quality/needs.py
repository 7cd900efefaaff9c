"""Whether real skills arrive whole: python -m benchmarks.quality.needs [OWNER/NAME…]"""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote

from sqlmodel import select

from benchmarks.common import CASES, fresh_home, rows, scratch, skilldesk
from benchmarks.data import LEFT_OUT, TUNED_ON, data_path
from skilldesk.judge.prepare import prepare
from skilldesk.queue.patches.following import routed_name
from skilldesk.registry.batch import batch_for
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Candidate
from tests.fakes.github import TOKEN, FakeGitHub
from tests.programs import SKILLDESK

# References are read here in another way than skilldesk reads them: every word is tried as a path.
WORD = re.compile(r"[^\s()\[\]`\"'*|,;=<>]+")
VARIABLE = re.compile(r"\$\{?\w*(PLUGIN_ROOT|SKILL_DIR)\}?/")


def leads_to(word, file, skill, plugin):
    path = unquote(word.partition("#")[0]).rstrip(".:")
    if variable := VARIABLE.match(path):
        bases, path = [skill if variable[1] == "SKILL_DIR" else plugin], path[variable.end() :]
    else:
        bases = [file.parent, skill]
    is_a_path = re.search(r"\w/|/\w|\w\.md$", path) and not path.startswith("/") and len(path) < 250
    places = (Path(os.path.normpath(base / path)) for base in bases if base and is_a_path)
    return next((place for place in places if os.path.exists(place)), None)  # noqa: PTH110


def references(root, main, served_main):
    """For each reference that resolves upstream, in every Markdown file that is served: how it fares, and where."""
    skill, served = (root / main).parent, served_main.parent
    plugin = next((folder for folder in [skill, *skill.parents] if any(folder.glob(".*-plugin/plugin.json"))), root)
    pairs = [(root / main, served_main)]
    for file in served.rglob("*.md") if served_main.name == "SKILL.md" else []:
        inside = str(file.relative_to(served)).replace(".carried.md", ".md")
        upstream = root / inside.removeprefix("carried/") if inside.startswith("carried/") else skill / inside
        pairs += [(upstream, file)] if file != served_main and upstream.exists() else []
    for upstream, file in pairs:
        texts = [path.read_text("utf-8", "replace") for path in (upstream, file)]
        for old, new in zip(*(text.replace('}"/', "}/").split("\n") for text in texts), strict=False):
            for before, after in zip(WORD.findall(old), WORD.findall(new), strict=False):
                target = leads_to(before, upstream, skill, plugin)
                if not target or not target.is_relative_to(root):
                    continue
                now = leads_to(after, file, served, None)
                if "see-also-" in after and (now or after.startswith("#")):
                    yield "leads to a note", ""
                elif now or (after.startswith("#") and f"## {after[1:].partition('#')[0].rstrip('.:')}" in texts[1]):
                    yield "resolves", ""
                else:
                    yield "dead", f"{upstream.relative_to(root)}: {before}"


def admit_and_sync(candidates):
    """Alarms were read by nobody, so this must never be done to a real home."""
    names = {row["name"] for row in skilldesk("list")}
    chosen = {routed_name(one): one.id for one in reversed(candidates) if routed_name(one) not in names}
    if chosen:
        skilldesk(
            "admit", *chosen.values(), *alarmed_needs(chosen.values()), "--with-needs", "--yes", "--reason", "Trial"
        )
    skilldesk("export", export := scratch())
    with patch.dict(os.environ, HOME=str(laptop := scratch())):
        skilldesk("sync", export, "--agent", "claude-code")
    for entry in skilldesk("list"):
        place = f"skills/{entry['slug']}/SKILL.md" if entry["kind"] == "skill" else f"agents/{entry['slug']}.md"
        yield entry["path"], laptop / ".claude" / place


def alarmed_needs(ids):
    desk = open_desk()
    prepare(desk, only=(brought := batch_for(desk.db, list(ids), with_needs=True).brought))
    with desk.db.read() as session:
        return [number for number in brought if session.get_one(Candidate, number).alarms]


def measure(folder, name):
    root, counts = (folder / name).resolve(), Counter()
    labels = {row["path"]: set(row["requires"]) for row in rows(CASES / "needs.jsonl") if row["repository"] == name}
    with FakeGitHub(scratch()) as github:
        fresh_home(GITHUB_TOKEN=TOKEN, SKILLDESK_GITHUB_SEARCH="false", **github.environment)
        (repo := github.add(name)).git.commit_folder(root)
        subprocess.run([SKILLDESK, "sources", "add", name], check=True, capture_output=True)
        github.requests.clear()
        skilldesk("crawl", name)
        # Less the two with which `crawl` identifies it and asks for its head; a run's poll does both.
        requests = github.count() - 2
    with open_desk().db.read() as session:
        candidates = session.exec(select(Candidate).order_by(Candidate.path)).all()
    sample = [candidate for candidate in candidates if candidate.path in labels]
    for candidate in sample:
        claimed = {need.path for need in candidate.needs if need.is_entry and need.required and need.path}
        required = labels[candidate.path]
        counts += Counter(required=len(required), claimed=len(claimed), right=len(required & claimed))
    dead = set()
    for stage, chosen in (("sample", sample), ("all", candidates)):
        for main, served in admit_and_sync(chosen):
            for fate, place in references(root, main, served):
                counts[f"{stage} {fate}"] += 1
                dead.add(place)
    print(
        f"{repo.name}: {len(candidates)} candidates in {requests} requests; {dict(counts)}",
        *sorted(dead - {""})[:12],
        sep="\n  ",
        flush=True,
    )
    return counts


def report(label, counts):
    print(
        f"{label}: found {counts['right']} of {counts['required']} required, target 90%; "
        f"{counts['claimed'] - counts['right']} of {counts['claimed']} claimed are not, target 10%"
    )
    for stage in ("sample", "all"):
        fates = (f"{counts[f'{stage} {fate}']:,} {fate}" for fate in ("resolves", "leads to a note", "dead"))
        print(f"  References, with {stage} admitted: {', '.join(fates)}; target none dead")


if __name__ == "__main__":
    names = sys.argv[1:] or [*TUNED_ON, *LEFT_OUT]
    measured = {name: measure(data_path("whole"), name) for name in names}
    for label, group in (("Tuned on", TUNED_ON), ("Left out", LEFT_OUT)):
        report(label, sum((counts for name, counts in measured.items() if name in group), Counter()))
