"""Reading a built index: its entries, their vectors and their keywords."""

import hashlib
import json
import math
import mmap
import os
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skilldesk.router.corpus_stats import packaged_corpus, unit_rows
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.caching import cached_method
from skilldesk.skills.collections import within
from skilldesk.text import words
from skilldesk.text.embedder import Vectors
from skilldesk.text.keyword_index import KeywordIndex
from skilldesk.text.likeness import Description

Keys = NDArray[np.uint32]
Counts = NDArray[np.uint8]
FORMAT = 3
# What opening a damaged index may raise.
DAMAGE_ERRORS = (OSError, ValueError, KeyError, TypeError, EOFError)
# tantivy panics on a damaged file. These large arrays can do no such harm, so only their size is checked.
_ARRAY_FILES = ("stems", "terms", "counts", "vectors.npy")
# Word rarity starts from this many ordinary skills, so that a register of three behaves.
_ORDINARY_SKILLS = 30


class OtherFormat(ValueError):
    def __init__(self, entries: list[dict[str, Any]]) -> None:
        super().__init__("it was built by another release")
        self.entries = entries


def open_keywords(folder: Path) -> KeywordIndex:
    """Each document is an entry: its place in the index, the stems of its head and those of its whole text."""
    return KeywordIndex(folder, ["number"], ["head", "whole"])


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stem_keys(stems: Iterable[str]) -> Keys:
    return np.fromiter(map(zlib.crc32, map(str.encode, stems)), np.uint32)


def pair_keys(firsts: Keys, seconds: Keys) -> Keys:
    return firsts * np.uint32(0x9E3779B1) + seconds


class Field(IntEnum):
    """Where in an entry a word stands."""

    # The name, what the description says that it is for, and the examples.
    HEAD = 0
    WHOLE = 1
    RULED_OUT = 2


class IndexedText(NamedTuple):
    # The stems of the head, between spaces.
    head: str
    # A key for each stem and for each pair of neighbours, sorted, then the largest key there is.
    terms: Keys
    # For each of those, how often it stands in each Field.
    counts: Counts
    # How many stems each Field holds.
    lengths: list[int]


class Purpose(NamedTuple):
    """What an entry is for, as far as a project or a job can rule it in or out."""

    technologies: list[str]
    job: str


class IndexedEntry(NamedTuple):
    """An entry with all that a close reading needs. Without the model it has no vector."""

    entry: IndexEntry
    text: IndexedText
    purpose: Purpose
    vector: Vectors | None

    @property
    def description(self) -> Description:
        return Description(self.entry.description, None if self.vector is None else unit_rows(self.vector))


def _mapped(path: Path) -> mmap.mmap | bytes:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""


def _read_keywords(folder: Path) -> KeywordIndex:
    if os.access(folder, os.W_OK):
        return open_keywords(folder)
    # tantivy makes a lock file even to read, so a read-only index is opened through links to its files.
    with tempfile.TemporaryDirectory() as links:
        for path in folder.absolute().glob("[!.]*"):
            Path(links, path.name).symlink_to(path)
        return open_keywords(Path(links))


class Index:
    """An entry's number is its place in `entries`. Each entry's share of a file lies between two offsets."""

    def __init__(self, folder: Path) -> None:
        contents = json.loads((folder / "contents.json").read_bytes())
        if contents["format"] != FORMAT:
            raise OtherFormat(contents["entries"])
        self._checksums: dict[Path, str] = {}
        for name, (size, recorded) in contents["parts"].items():
            path = folder / name
            if path.stat().st_size != size or (name not in _ARRAY_FILES and checksum(path) != recorded):
                raise ValueError("a file has changed")
            self._checksums[path] = recorded
        self.model: str = contents["model"]
        self.is_fitted_model: bool = contents["is_fitted_model"]
        self.entries = [IndexEntry(**row) for row in contents["entries"]]
        self.example_intents: list[str] = contents["example_intents"]
        # The words of names and descriptions that the corpus does not hold, which a typo may stand for too.
        self.own_words = frozenset(contents["own_words"])
        self._lengths: list[list[int]] = contents["lengths"]
        self._texts = _mapped(folder / "words")
        self._text_offsets: list[int] = contents["offsets"]
        self._stems = _mapped(folder / "stems")
        self._stem_offsets: list[int] = contents["stem_offsets"]
        self._terms = np.frombuffer(_mapped(folder / "terms"), np.uint32)
        self._counts = np.frombuffer(_mapped(folder / "counts"), np.uint8).reshape(-1, len(Field))
        self._term_offsets: list[int] = contents["term_offsets"]
        self._purposes = [Purpose(*row) for row in contents["purposes"]]
        self.keywords = _read_keywords(folder / "keywords")
        size = len(self.entries)
        vectors = np.zeros((size, 0), np.float32)
        if self.model:
            vectors = np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
        self.vectors: Vectors = vectors[:size]
        self.example_vectors: Vectors = vectors[size:]
        if (
            not self.keywords.searcher.num_docs == len(self.vectors) == size
            or len(self._texts) != self._text_offsets[-1]
        ):
            raise ValueError("its parts disagree")
        self.rarity = cached_method(self, Index._rarity, 50_000)
        self.contender = cached_method(self, Index._contender, 4096)
        self.names_within = cached_method(self, Index._names_within, 32)

    def is_intact(self) -> bool:
        """Reads every byte, which opening does not."""
        return all(checksum(path) == recorded for path, recorded in self._checksums.items())

    @cached_property
    def sketches(self) -> Vectors:
        """The vectors along the corpus's main axes, which are a quarter as much to read for each request."""
        return self.vectors @ packaged_corpus().axes

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {entry.name: number for number, entry in enumerate(self.entries)}

    @cached_property
    def names_by_words(self) -> dict[str, str]:
        return {"-".join(words.WORD.findall(entry.name.lower())): entry.name for entry in self.entries}

    @cached_property
    def serving(self) -> dict[str, list[int]]:
        """The numbers of the entries that serve each everyday job."""
        numbers = defaultdict(list)
        for number, purpose in enumerate(self._purposes):
            numbers[purpose.job].append(number)
        return dict(numbers)

    def _contender(self, number: int) -> IndexedEntry:
        head, _ = self._head_and_opening(number)
        terms = _share(self._term_offsets, number)
        text = IndexedText(head, self._terms[terms], self._counts[terms], self._lengths[number])
        vector = self.vectors[number] if self.model else None
        return IndexedEntry(self.entries[number], text, self._purposes[number], vector)

    def _names_within(self, collections: tuple[str, ...], slugs: tuple[str, ...]) -> frozenset[str] | None:
        """Returns None where nothing is filtered out."""
        if not collections and not slugs:
            return None
        return frozenset(entry.name for entry in within(self.entries, collections, slugs))

    def holds(self, word: str, field: str = "whole") -> bool:
        return any(self.keywords.searcher.doc_freq(field, stem) for stem in words.stems(word))

    def stems_of(self, number: int) -> str:
        """Returns the stems of an entry's whole text, which the next index can take over."""
        return self._stems[_share(self._stem_offsets, number)].decode()

    def opening(self, name: str) -> str:
        """Returns the start of an entry's body."""
        return self._head_and_opening(self.numbers[name])[1]

    def _head_and_opening(self, number: int) -> list[str]:
        return self._texts[_share(self._text_offsets, number)].decode().split("\n", 1)

    def _rarity(self, stem: str) -> float:
        """Returns the inverse document frequency, scaled to 0-1 whatever the register's size."""
        size = len(self.entries) + _ORDINARY_SKILLS
        ordinary_holders = _ORDINARY_SKILLS * 1000 ** -float(packaged_corpus().facts_of([stem])[0, 0])
        holders = self.keywords.searcher.doc_freq("whole", stem) + ordinary_holders
        return math.log((size + 1) / (max(holders, 1) + 0.5)) / math.log((size + 1) / 1.5)


def _share(offsets: list[int], number: int) -> slice:
    return slice(offsets[number], offsets[number + 1])
