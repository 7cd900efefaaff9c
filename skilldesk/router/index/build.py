"""Preparing entries for routing, and writing their index into a folder."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from skilldesk.router.corpus_stats import packaged_corpus, unit_rows
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.entry_texts import EntryTexts
from skilldesk.router.index.reader import FORMAT, Field, Index, IndexedEntry, Purpose, checksum, open_keywords
from skilldesk.router.jobs.serving import job_served
from skilldesk.router.query.intents import intent_examples
from skilldesk.router.query.translation import Gloss, language_folder, load_gloss
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.skills.subjects import subjects_in
from skilldesk.text import words
from skilldesk.text.embedder import Embed, Vectors, load_embedder, model_name
from skilldesk.text.vector_store import VectorStore, key_of

if TYPE_CHECKING:
    from skilldesk.skills.frontmatter import Document

_OPENING_CHARACTERS = 700
_WRITER_BYTES = 128_000_000


def recipe(options: RouterSettings, *, with_model: bool) -> str:
    """Returns a hash of all that an index depends on besides its entries. When it differs, a rebuild is due."""
    parts = [
        FORMAT,
        model_name(options) if with_model else "",
        intent_examples(options),
        bool(language_folder(options)),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class PreparedEntry:
    """All that an index holds of one entry. It depends on no other entry."""

    contender: IndexedEntry
    # The stems of its whole text, between spaces.
    stems: str
    opening: str


def prepare(entry: IndexEntry, document: "Document", embed: Embed | None, gloss: Gloss | None = None) -> PreparedEntry:
    """Without `embed`, the entry is matched by keywords alone."""
    texts = EntryTexts.of(entry, document, gloss)
    subjects = subjects_in(entry.name, texts.wanted)
    job = job_served(entry.name, texts.wanted) or ""
    purpose = Purpose([subject.name for subject in subjects.technologies], job)
    contender = IndexedEntry(entry, texts.indexed(), purpose, texts.vector(embed) if embed else None)
    return PreparedEntry(contender, " ".join(texts.stems[Field.WHOLE]), document.body[:_OPENING_CHARACTERS])


def prepared_before(index: Index, entry: IndexEntry) -> PreparedEntry | None:
    """Takes an entry over from an earlier index of the same recipe, if its text has not changed since."""
    number = index.numbers.get(entry.name)
    if number is None:
        return None
    old = index.entries[number]
    if (old.digest, old.description, old.examples) != (entry.digest, entry.description, entry.examples):
        return None
    contender = index.contender(number)._replace(entry=entry)
    return PreparedEntry(contender, index.stems_of(number), index.opening(entry.name))


def vector_of(entry: RoutedEntry, document: "Document", embed: Embed) -> Vectors:
    return unit_rows(EntryTexts.of(entry, document).vector(embed))


def write_index(folder: Path, entries: Iterable[PreparedEntry], options: RouterSettings, embed: Embed | None) -> None:
    (folder / "keywords").mkdir(parents=True)
    rows = []
    vectors = []
    lengths = []
    purposes = []
    head_words: set[str] = set()
    offsets = {name: [0] for name in ("offsets", "stem_offsets", "term_offsets")}

    def note_size(name: str, size: int) -> None:
        offsets[name].append(offsets[name][-1] + size)

    with ExitStack() as stack:
        add_keywords = stack.enter_context(open_keywords(folder / "keywords").adding(_WRITER_BYTES))
        texts, stems, terms, counts = (
            stack.enter_context((folder / name).open("wb")) for name in ("words", "stems", "terms", "counts")
        )
        for number, prepared in enumerate(entries):
            entry, text, purpose, vector = prepared.contender
            rows.append(vars(entry))
            lengths.append(text.lengths)
            head_words.update(words.WORD.findall(f"{entry.name} {entry.description}".lower()))
            add_keywords(number=number, head=text.head, whole=prepared.stems)
            note_size("offsets", texts.write(f"{text.head}\n{prepared.opening}".encode()))
            note_size("stem_offsets", stems.write(prepared.stems.encode()))
            terms.write(text.terms.tobytes())
            counts.write(text.counts.tobytes())
            note_size("term_offsets", len(text.terms))
            purposes.append(purpose)
            vectors.append(vector)
    examples = [(intent, text) for intent, requests in intent_examples(options).items() for text in requests]
    if embed:
        np.save(folder / "vectors.npy", np.array(vectors + [embed(text) for _, text in examples], np.float32))
    contents = {
        "format": FORMAT,
        "model": model_name(options) if embed else "",
        "is_fitted_model": bool(embed and packaged_corpus().is_embedded_by(embed)),
        "entries": rows,
        **offsets,
        "lengths": lengths,
        "purposes": purposes,
        "own_words": sorted(word for word in head_words if word.isascii() and word not in packaged_corpus().word_ranks),
        "example_intents": [intent for intent, _ in examples],
        "parts": {
            path.relative_to(folder).as_posix(): [path.stat().st_size, checksum(path)]
            for path in folder.rglob("[!.]*")
            if path.is_file()
        },
    }
    (folder / "contents.json").write_text(json.dumps(contents), "utf-8")


class EmbeddingCache:
    """Embeds and glosses through the vector store, so that a rebuild works on new texts only."""

    def __init__(self, file: Path, options: RouterSettings) -> None:
        self._store = VectorStore(file)
        self._used: set[int] = set()
        self.has_made_any = False
        # Each is None without its model.
        self.embed: Embed | None = None
        self.gloss: Gloss | None = None
        if embedder := load_embedder(options):
            vector_bytes = self._cached(model_name(options), lambda text: embedder.embed(text).tobytes())
            self.embed = lambda text: np.frombuffer(vector_bytes(text), np.float32)
        if gloss := load_gloss(options):
            gloss_bytes = self._cached(f"{options.language_model} {FORMAT}", lambda text: gloss(text).encode())
            self.gloss = lambda text: gloss_bytes(text).decode()

    def _cached(self, model: str, make: Callable[[str], bytes]) -> Callable[[str], bytes]:
        def read_or_make(text: str) -> bytes:
            key = key_of(model, text)
            self._used.add(key)
            if found := self._store.read([key]):
                return found[key].data
            data = make(text)
            self.has_made_any = True
            self._store.write(model, text, data)
            return data

        return read_or_make

    def save(self, *, prune: bool = False) -> None:
        """Closes the store. With `prune`, it first drops the entries' vectors that were not asked for."""
        if prune and self._used:
            self._store.delete_unused(self._used)
        self._store.close()
