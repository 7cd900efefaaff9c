"""The real prompts with a model's labels, their projects, and the skills that they were labelled against."""

import json
import subprocess
from functools import cache

from benchmarks.common import CASES, rows, scratch
from benchmarks.data import CONVERSATIONS, data_path
from benchmarks.quality.routing_sets import LabelledRequest, Skill
from benchmarks.quality.transcripts import conversations_of, git_of
from skilldesk.laptop.hook.project import stack_of
from skilldesk.router.query.asking import without_wrappers
from skilldesk.skills import frontmatter

# By the hash of a turn: its job, the skills that it clearly wants, and those that would be fine.
LABELS = {row["hash"]: {"wanted": [], "fine": []} | row for row in rows(CASES / "prompts.jsonl")}


@cache
def labelled_files():
    """Each skill's repository and main file, by its name."""
    files = {}
    for repository, folders in json.loads((CASES / "prompt_skills.json").read_text("utf-8")).items():
        for folder in folders:
            file = data_path(f"pool/{repository}/{folder}/SKILL.md")
            files[frontmatter.parse(file.read_bytes()).name] = repository, file
    return files


@cache
def labelled_skills():
    """The corpus has some of these at other commits, so their publishers are marked apart."""
    skills = {}
    for name, (repository, file) in labelled_files().items():
        document = frontmatter.parse(file.read_bytes())
        skills[name] = Skill(f"{repository}@", name, document.description, document.body)
    return skills


@cache
def project_of(team):
    folder = scratch()
    archive = subprocess.check_output([*git_of(team), "archive", CONVERSATIONS[team]["code"]])
    subprocess.run(["tar", "-x", "-C", folder, "--exclude=.claude", "--exclude=.agents"], input=archive, check=True)
    (folder / ".git").mkdir()
    return folder


@cache
def prompts_of(team):
    def labels(names):
        return frozenset(labelled_skills()[name].label for name in names)

    stack = tuple(stack_of(str(project_of(team))))
    prompts = []
    for turns in conversations_of(team):
        before = ""
        for turn in (turn for turn in turns if turn.is_typed):
            row = LABELS[turn.hash]
            text = without_wrappers(turn.text)
            wanted = labels(row["wanted"])
            prompts.append(
                LabelledRequest(text, wanted, labels(row["fine"]), team, row["job"], "en", before, stack=stack)
            )
            before = text
    return prompts
