"""Writing an index into a folder."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import tantivy

from skilldesk.router.entry import IndexEntry
from skilldesk.router.index import FORMAT, SCHEMA, IndexedText, checksum, pair_keys, stem_keys
from skilldesk.router.intents import intent_examples
from skilldesk.router.model import Vectors, load_embedder, model_name
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills import words
from skilldesk.skills.entry import RoutedEntry

Embed = Callable[[str], Vectors]

_OPENING_CHARACTERS = 900
_MOST_BODY_CHARACTERS = 60_000
_MARKUP = re.compile(r"[#*`|>_\[\]]+|-{2,}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_WHEN_TO_USE = re.compile(
    r"^#{1,6} .{0,60}(?:when to use|use when|trigger|use this|use cases).{0,80}\n((?:(?!#).*\n){1,40})",
    re.IGNORECASE | re.MULTILINE,
)


def recipe(options: RouterSettings, *, with_model: bool) -> str:
    """Everything besides the entries that an index depends on. When it differs, a rebuild is due."""
    parts = [FORMAT, model_name(options) if with_model else "", intent_examples(options)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _stems(entry: RoutedEntry, body: str) -> tuple[list[str], list[str]]:
    """Of the name, description and examples; and of those with the body."""
    spaced = words.spaced_name(entry.name)
    name = (
        entry.name if spaced.lower() == " ".join(words.WORD.findall(entry.name)).lower() else f"{spaced} {entry.name}"
    )
    head = words.stems(f"{name} {entry.description} {' '.join(entry.examples)}")
    return head, head + words.stems(body[:_MOST_BODY_CHARACTERS])


def _text(head: list[str], whole: list[str]) -> IndexedText:
    keys = stem_keys(whole)
    return IndexedText(f" {' '.join(head)} ", np.sort(np.concatenate([keys, pair_keys(keys[:-1], keys[1:])])))


def text_of(entry: RoutedEntry, body: str) -> IndexedText:
    return _text(*_stems(entry, body))


def vector_of(entry: RoutedEntry, body: str, embed: Embed) -> Vectors:
    """The direction of the mean of several views of the entry, so that one dot product weighs them all."""
    name, body = words.spaced_name(entry.name), body[:_MOST_BODY_CHARACTERS]
    sentences = [text for text in _SENTENCE_END.split(entry.description) if len(text) > 25][:4]
    when = _WHEN_TO_USE.search(body)
    views = [
        embed(f"{name}: {entry.description} {_opening(body)}".strip()),
        embed(f"{name}: {_opening(when[1]) if when else entry.description}"),
        embed(entry.description),
        np.mean([embed(sentence) for sentence in sentences or [entry.description]], axis=0),
    ]
    if entry.examples:
        examples = np.mean([embed(example) for example in entry.examples], axis=0)
        views.append(examples / np.linalg.norm(examples))
    vector: Vectors = np.mean(views, axis=0, dtype=np.float32)
    return vector / np.linalg.norm(vector)


def _opening(markdown: str) -> str:
    return " ".join(_MARKUP.sub(" ", words.prose(markdown)).split())[:_OPENING_CHARACTERS]


def build_index(
    folder: Path, entries: Iterable[tuple[IndexEntry, str]], options: RouterSettings, embed: Embed | None
) -> None:
    """Index entries, each with its body, into an empty folder. Without `embed` it matches keywords alone."""
    (folder / "keywords").mkdir(parents=True)
    writer = tantivy.Index(SCHEMA, str(folder / "keywords")).writer(heap_size=128_000_000, num_threads=1)
    rows, vectors, offsets, term_offsets, head_words, all_words = [], [], [0], [0], 0, 0
    with (folder / "words").open("wb") as file, (folder / "terms").open("wb") as terms:
        for number, (entry, body) in enumerate(entries):
            head, whole = _stems(entry, body)
            text = _text(head, whole)
            document = tantivy.Document(head=text.head, whole=" ".join(whole))
            document.add_unsigned("number", number)
            writer.add_document(document)
            offsets.append(offsets[-1] + file.write(f"{text.head}\n{body[:700]}".encode()))
            terms.write(text.terms.tobytes())
            term_offsets.append(term_offsets[-1] + len(text.terms))
            head_words, all_words = head_words + text.head.count(" "), all_words + text.length
            rows.append(vars(entry))
            if embed:
                vectors.append(vector_of(entry, body, embed))
    writer.commit()
    writer.wait_merging_threads()
    examples = [(intent, text) for intent, texts in intent_examples(options).items() for text in texts]
    if embed:
        np.save(folder / "vectors.npy", np.array(vectors + [embed(text) for _, text in examples], np.float32))
    contents = {
        "format": FORMAT,
        "model": model_name(options) if embed else "",
        "entries": rows,
        "offsets": offsets,
        "term_offsets": term_offsets,
        "head_words": head_words,
        "all_words": all_words,
        "example_intents": [intent for intent, _ in examples],
        "parts": {
            path.relative_to(folder).as_posix(): [path.stat().st_size, checksum(path)]
            for path in folder.rglob("[!.]*")
            if path.is_file()
        },
    }
    (folder / "contents.json").write_text(json.dumps(contents), "utf-8")


class EmbeddingCache:
    """Embeddings by model and text, so that a rebuild embeds only what is new."""

    def __init__(self, file: Path, options: RouterSettings) -> None:
        self._embedder = load_embedder(options)
        self._model = model_name(options)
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

    def _embed(self, text: str) -> Vectors:
        assert self._embedder
        key = hashlib.sha256(f"{self._model}\n{text}".encode(errors="replace")).digest()
        self._used.add(key)
        if key not in self._vectors:
            self._vectors[key] = self._embedder.embed(text).tobytes()
            self._unsaved.append(key)
            self.embedded += 1
            # Often, because the hook may be stopped at its deadline and must do better next time.
            if len(self._unsaved) >= 20:
                self.save()
        return np.frombuffer(self._vectors[key], np.float32)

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
