"""An index, opened for reading."""

import hashlib
import json
import math
import mmap
import zlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tantivy
from numpy.typing import NDArray

from skilldesk.router import DATA
from skilldesk.router.entry import IndexEntry
from skilldesk.router.model import Vectors

Keys = NDArray[np.uint32]
FORMAT = 1
# Word rarity and typical lengths start from this many ordinary skills, so that a register of three behaves.
_ORDINARY_SKILLS = 30
_ORDINARY_HEAD_WORDS = 30


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("number", fast=True)
    for name in ("head", "whole"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


SCHEMA = _schema()


@cache
def fitted() -> dict[str, Any]:
    """Weights and word frequencies, written by benchmarks/fit_router.py."""
    weights: dict[str, Any] = json.loads((DATA / "fitted.json").read_bytes())
    return weights


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stem_keys(stems: Iterable[str]) -> Keys:
    return np.fromiter(map(zlib.crc32, map(str.encode, stems)), np.uint32)


def pair_keys(firsts: Keys, seconds: Keys) -> Keys:
    return firsts * np.uint32(0x9E3779B1) + seconds


class IndexedText(NamedTuple):
    # The stems of the name, description and examples, between spaces.
    head: str
    # A key for each stem, the body's too, and for each pair of neighbours; sorted, so that counting is quick.
    terms: Keys

    @property
    def length(self) -> int:
        return len(self.terms) // 2 + 2

    def counts(self, keys: Keys) -> list[int]:
        counts: list[int] = (self.terms.searchsorted(keys, "right") - self.terms.searchsorted(keys)).tolist()
        return counts


def _mapped(path: Path) -> mmap.mmap | bytes:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""


class Index:
    def __init__(self, folder: Path) -> None:
        contents = json.loads((folder / "contents.json").read_bytes())
        if contents["format"] != FORMAT:
            raise ValueError("it was built by another release")
        self._parts = {folder / name: facts for name, facts in contents["parts"].items()}
        # tantivy panics on a damaged file. The large arrays of plain numbers can do no such harm, and are not read.
        for path, (size, recorded) in self._parts.items():
            if path.stat().st_size != size or (
                path.name not in ("terms", "vectors.npy") and checksum(path) != recorded
            ):
                raise ValueError("a file has changed")
        self.model: str = contents["model"]
        self.entries = [IndexEntry(**row) for row in contents["entries"]]
        self.example_intents: list[str] = contents["example_intents"]
        size = len(self.entries)
        self.usual_head = (contents["head_words"] + 3 * _ORDINARY_HEAD_WORDS) / (size + 3)
        self.usual_whole = (contents["all_words"] + 3 * _ORDINARY_HEAD_WORDS) / (size + 3)
        self._offsets: list[int] = contents["offsets"]
        self._term_offsets: list[int] = contents["term_offsets"]
        self._words, self._terms = _mapped(folder / "words"), np.frombuffer(_mapped(folder / "terms"), np.uint32)
        keywords = tantivy.Index.open(str(folder / "keywords"))
        keywords.config_reader(reload_policy="manual")
        self.searcher = keywords.searcher()
        rows = (
            np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
            if self.model
            else np.zeros((size, 0), np.float32)
        )
        self.vectors: Vectors = rows[:size]
        self.example_vectors: Vectors = rows[size:]
        if self.searcher.num_docs != size or len(self._words) != self._offsets[-1] or len(self.vectors) != size:
            raise ValueError("its parts disagree")
        self.rarity = lru_cache(50_000)(self._rarity)

    def is_intact(self) -> bool:
        """Reads every byte, which opening does not."""
        return all(checksum(path) == recorded for path, (_, recorded) in self._parts.items())

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {entry.name: number for number, entry in enumerate(self.entries)}

    def text(self, number: int) -> IndexedText:
        return IndexedText(self.head(number), self._terms[self._term_offsets[number] : self._term_offsets[number + 1]])

    def head(self, number: int) -> str:
        start = self._offsets[number]
        return self._words[start : self._words.find(b"\n", start)].decode()

    def opening(self, name: str) -> str:
        """The start of an entry's body."""
        number = self.numbers[name]
        return self._words[self._offsets[number] : self._offsets[number + 1]].decode().partition("\n")[2]

    def _rarity(self, stem: str) -> float:
        """Inverse document frequency, scaled to 0-1 whatever the register's size."""
        size = len(self.entries) + _ORDINARY_SKILLS
        holders = self.searcher.doc_freq("whole", stem) + _ORDINARY_SKILLS * fitted()["common"].get(stem, 0)
        return math.log((size + 1) / (max(holders, 1) + 0.5)) / math.log((size + 1) / 1.5)

    def search(self, field: str, weights: Mapping[str, float], limit: int) -> dict[int, float]:
        """The best entries by BM25, with their scores."""
        clauses = []
        for stem, weight in weights.items():
            query = tantivy.Query.term_query(SCHEMA, field, stem, index_option="freq")
            clauses.append((tantivy.Occur.Should, query if weight == 1 else tantivy.Query.boost_query(query, weight)))
        if not clauses or not self.entries:
            return {}
        hits = self.searcher.search(tantivy.Query.boolean_query(clauses), limit, count=False).hits
        numbers = self.searcher.fast_field_values("number", [address for _, address in hits])
        return {int(number or 0): score for number, (score, _) in zip(numbers, hits, strict=True)}
