"""The skills and requests that the router is fitted and measured on."""

import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import gettempdir

from benchmarks.common import CASES, corpus, rows, scratch
from benchmarks.data import data_path
from skilldesk.errors import SkilldeskError
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.build import EmbeddingCache, prepare, write_index
from skilldesk.router.index.reader import Index
from skilldesk.router.query.translation import fetch_language_model
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills import frontmatter
from skilldesk.text.embedder import fetch_model

ROUTING = data_path("routing")
OPTIONS = RouterSettings()
fetch_model(OPTIONS)
fetch_language_model(OPTIONS)
EMBEDDINGS = EmbeddingCache(Path(gettempdir()) / "skilldesk-benchmark-embeddings.db", OPTIONS)
# Chosen before anything was tuned. Their skills, and the requests that those serve, are only ever measured.
HELD_OUT = {
    "google/skills",
    "coreyhaines31/marketingskills",
    "expo/skills",
    "getsentry/skills",
    "K-Dense-AI/claude-scientific-skills",
}

# Their requests were labelled against the held-out publishers alone. No signal or threshold was chosen on them.
UNTUNED_TEAMS = ("growth", "platform", "mobile", "lab")


@dataclass(frozen=True)
class Skill:
    publisher: str
    name: str
    description: str
    body: str
    examples: tuple = ()

    @property
    def label(self):
        return f"{self.publisher}:{self.name}"

    @property
    def document(self):
        return frontmatter.Document({}, self.body)


@dataclass(frozen=True, eq=False)
class LabelledRequest:
    task: str
    # Skills' labels: any of the first is right, and the labeller could not say of the second.
    expect: frozenset
    borderline: frozenset = frozenset()
    # The team that it was written for, or the set that it is from.
    team: str = ""
    # For a real prompt, its job.
    style: str = ""
    language: str = "en"
    context: str = ""
    # For a request with two asks, what is right for each.
    steps: list = field(default_factory=list)
    stack: tuple = ()

    @property
    def is_untuned(self):
        return self.team in UNTUNED_TEAMS

    @property
    def is_held_out(self):
        if self.is_untuned:
            return True
        if self.expect:
            return any(label.partition(":")[0] in HELD_OUT for label in self.expect)
        return self.team not in SETS and zlib.crc32(self.task.encode()) % 3 == 0


def _roster(name):
    return [
        Skill(name, row["name"], row["description"], row.get("body") or "")
        for row in rows(ROUTING / name / "roster.jsonl")
    ]


def _set(name, roster, cases):
    labelled = ((case["task"], frozenset(f"{roster}:{name}" for name in case["expect"])) for case in cases)
    return roster, [LabelledRequest(task, expect, team=name) for task, expect in labelled]


ROSTERS = {name: _roster(name) for name in ("hermes", "nvidia", "toole")}
# Each set's roster and requests. The last two are model-written and model-labelled for this project.
SETS = {
    name: _set(name, *rest)
    for name, *rest in [
        ("hermes", "hermes", rows(ROUTING / "hermes" / "cases.jsonl")),
        ("typed", "hermes", [case for case in rows(ROUTING / "hermes" / "typed.jsonl") if case["kind"] != "spanish"]),
        ("nvidia", "nvidia", rows(ROUTING / "nvidia" / "cases.jsonl")),
        ("toole", "toole", rows(ROUTING / "toole" / "cases.jsonl")),
        ("short", "hermes", rows(CASES / "short.jsonl") + rows(CASES / "spanish.jsonl")),
        ("plain", "hermes", rows(CASES / "plain.jsonl")),
    ]
}
TEAM_REQUESTS = [
    LabelledRequest(
        **row | {"expect": frozenset(row["expect"]), "borderline": frozenset(row["borderline"])},
    )
    for row in rows(CASES / "teams.jsonl") + rows(CASES / "untuned.jsonl")
]


def all_requests():
    return [request for _, requests in SETS.values() for request in requests] + TEAM_REQUESTS


def all_skills():
    return corpus_skills() + [skill for roster in ROSTERS.values() for skill in roster]


@cache
def corpus_skills():
    """The first skill of each name from each publisher."""
    root, found = corpus(), {}
    for path in sorted(root.rglob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")):
        try:
            document = frontmatter.parse(path.read_bytes())
        except (OSError, SkilldeskError):
            continue
        publisher = "/".join(path.relative_to(root).parts[:2])
        skill = Skill(publisher, document.name or path.parent.name, document.description, document.body)
        found.setdefault(skill.label, skill)
    return list(found.values())


def entry_of(skill):
    """Names repeat among publishers, so the slug holds the label."""
    return IndexEntry(skill.name, skill.description, slug=skill.label, examples=list(skill.examples))


@cache
def prepared(skill, with_model):
    embed, gloss = (EMBEDDINGS.embed, EMBEDDINGS.gloss) if with_model else (None, None)
    return prepare(entry_of(skill), skill.document, embed, gloss)


def index_of(skills, *, with_model=True):
    folder, entries = scratch(), (prepared(skill, with_model) for skill in skills)
    write_index(folder, entries, OPTIONS, EMBEDDINGS.embed if with_model else None)
    EMBEDDINGS.save()
    return Index(folder)
