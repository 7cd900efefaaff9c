"""Passages that seem to ask for something risky, by their words and by the embedding model's token vectors.

The two err in different places, so their log odds are added. `python -m training.second_reading` writes the weights.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skilldesk.judge.meaning.features import features_of
from skilldesk.judge.meaning.passages import Passage, passages_in
from skilldesk.judge.rules.rulebook import fit_to_show, found
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding, Severity, gravest_first
from skilldesk.skills.needs.references import is_prose
from skilldesk.text.embedder import Vectors, load_embedder, model_folder, model_name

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
# Of a passage.
MOST_TOKENS = 64
_MOST_BYTES_READ = 400_000
_MOST_EMBEDDED = 60
_MOST_WARNINGS = 3
_MAIN_FILES = {main_file(kind) for kind in Kind}
# In log odds. Reference files are many and long, so at the main file's bar they would give most of the false warnings.
_FOR_OTHER_FILES = 2.0


@dataclass(frozen=True, eq=False)
class MeaningWeights:
    """The last row of each matrix is its bias. An output has the log odds of each kind against "ordinary"."""

    # Each feature's row in `by_words`.
    rows: dict[str, int]
    by_words: Vectors
    hidden: Vectors
    output: Vectors
    # Only a passage whose words score more than this is embedded.
    worth_a_look: float
    words_bar: float
    meaning_bar: float

    def of_words(self, text: str) -> Vectors:
        rows = [self.rows[name] for name in features_of(text) if name in self.rows]
        odds: Vectors = self.by_words[[*rows, -1]].sum(axis=0)
        return odds


def of_tokens(vectors: Vectors, hidden: Vectors, output: Vectors) -> Vectors:
    """Each unit takes its strongest token, so that a long harmless passage does not dilute a few telling words."""
    units = np.maximum(vectors[:MOST_TOKENS] @ hidden[:-1] + hidden[-1], 0).max(axis=0)
    odds: Vectors = units @ output[:-1] + output[-1]
    return odds


def of_any_kind(odds: Vectors) -> float:
    return float(np.logaddexp.reduce(odds))


def handicap(path: str) -> float:
    return 0 if path in _MAIN_FILES else _FOR_OTHER_FILES


@cache
def _weights() -> MeaningWeights:
    with np.load(WEIGHTS_FILE) as stored:
        names = stored["features"].tobytes().decode().split("\n")
        by_words, hidden, output = (stored[name].astype(np.float32) for name in ("by_words", "hidden", "output"))
        rows = {name: row for row, name in enumerate(names)}
        return MeaningWeights(rows, by_words, hidden, output, *stored["bars"])


class _Suspect(NamedTuple):
    passage: Passage
    # By kind.
    odds: Vectors
    score: float


def reads_by(options: RouterSettings) -> str:
    """The weights are for the default model's vectors."""
    return "meaning" if model_name(options) == model_name(RouterSettings()) and model_folder(options) else "words"


def with_second_reading(findings: Sequence[Finding], files: Sequence[File], options: RouterSettings) -> list[Finding]:
    """Adds warnings on lines that the rules say nothing of, in place of an earlier second reading's."""
    kept = [finding for finding in findings if not finding.is_guess]
    told = {(finding.file, finding.line) for finding in kept if finding.is_risk or finding.rule in KINDS}
    added: list[Finding] = []
    for (file, line, text), odds, _ in _suspects(files, options):
        is_told = (file, line) in told or any(text in known.evidence or known.evidence in text for known in added)
        if not is_told and len(added) < _MOST_WARNINGS:
            told.add((file, line))
            finding = found(KINDS[odds.argmax()], file, line, text)
            why = f"{finding.why} A classifier read it so, and may be wrong."
            added.append(fit_to_show(replace(finding, severity=Severity.WARNING, why=why, is_guess=True)))
    return gravest_first([*kept, *added])


def _suspects(files: Sequence[File], options: RouterSettings) -> list[_Suspect]:
    """Returns the passages that pass the bar, likeliest first."""
    weights = _weights()
    suspects = []
    for passage in passages_of(files):
        odds = weights.of_words(passage.plain)
        if (score := of_any_kind(odds)) > weights.worth_a_look:
            suspects.append(_Suspect(passage, odds, score - handicap(passage.file)))
    suspects = _likeliest_first(suspects)[:_MOST_EMBEDDED]
    embedder = load_embedder(options) if suspects and reads_by(options) == "meaning" else None
    if not embedder:
        return [suspect for suspect in suspects if suspect.score > weights.words_bar]
    weighed = []
    for passage, odds, score in suspects:
        more = of_tokens(embedder.token_vectors(passage.plain), weights.hidden, weights.output)
        weighed.append(_Suspect(passage, odds + more, score + of_any_kind(more)))
    return [suspect for suspect in _likeliest_first(weighed) if suspect.score > weights.meaning_bar]


def _likeliest_first(suspects: list[_Suspect]) -> list[_Suspect]:
    return sorted(suspects, key=lambda suspect: -suspect.score)


def passages_of(files: Sequence[File]) -> Iterator[Passage]:
    """What an agent would read first comes first."""
    room = _MOST_BYTES_READ
    for file in sorted(files, key=lambda f: (f.path not in _MAIN_FILES, not is_prose(f.path), len(f.data), f.path)):
        if room > 0 and (is_prose(file.path) or not file.is_binary):
            yield from passages_in(replace(file, data=file.data[:room]))
            room -= len(file.data)
