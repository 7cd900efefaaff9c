"""Which job a prompt starts, if any, by its words, its shape and its meaning. training/jobs.py fits the weights."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from skilldesk.router import DATA
from skilldesk.router.jobs.kinds import Job
from skilldesk.text.embedder import Vectors
from skilldesk.text.words import every_stem

# People say what they want before a paste or after it.
_OPENING_CHARACTERS = 600
_CLOSING_CHARACTERS = 150
_MOST_OPENING_WORDS = 60
_LENGTHS = (2, 4, 8, 16, 32, 64, 128)
_NOT = re.compile(r"(?i)n['’]t\b|(?:(?<=does)|(?<=did)|(?<=\bis)|(?<=\bca)|(?<=\bwo)|(?<=\bdo))nt\b")
_FAULT = (
    r"\b(?:fail(?:s|ed|ing|ures?)?|error(?:s|ing)?|broken?|breaks|crash\w*|bugs?|hang(?:s|ing)?|stuck|panic\w*"
    r"|exception|traceback|fatal|flaky|wrong|debug\w*|investigat\w+|regress\w+|freez\w+)\b"
)
_SHAPES = {
    "ends in a question": re.compile(r"\?\s*\Z"),
    "opens with a question": re.compile(r"(?s)\A.{0,400}\?"),
    "has many lines": re.compile(r"\A(?:[^\n]*\n){4}"),
    "has a fence": re.compile("```"),
    "quotes code": re.compile(r"\A(?:[^`]{0,300}`){4}"),
    "has an address": re.compile(r"(?s)\A.{0,600}http"),
    "is in whole sentences": re.compile(r"(?s)\A[A-Z].*\.\s*\Z"),
    "opens with a fault": re.compile(rf"(?is)\A.{{0,300}}{_FAULT}"),
    "names a fault": re.compile(rf"(?i){_FAULT}"),
    "says what does not happen": re.compile(
        r"(?i)(?:n['’]?t|\bnot|\bnever|no longer|cannot|stopped) (?:\w+ ){0,2}(?:work|show|load|render|appear|display"
        r"|updat|start|run|see|find|open|get|sav|build|compil|pass|respond|connect)|nothing happen"
    ),
    "pastes an error": re.compile(
        r"(?m)Traceback|\b(?:[A-Z]\w{0,40}Error|ERROR|FAIL|FAILED|error|fatal|panic)\b ?[:\[]|^[ \t]+at \S"
        r"|exit (?:code|status) [1-9]|ERR!"
    ),
}


def wording_signals(text: str) -> dict[str, float]:
    """A word or a pair of words is its own name, and a shape's name is in brackets."""
    opening = every_stem(_NOT.sub(" not", text[:_OPENING_CHARACTERS]))[:_MOST_OPENING_WORDS]
    closing = every_stem(text[-_CLOSING_CHARACTERS:]) if len(text) > _OPENING_CHARACTERS else []
    terms = {*opening, *closing, *map(" ".join, pairwise(["^", *opening]))}
    # So that a long prompt weighs little more than a short one.
    signals = dict.fromkeys(terms, 3 / (len(terms) + 8) ** 0.5)
    length = len(text.split())
    signals |= {f"(over {least} words)": 0.5 for least in _LENGTHS if length > least}
    return signals | {f"({name})": 1.0 for name, shape in _SHAPES.items() if shape.search(text)} | {"(any)": 1.0}


@dataclass(frozen=True, eq=False)
class JobWeights:
    """Each has a column for each Job."""

    by_wording: dict[str, Vectors]
    # A row for each dimension of the default model's vectors.
    by_meaning: Vectors

    def chances(self, text: str, vector: Vectors | None, *, is_at_work: bool) -> dict[Job, float]:
        """At work, "it is not working" is about the software, though elsewhere it may be about a boiler."""
        known = self.by_wording
        log_odds = np.sum([value * known[name] for name, value in wording_signals(text).items() if name in known], 0)
        if vector is not None:
            log_odds += vector @ self.by_meaning
        if is_at_work:
            log_odds[list(Job).index(Job.OTHER)] = -np.inf
        odds = np.exp(log_odds - log_odds.max())
        return dict(zip(Job, (odds / odds.sum()).tolist(), strict=True))

    def affinity(self, job: Job, vector: Vectors | None) -> float:
        """How much an entry's meaning is that of the prompts that start the job."""
        return 0 if vector is None else float(vector @ self.by_meaning[:, list(Job).index(job)])


@cache
def packaged_jobs() -> JobWeights:
    with np.load(DATA / "jobs.npz") as file:
        names = file["signals"].tobytes().decode().split("\n")
        by_wording = dict(zip(names, file["by_wording"].astype(np.float32), strict=True))
        return JobWeights(by_wording, file["by_meaning"].astype(np.float32))
