"""Ranking documents by BM25 over their stems. The router, the band and the queue's search all use it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import tantivy
from tantivy import Query


class Hits(NamedTuple):
    """The best documents, best first, as columns."""

    scores: list[float]
    # By the name of the number field.
    numbers: dict[str, list[Any]]


class KeywordIndex:
    """A text field holds stems between spaces. A number field tells the caller which document was found."""

    def __init__(self, folder: Path, number_fields: Sequence[str], text_fields: Iterable[str]) -> None:
        """Opens the index in a folder, or starts one. Raises ValueError if it is damaged or has other fields."""
        builder = tantivy.SchemaBuilder()
        for name in number_fields:
            builder.add_unsigned_field(name, fast=True)
        for name in text_fields:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()
        self._number_fields = number_fields
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader("manual")
        self.searcher = self._index.searcher()

    @contextmanager
    def adding(self, memory_bytes: int) -> Iterator[Callable[..., object]]:
        """Gives a function that takes one document's fields by name. Nothing is kept unless the block ends well."""
        writer = self._index.writer(memory_bytes, num_threads=1)
        yield lambda **fields: writer.add_document(tantivy.Document.from_dict(fields, self._schema))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self.searcher = self._index.searcher()

    def search(self, stems: Iterable[str], field_weights: Mapping[str, float], limit: int) -> Hits:
        clauses = [
            (tantivy.Occur.Should, Query.boost_query(Query.term_query(self._schema, field, stem, "freq"), weight))
            for stem in stems
            for field, weight in field_weights.items()
        ]
        # tantivy panics on a limit of 0.
        hits = self.searcher.search(Query.boolean_query(clauses), max(limit, 1), count=False).hits
        addresses = [address for _, address in hits]
        numbers = {name: self.searcher.fast_field_values(name, addresses) for name in self._number_fields}
        return Hits([score for score, _ in hits], numbers)
