"""An index, opened for reading."""

import hashlib
import json
import math
import mmap
import os
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tantivy
from numpy.typing import NDArray

from skilldesk.router.corpus_stats import packaged_world
from skilldesk.router.entry import IndexEntry
from skilldesk.text import words
from skilldesk.text.embedder import Vectors

Keys = NDArray[np.uint32]
Counts = NDArray[np.uint8]
FORMAT = 2
# Word rarity starts from this many ordinary skills, so that a register of three behaves.
_ORDINARY_SKILLS = 30


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("number", fast=True)
    for name in ("head", "whole"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


SCHEMA = _schema()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stem_keys(stems: Iterable[str]) -> Keys:
    return np.fromiter(map(zlib.crc32, map(str.encode, stems)), np.uint32)


def pair_keys(firsts: Keys, seconds: Keys) -> Keys:
    return firsts * np.uint32(0x9E3779B1) + seconds


class Field(IntEnum):
    """Where in an entry a word stands."""

    NAME = 0
    # The name, what the description says that it is for, and the examples.
    HEAD = 1
    # The body's opening, its headings, and what it says of when to use it.
    OUTLINE = 2
    WHOLE = 3
    RULED_OUT = 4


class IndexedText(NamedTuple):
    # The stems of the head, between spaces.
    head: str
    # A key for each stem and for each pair of neighbours, sorted, then the largest key there is.
    terms: Keys
    # For each of those, how often it stands in each Field.
    counts: Counts
    # How many stems each Field holds.
    lengths: list[int]


class Contender(NamedTuple):
    """An entry with all that a close reading needs. Without the model it has no vectors."""

    entry: IndexEntry
    text: IndexedText
    vector: Vectors | None
    # The vectors of its name, of what it rules out, and of each of its sentences and examples.
    parts: Vectors | None


def _mapped(path: Path) -> mmap.mmap | bytes:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""


def _searcher(folder: Path) -> tantivy.Searcher:
    with ExitStack() as stack:
        # tantivy makes a lock file even to read, so a read-only index is opened through links to its files.
        if not os.access(folder, os.W_OK):
            links = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for path in folder.absolute().glob("[!.]*"):
                (links / path.name).symlink_to(path)
            folder = links
        keywords = tantivy.Index.open(str(folder))
        keywords.config_reader(reload_policy="manual")
        return keywords.searcher()


class OtherFormat(ValueError):
    """An earlier release's entries can still be read."""

    def __init__(self, entries: list[IndexEntry]) -> None:
        super().__init__("it was built by another release")
        self.entries = entries


class Index:
    def __init__(self, folder: Path) -> None:
        contents = json.loads((folder / "contents.json").read_bytes())
        if contents["format"] != FORMAT:
            raise OtherFormat([IndexEntry(**row) for row in contents["entries"]] if contents["format"] < FORMAT else [])
        self._parts = {folder / name: facts for name, facts in contents["parts"].items()}
        # tantivy panics on a damaged file. The large arrays of plain numbers can do no such harm, and are not read.
        for path, (size, recorded) in self._parts.items():
            if path.stat().st_size != size or (
                path.name not in ("stems", "terms", "counts", "parts", "vectors.npy") and checksum(path) != recorded
            ):
                raise ValueError("a file has changed")
        self.model: str = contents["model"]
        self.is_fitted_model: bool = contents["is_fitted_model"]
        self.entries = [IndexEntry(**row) for row in contents["entries"]]
        self.example_intents: list[str] = contents["example_intents"]
        size = len(self.entries)
        # The words of names and descriptions that the world's skills do not hold, which a typo may stand for too.
        self.own_words = frozenset(contents["own_words"])
        self._lengths: list[list[int]] = contents["lengths"]
        self._part_offsets: list[int] = contents["part_offsets"]
        self._offsets: list[int] = contents["offsets"]
        self._term_offsets: list[int] = contents["term_offsets"]
        self._words, self._terms = _mapped(folder / "words"), np.frombuffer(_mapped(folder / "terms"), np.uint32)
        self._counts = np.frombuffer(_mapped(folder / "counts"), np.uint8).reshape(-1, len(Field))
        self._part_vectors = np.frombuffer(_mapped(folder / "parts"), np.float32)
        self._stems, self._stem_offsets = _mapped(folder / "stems"), contents["stem_offsets"]
        self.searcher = _searcher(folder / "keywords")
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
        self.contender = lru_cache(4096)(self._contender)

    def is_intact(self) -> bool:
        """Reads every byte, which opening does not."""
        return all(checksum(path) == recorded for path, (_, recorded) in self._parts.items())

    @cached_property
    def sketches(self) -> Vectors:
        """The vectors along the world's main axes: a quarter as much to read for each request."""
        return self.vectors @ packaged_world().axes

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {entry.name: number for number, entry in enumerate(self.entries)}

    def _contender(self, number: int) -> Contender:
        own = slice(self._term_offsets[number], self._term_offsets[number + 1])
        text = IndexedText(self.head(number), self._terms[own], self._counts[own], self._lengths[number])
        if not self.model:
            return Contender(self.entries[number], text, None, None)
        parts = self._part_vectors[self._part_offsets[number] : self._part_offsets[number + 1]]
        return Contender(self.entries[number], text, self.vectors[number], parts.reshape(-1, self.vectors.shape[1]))

    def holds(self, word: str, field: str = "whole") -> bool:
        return any(self.searcher.doc_freq(field, stem) for stem in words.stems(word))

    def head(self, number: int) -> str:
        start = self._offsets[number]
        return self._words[start : self._words.find(b"\n", start)].decode()

    def whole(self, number: int) -> str:
        """The stems of an entry's whole text, which the next index can take over."""
        return self._stems[self._stem_offsets[number] : self._stem_offsets[number + 1]].decode()

    def opening(self, name: str) -> str:
        """The start of an entry's body."""
        number = self.numbers[name]
        return self._words[self._offsets[number] : self._offsets[number + 1]].decode().partition("\n")[2]

    def _rarity(self, stem: str) -> float:
        """Inverse document frequency, scaled to 0-1 whatever the register's size."""
        size = len(self.entries) + _ORDINARY_SKILLS
        ordinary_holders = _ORDINARY_SKILLS * 1000 ** -float(packaged_world().facts_of([stem])[0, 0])
        holders = self.searcher.doc_freq("whole", stem) + ordinary_holders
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
