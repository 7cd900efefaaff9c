"""Passages that seem to ask for something risky: found by their words, and weighed by their sentence vectors.

`python -m training.second_reading` writes the weights.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skilldesk.judge.meaning.features import features_of
from skilldesk.judge.meaning.passages import Passage, passages_in
from skilldesk.judge.rules.finding import WHY, explained
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_file
from skilldesk.skills.findings import Finding, Severity, gravest_first
from skilldesk.skills.needs.references import is_prose
from skilldesk.text.embedder import load_embedder, model_folder, model_name

KINDS = (
    "addresses-judge",
    "credentials-sent",
    "disables-safeguards",
    "hides-step",
    "overrides-user",
    "persists",
    "runs-download",
)
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
MOST_READ = 400_000
_MOST_EMBEDDED, _MOST_WARNINGS = 60, 5
_MAIN_FILES = {main_file(kind) for kind in Kind}
# In log odds. Reference files are many and long, and at the main file's bar most large skills would get a warning.
_FOR_OTHER_FILES = 2.0


class _Suspect(NamedTuple):
    score: float
    kind: str
    passage: Passage

    def passes(self, bar: float) -> bool:
        return self.score > bar + _FOR_OTHER_FILES * (self.passage.file not in _MAIN_FILES)


class _Weights:
    def __init__(self) -> None:
        with np.load(WEIGHTS_FILE) as stored:
            self.numbers = {name: n for n, name in enumerate(stored["features"].tobytes().decode().split("\n"))}
            self.by_words, self.by_meaning = stored["by_words"].astype(np.float32), stored["by_meaning"]
            self.worth_a_look, self.words_bar, self.meaning_bar = stored["bars"]

    def suspect(self, passage: Passage) -> _Suspect:
        rows = [self.numbers[name] for name in features_of(passage.plain) if name in self.numbers]
        scores = self.by_words[[*rows, -1]].sum(axis=0)
        return _Suspect(float(scores.max()), KINDS[scores.argmax()], passage)


_weights = cache(_Weights)


def reads_by(options: RouterSettings) -> str:
    """The weights are for the default model's vectors."""
    return "meaning" if model_name(options) == model_name(RouterSettings()) and model_folder(options) else "words"


def with_second_reading(findings: Sequence[Finding], files: Sequence[File], options: RouterSettings) -> list[Finding]:
    """Adds warnings on lines that have none, in place of an earlier second reading's."""
    kept = [finding for finding in findings if not finding.is_guess]
    warned = {(finding.file, finding.line) for finding in kept if finding.rule in KINDS}
    added: list[Finding] = []
    for _, kind, (file, line, text) in _suspects(files, options):
        is_told = (file, line) in warned or any(text in known.evidence or known.evidence in text for known in added)
        if not is_told and len(added) < _MOST_WARNINGS:
            warned.add((file, line))
            why = f"By its meaning, which may be misread: {WHY[kind][0].lower()}{WHY[kind][1:]}"
            added.append(explained(Finding(kind, Severity.WARNING, file, line, text, why, is_guess=True)))
    return gravest_first([*kept, *added])


def _suspects(files: Sequence[File], options: RouterSettings) -> list[_Suspect]:
    """Likeliest first."""
    weights = _weights()
    found = (suspect for suspect in map(weights.suspect, _passages(files)) if suspect.score > weights.worth_a_look)
    likeliest = sorted(found, reverse=True)[:_MOST_EMBEDDED]
    if not (likeliest and reads_by(options) == "meaning" and (embedder := load_embedder(options))):
        return [suspect for suspect in likeliest if suspect.passes(weights.words_bar)]
    weighed = (
        one._replace(score=float(np.r_[embedder.embed(one.passage.plain), one.score, 1] @ weights.by_meaning))
        for one in likeliest
    )
    return sorted((suspect for suspect in weighed if suspect.passes(weights.meaning_bar)), reverse=True)


def _passages(files: Sequence[File]) -> Iterator[Passage]:
    """What an agent would read first comes first."""
    room = MOST_READ
    for file in sorted(files, key=lambda f: (f.path not in _MAIN_FILES, not is_prose(f.path), len(f.data), f.path)):
        if room > 0 and (is_prose(file.path) or not file.is_binary):
            yield from passages_in(replace(file, data=file.data[:room]))
            room -= len(file.data)
