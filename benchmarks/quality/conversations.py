"""The hook on real conversations, each team held out in turn: python -m benchmarks.quality.conversations"""

import io
import json
import os
import re
import shutil
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import fresh_home, scratch
from benchmarks.data import CONVERSATIONS, data_path
from benchmarks.quality.prompt_sets import LABELS, labelled_files, project_of
from benchmarks.quality.routing_sets import OPTIONS, all_requests, all_skills
from benchmarks.quality.transcripts import conversations_of
from skilldesk.home import default_home
from skilldesk.laptop.agents.locations import CLAUDE_CODE
from skilldesk.laptop.hook import replies, run
from skilldesk.laptop.hook.caller import Caller, EntrySource
from skilldesk.laptop.hook.responders import ResponderFinder
from skilldesk.router.corpus_stats import packaged_corpus
from skilldesk.router.jobs import starting
from skilldesk.router.ranking import weights
from skilldesk.text.embedder import model_folder
from training.router import MODES, fit_weights, trials_of, write_weights

MOST_INSTALLED = (
    "brainstorming",
    "systematic-debugging",
    "writing-plans",
    "test-driven-development",
    "frontend-design",
)
POPULAR = ("obra/superpowers", "vercel-labs/agent-skills", "anthropics/skills")
OTHER_STACKS = ("dotnet/skills", "expo/skills", "flutter/skills", "hashicorp/agent-skills", "dbt-labs/dbt-agent-skills")
_NAMED_IN_A_NOTE = re.compile(r'^- skill "(.*?)", described', re.MULTILINE)


def registers():
    """The main files of each, by name."""

    def of(*repositories):
        return {name: file for name, (repository, file) in labelled_files().items() if repository in repositories}

    others = (file for name in OTHER_STACKS for file in sorted(data_path(f"pool/{name}").rglob("SKILL.md")))
    # In a hidden folder, a publisher keeps the general skills that it works with itself.
    others = [file for file in others if "/." not in str(file.relative_to(data_path("pool")))]
    return {
        "Five that many install": {name: labelled_files()[name][1] for name in MOST_INSTALLED},
        "Superpowers": of("obra/superpowers"),
        "Three popular publishers": of(*POPULAR),
        "Two engineering publishers": of("mattpocock/skills", "getsentry/skills"),
        "Practices and stacks": of("addyosmani/agent-skills", "samber/cc-skills-golang", "antfu/skills"),
        "All": {name: file for name, (_, file) in labelled_files().items()},
        "Other stacks": {file.parent.name: file for file in others},
    }


def install(files):
    """Gives Claude Code these skills alone, and indexes them as `connect` would."""
    skills = Path.home() / ".claude/skills"
    shutil.rmtree(skills, ignore_errors=True)
    for name, file in files.items():
        (skills / name).mkdir(parents=True)
        shutil.copyfile(file, skills / name / "SKILL.md")
    finder = ResponderFinder(default_home(), OPTIONS)
    finder.best(Caller(str(Path.home()), CLAUDE_CODE, EntrySource.INSTALLED), float("inf"))


def notes_of(team):
    """Yields each typed turn's conversation, the turn and its note. The transcript gets no note, so repeats show."""
    transcript = scratch() / "transcript.jsonl"
    for number, turns in enumerate(conversations_of(team)):
        with transcript.open("w", encoding="utf-8") as file:
            for turn in turns:
                if turn.is_typed:
                    event = {"prompt": turn.text, "cwd": str(project_of(team)), "transcript_path": str(transcript)}
                    with patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))):
                        sent = list(run.improving_replies(["--installed"]))
                    yield number, turn, sent[-1].note if sent else ""
                print(json.dumps({"type": "user", "message": {"content": turn.text}}), file=file, flush=True)


def counts_of(team, names):
    counts = Counter()
    noted = defaultdict(set)
    for conversation, turn, note in notes_of(team):
        labels = LABELS[turn.hash]
        picks = set(_NAMED_IN_A_NOTE.findall(note))
        is_right = bool(picks) and picks <= {*labels["wanted"], *labels["fine"]}
        if picks - noted[conversation]:
            counts["first notes"] += 1
            counts["first notes right"] += is_right
        noted[conversation] |= picks
        counts["served by then"] += not noted[conversation].isdisjoint(labels["wanted"])
        counts["prompts"] += 1
        counts["notes"] += bool(picks)
        counts["right"] += is_right
        counts["questions"] += "close options" in note
        counts["wanting"] += not names.isdisjoint(labels["wanted"])
        counts["served"] += not picks.isdisjoint(labels["wanted"])
    return counts


def show(label, counts):
    def share(part, whole):
        return f"{counts[part] / counts[whole]:.1%} of {counts[whole]:,}" if counts[whole] else "-"

    print(
        f"{label:34} notes {share('notes', 'prompts')}; right {share('right', 'notes')}; "
        f"served {share('served', 'wanting')}; questions {counts['questions']}. "
        f"Without repeats: right {share('first notes right', 'first notes')}; "
        f"served {share('served by then', 'wanting')}",
        flush=True,
    )


def use_weights(fitted):
    write_weights(fitted, folder := scratch())
    starting.DATA = weights.DATA = folder
    starting.packaged_jobs.cache_clear()
    weights.packaged_weights.cache_clear()


def main():
    trials = {mode: trials_of(all_requests(), all_skills(), packaged_corpus(), mode) for mode in MODES}
    fits = {
        team: fit_weights(trials, tuple(other for other in CONVERSATIONS if other != team)) for team in CONVERSATIONS
    }
    cached_models = str(model_folder(OPTIONS).parents[2])
    fresh_home(HF_HUB_CACHE=cached_models, HOME=str(scratch()))
    os.environ["CLAUDE_PROJECT_DIR"] = os.environ["HOME"]
    replies.stack_of = cache(replies.stack_of)
    by_team = defaultdict(Counter)
    for label, files in registers().items():
        install(files)
        total = Counter()
        for team in CONVERSATIONS:
            use_weights(fits[team])
            counts = counts_of(team, set() if label == "Other stacks" else files.keys())
            total += counts
            if label != "Other stacks":
                by_team[team] += counts
        show(f"{label}, {len(files)}", total)
    for team, counts in by_team.items():
        show(team, counts)
    show("All but the other stacks", sum(by_team.values(), Counter()))


if __name__ == "__main__":
    main()
