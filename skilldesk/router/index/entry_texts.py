"""An entry taken apart into the texts that requests are compared with, as words and as vectors."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from skilldesk.router.corpus_stats import unit_rows
from skilldesk.router.index.reader import Field, IndexedText, pair_keys, stem_keys
from skilldesk.router.query.scope import split_description
from skilldesk.router.query.translation import Gloss, is_surely_foreign
from skilldesk.router.query.wording import abbreviations, separated
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text import words
from skilldesk.text.embedder import Embed, Vectors

if TYPE_CHECKING:
    from skilldesk.skills.frontmatter import Document

# Embedding is most of an index's cost, so the longer the description, the less of the body's opening is read.
_EMBEDDED_CHARACTERS = 380
_SHORTEST_OPENING = 100
_MOST_BODY_CHARACTERS = 60_000
_MOST_EXAMPLES = 12
# The share of an entry's vector that comes from its body's opening.
_OPENING_SHARE = 0.35
_MARKUP = re.compile(r"[#*`|>_\[\]]+|-{2,}")


@dataclass(frozen=True)
class EntryTexts:
    name: str
    # What it is for and what it rules out; in English, where they could be put into it.
    wanted: str
    ruled_out: str
    examples: list[str]
    opening: str
    body: str
    # Words that are matched as they were written, besides those above.
    as_written: str

    @classmethod
    def of(cls, entry: RoutedEntry, document: "Document", gloss: Gloss | None = None) -> "EntryTexts":
        def in_english(text: str) -> str:
            return text if not gloss or not is_surely_foreign(text) else gloss(separated(text)) or text

        body = document.body[:_MOST_BODY_CHARACTERS]
        name = words.spaced_name(entry.name)
        wanted, ruled_out = split_description(f"{entry.description} {document.when_to_use}")
        written = [wanted, *entry.examples]
        english = list(map(in_english, written))
        others = [text for text, glossed in zip(written, english, strict=True) if text != glossed]
        opening = _opening(body, max(_SHORTEST_OPENING, _EMBEDDED_CHARACTERS - len(wanted)))
        if english[0] != wanted:
            name = in_english(name)
            opening = in_english(opening)
        if name.lower() != " ".join(words.WORD.findall(entry.name)).lower():
            others.append(entry.name)
        return cls(name, english[0], ruled_out, english[1:], opening, body, " ".join(others))

    @cached_property
    def stems(self) -> dict[Field, list[str]]:
        head = _stems(f"{self.name} {self.wanted} {' '.join(self.examples)} {self.as_written}")
        return {Field.HEAD: head, Field.WHOLE: head + _stems(self.body), Field.RULED_OUT: _stems(self.ruled_out)}

    def indexed(self) -> IndexedText:
        keys = [stem_keys(self.stems[field]) for field in Field]
        keys = [np.append(own, pair_keys(own[:-1], own[1:])) for own in keys]
        terms, places = np.unique(np.concatenate([*keys, ~np.zeros(1, np.uint32)]), return_inverse=True)
        fields = np.repeat(list(Field), [len(own) for own in keys])
        counts = np.bincount(places[:-1] * len(Field) + fields, minlength=len(terms) * len(Field))
        return IndexedText(
            f" {' '.join(self.stems[Field.HEAD])} ",
            terms,
            np.minimum(counts, 255).astype(np.uint8).reshape(-1, len(Field)),
            [len(self.stems[field]) for field in Field],
        )

    def vector(self, embed: Embed) -> Vectors:
        """A weighted mean of its texts' vectors, so that one dot product weighs them all. It is not of unit length."""
        vector = embed(f"{self.name}: {self.wanted}")
        if self.examples:
            examples = np.mean([embed(example) for example in self.examples[:_MOST_EXAMPLES]], axis=0)
            vector = unit_rows(vector + examples)
        if not self.opening:
            return vector
        return (1 - _OPENING_SHARE) * vector + _OPENING_SHARE * embed(self.opening)


def _opening(markdown: str, length: int) -> str:
    start = markdown[: 10 * length]
    return " ".join(_MARKUP.sub(" ", words.prose(start)).split())[:length]


@cache
def _stems_in_full() -> dict[str, list[str]]:
    return {short: words.stems(full) for short, full in abbreviations().items()}


def _stems(text: str) -> list[str]:
    """A short form is followed by its full words, since a request's are spelt out."""
    in_full = _stems_in_full()
    stems = []
    for stem in words.stems(separated(text)):
        stems.append(stem)
        if stem in in_full:
            stems += in_full[stem]
    return stems
