"""Writing an index into a folder."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tantivy

from skilldesk.memo import Memo
from skilldesk.router.corpus_stats import packaged_world
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.entry_texts import EntryTexts
from skilldesk.router.index.reader import FORMAT, SCHEMA, Contender, Field, Index, checksum
from skilldesk.router.query.intents import intent_examples
from skilldesk.router.query.translation import Gloss, language_folder, load_gloss
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import RoutedEntry
from skilldesk.text import words
from skilldesk.text.embedder import Embed, Vectors, load_embedder, model_name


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


def prepare(entry: IndexEntry, body: str, embed: Embed | None, gloss: Gloss | None = None) -> PreparedEntry:
    texts = EntryTexts.of(entry, body, gloss)
    vectors = (texts.vector(embed), texts.parts(embed)) if embed else (None, None)
    whole = " ".join(texts.stems[Field.WHOLE])
    return PreparedEntry(Contender(entry, texts.indexed(), *vectors), whole, body[:700])


def prepared_before(index: Index, entry: IndexEntry) -> PreparedEntry | None:
    """From an earlier index of the same recipe, if the entry's text has not changed since."""
    if (number := index.numbers.get(entry.name)) is None:
        return None
    was = index.entries[number]
    if (was.digest, was.description, was.examples) != (entry.digest, entry.description, entry.examples):
        return None
    return PreparedEntry(index.contender(number)._replace(entry=entry), index.whole(number), index.opening(entry.name))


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
    head_words, stem_offsets = set[str](), [0]
    with ExitStack() as stack:
        file, stems, terms, counts, parts = (
            stack.enter_context((folder / name).open("wb")) for name in ("words", "stems", "terms", "counts", "parts")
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
            stem_offsets.append(stem_offsets[-1] + stems.write(prepared.whole.encode()))
            head_words.update(words.WORD.findall(f"{entry.name} {entry.description}".lower()))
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
        "own_words": sorted(word for word in head_words if word.isascii() and word not in packaged_world().word_ranks),
        "stem_offsets": stem_offsets,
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
        self._memo = Memo(file)

    @property
    def embedded(self) -> int:
        return self._memo.made

    @property
    def embed(self) -> Embed | None:
        return self._embed if self._embedder else None

    @property
    def gloss(self) -> Gloss | None:
        gloss, name = self._gloss, f"{self._language_model} {FORMAT}"
        return gloss and (lambda text: self._memo.get(f"{name}\n{text}", lambda: gloss(text).encode()).decode())

    def _embed(self, text: str) -> Vectors:
        embedder = self._embedder
        assert embedder
        return np.frombuffer(
            self._memo.get(f"{self._model}\n{text}", lambda: embedder.embed(text).tobytes()), np.float32
        )

    def save(self, *, prune: bool = False) -> None:
        self._memo.save(prune=prune)
