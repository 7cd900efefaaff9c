"""Writing an index into a folder."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tantivy

from skilldesk.router.entry import IndexEntry
from skilldesk.router.entry_texts import EntryTexts
from skilldesk.router.index import FORMAT, SCHEMA, Contender, Field, checksum
from skilldesk.router.intents import intent_examples
from skilldesk.router.languages import Gloss, language_folder, load_gloss
from skilldesk.router.model import Embed, Vectors, load_embedder, model_name
from skilldesk.router.world import packaged_world
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills import words
from skilldesk.skills.entry import RoutedEntry


def recipe(options: RouterSettings, *, with_model: bool) -> str:
    """Everything besides the entries that an index depends on. When it differs, a rebuild is due."""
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

    contender: Contender
    # The stems of its whole text, between spaces.
    whole: str
    opening: str
    # The words of its name and description that the world's skills do not hold.
    own_words: list[str]


def prepare(entry: IndexEntry, body: str, embed: Embed | None, gloss: Gloss | None = None) -> PreparedEntry:
    texts = EntryTexts.of(entry, body, gloss)
    vectors = (texts.vector(embed), texts.parts(embed)) if embed else (None, None)
    known, written = packaged_world().word_ranks, words.WORD.findall(f"{entry.name} {entry.description}".lower())
    own_words = [word for word in written if word.isascii() and word not in known]
    whole = " ".join(texts.stems[Field.WHOLE])
    return PreparedEntry(Contender(entry, texts.indexed(), *vectors), whole, body[:700], own_words)


def vector_of(entry: RoutedEntry, body: str, embed: Embed) -> Vectors:
    return EntryTexts.of(entry, body).vector(embed)


def build_index(
    folder: Path,
    entries: Iterable[tuple[IndexEntry, str]],
    options: RouterSettings,
    embed: Embed | None,
    gloss: Gloss | None = None,
) -> None:
    """Index entries, each with its body, into an empty folder. Without `embed` it matches keywords alone."""
    write_index(folder, (prepare(entry, body, embed, gloss) for entry, body in entries), options, embed)


def write_index(folder: Path, entries: Iterable[PreparedEntry], options: RouterSettings, embed: Embed | None) -> None:
    (folder / "keywords").mkdir(parents=True)
    writer = tantivy.Index(SCHEMA, str(folder / "keywords")).writer(heap_size=128_000_000, num_threads=1)
    rows, vectors, lengths, offsets, term_offsets, part_offsets = [], [], [], [0], [0], [0]
    own_words: set[str] = set()
    with ExitStack() as stack:
        file, terms, counts, parts = (
            stack.enter_context((folder / name).open("wb")) for name in ("words", "terms", "counts", "parts")
        )
        for number, prepared in enumerate(entries):
            entry, text, vector, own_parts = prepared.contender
            document = tantivy.Document(head=text.head, whole=prepared.whole)
            document.add_unsigned("number", number)
            writer.add_document(document)
            offsets.append(offsets[-1] + file.write(f"{text.head}\n{prepared.opening}".encode()))
            terms.write(text.terms.tobytes())
            counts.write(text.counts.tobytes())
            term_offsets.append(term_offsets[-1] + len(text.terms))
            lengths.append(text.lengths)
            own_words.update(prepared.own_words)
            rows.append(vars(entry))
            if vector is not None and own_parts is not None:
                vectors.append(vector)
                parts.write(own_parts.tobytes())
                part_offsets.append(part_offsets[-1] + own_parts.size)
    writer.commit()
    writer.wait_merging_threads()
    examples = [(intent, text) for intent, texts in intent_examples(options).items() for text in texts]
    if embed:
        np.save(folder / "vectors.npy", np.array(vectors + [embed(text) for _, text in examples], np.float32))
    contents = {
        "format": FORMAT,
        "model": model_name(options) if embed else "",
        "is_fitted_model": bool(embed and packaged_world().is_embedded_by(embed)),
        "entries": rows,
        "offsets": offsets,
        "term_offsets": term_offsets,
        "part_offsets": part_offsets,
        "lengths": lengths,
        "own_words": sorted(own_words),
        "example_intents": [intent for intent, _ in examples],
        "parts": {
            path.relative_to(folder).as_posix(): [path.stat().st_size, checksum(path)]
            for path in folder.rglob("[!.]*")
            if path.is_file()
        },
    }
    (folder / "contents.json").write_text(json.dumps(contents), "utf-8")


class EmbeddingCache:
    """Embeddings and glosses by model and text, so that a rebuild embeds only what is new."""

    def __init__(self, file: Path, options: RouterSettings) -> None:
        self._embedder = load_embedder(options)
        self._model = model_name(options)
        self._gloss, self._language_model = load_gloss(options), options.language_model
        self._file = file
        self._vectors: dict[bytes, bytes] = {}
        self._unsaved: list[bytes] = []
        self._used: set[bytes] = set()
        self.embedded = 0
        try:
            with closing(self._connect()) as database:
                self._vectors = dict(database.execute("SELECT key, vector FROM vectors"))
        except sqlite3.DatabaseError:
            file.unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._file)
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        return database

    @property
    def embed(self) -> Embed | None:
        return self._embed if self._embedder else None

    @property
    def gloss(self) -> Gloss | None:
        gloss, name = self._gloss, f"{self._language_model} {FORMAT}"
        return gloss and (lambda text: self._kept(f"{name}\n{text}", lambda: gloss(text).encode()).decode())

    def _embed(self, text: str) -> Vectors:
        embedder = self._embedder
        assert embedder
        return np.frombuffer(self._kept(f"{self._model}\n{text}", lambda: embedder.embed(text).tobytes()), np.float32)

    def _kept(self, name: str, make: Callable[[], bytes]) -> bytes:
        key = hashlib.sha256(name.encode(errors="replace")).digest()
        self._used.add(key)
        if key not in self._vectors:
            self._vectors[key] = make()
            self._unsaved.append(key)
            self.embedded += 1
            # Often, because the hook may be stopped at its deadline and must do better next time.
            if len(self._unsaved) >= 20:
                self.save()
        return self._vectors[key]

    def save(self, *, prune: bool = False) -> None:
        unused = self._vectors.keys() - self._used if prune and self._used else set()
        # It is only a cache, so a full disk or another process's lock must not fail the work.
        with suppress(sqlite3.Error), closing(self._connect()) as database, database:
            rows = [(key, self._vectors[key]) for key in self._unsaved]
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            # A few are kept, so that undoing a revocation embeds nothing.
            if len(unused) > 1000:
                database.executemany("DELETE FROM vectors WHERE key = ?", [(key,) for key in unused])
        self._unsaved.clear()
