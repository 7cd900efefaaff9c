"""Word statistics of a large corpus of public skills, which a small register cannot give."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skilldesk.router import DATA
from skilldesk.text.embedder import Embed, Vectors


class StemFacts(NamedTuple):
    """What the corpus says of a stem. Each is from 0 to 1."""

    # Inverse document frequency.
    rarity: float
    # How surely a skill that holds the word is about it: high for "terraform", low for "quickly".
    subject: float


# A word that the corpus does not hold is more often a name than not.
UNKNOWN = StemFacts(1.0, 0.5)
PROBE = "review this pull request"


@dataclass(frozen=True, eq=False)
class CorpusStats:
    stem_rows: dict[str, int]
    facts: Vectors
    # English words, commonest in skills first. The first `skill_words` are those that a typo may stand for.
    vocabulary: str
    skill_words: int
    # The vector of PROBE, which tells the default model from another under whatever name it was stored.
    probe: Vectors
    # The directions in which its vectors of skills differ most, as columns.
    axes: Vectors

    def is_embedded_by(self, embed: Embed) -> bool:
        vector = embed(PROBE)
        return vector.shape == self.probe.shape and bool(vector @ self.probe > 0.95)

    def facts_of(self, stems: list[str]) -> Vectors:
        """Returns a row for each stem, in the columns of StemFacts."""
        return self.facts[[self.stem_rows.get(stem, -1) for stem in stems]]

    @cached_property
    def word_ranks(self) -> dict[str, int]:
        return {word: rank for rank, word in enumerate(self.vocabulary.split())}


def unit_rows(rows: Vectors) -> Vectors:
    units: Vectors = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return units


def read_corpus(path: Path) -> CorpusStats:
    with np.load(path) as file:
        return CorpusStats(
            {stem: row for row, stem in enumerate(file["stems"].tobytes().decode().split())},
            file["facts"].astype(np.float32),
            file["vocabulary"].tobytes().decode(),
            int(file["skill_words"]),
            file["probe"],
            file["axes"].astype(np.float32),
        )


@cache
def packaged_corpus() -> CorpusStats:
    """Reads the file that training/router.py writes."""
    return read_corpus(DATA / "world.npz")
