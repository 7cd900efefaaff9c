"""An entry taken apart into the texts that requests are compared with, as words and as vectors."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from skilldesk.router.corpus_stats import packaged_corpus, unit_rows
from skilldesk.router.index.reader import Field, IndexedText, pair_keys, stem_keys
from skilldesk.router.query.scope import split_description
from skilldesk.router.query.translation import Gloss, is_english
from skilldesk.router.query.wording import abbreviations, separated
from skilldesk.skills.entry import RoutedEntry
from skilldesk.text import words
from skilldesk.text.embedder import Embed, Vectors
from skilldesk.text.sentences import sentences

_OPENING_CHARACTERS = 900
_MOST_BODY_CHARACTERS = 60_000
_MOST_SENTENCES, _MOST_EXAMPLES = 4, 12
_MARKUP = re.compile(r"[#*`|>_\[\]]+|-{2,}")
_HEADING = re.compile(r"^#{1,4} (.*)", re.MULTILINE)
_WHEN_TO_USE = re.compile(
    r"^#{1,6} .{0,60}(?:when to use|use when|trigger|use this|use cases).{0,80}\n((?:(?!#).*\n){1,40})",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class EntryTexts:
    name: str
    # What it is for and what it rules out; in English, where they could be put into it.
    wanted: str
    ruled_out: str
    examples: list[str]
    opening: str
    when_to_use: str
    body: str
    # Words that are matched as they were written, besides those above.
    as_written: str

    @classmethod
    def of(cls, entry: RoutedEntry, body: str, gloss: Gloss | None = None) -> "EntryTexts":
        def in_english(text: str) -> str:
            return text if not gloss or is_english(text, packaged_corpus()) else gloss(separated(text)) or text

        body, name = body[:_MOST_BODY_CHARACTERS], words.spaced_name(entry.name)
        wanted, ruled_out = split_description(entry.description)
        when = _WHEN_TO_USE.search(body)
        written = [wanted, *entry.examples]
        english = list(map(in_english, written))
        others = [text for text, glossed in zip(written, english, strict=True) if text != glossed]
        opening, when_to_use = _opening(body), _opening(when[1]) if when else ""
        if english[0] != wanted:
            name, opening, when_to_use = in_english(name), in_english(opening[:400]), ""
        if name.lower() != " ".join(words.WORD.findall(entry.name)).lower():
            others.append(entry.name)
        return cls(name, english[0], ruled_out, english[1:], opening, when_to_use, body, " ".join(others))

    @cached_property
    def stems(self) -> dict[Field, list[str]]:
        head = _stems(f"{self.name} {self.wanted} {' '.join(self.examples)} {self.as_written}")
        return {
            Field.NAME: _stems(self.name),
            Field.HEAD: head,
            Field.OUTLINE: _stems(f"{self.opening} {self.when_to_use} {' '.join(_HEADING.findall(self.body))}"),
            Field.WHOLE: head + _stems(self.body),
            Field.RULED_OUT: _stems(self.ruled_out),
        }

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

    @property
    def _sentences(self) -> list[str]:
        return [text for text in sentences(self.wanted) if len(text) > 25][:_MOST_SENTENCES] or [self.wanted]

    def vector(self, embed: Embed) -> Vectors:
        """The direction of the mean of several views of the entry, so that one dot product weighs them all."""
        views = [
            embed(f"{self.name}: {self.wanted} {self.opening}".strip()),
            embed(f"{self.name}: {self.when_to_use or self.wanted}"),
            embed(self.wanted),
            np.mean([embed(sentence) for sentence in self._sentences], axis=0),
        ]
        if self.examples:
            views.append(unit_rows(np.mean([embed(example) for example in self.examples], axis=0)))
        return unit_rows(np.mean(views, axis=0, dtype=np.float32))

    def parts(self, embed: Embed) -> Vectors:
        name = embed(self.name)
        others = map(embed, [*self._sentences, *self.examples[:_MOST_EXAMPLES]])
        return np.array([name, embed(self.ruled_out) if self.ruled_out else 0 * name, *others], np.float32)


def _opening(markdown: str) -> str:
    return " ".join(_MARKUP.sub(" ", words.prose(markdown)).split())[:_OPENING_CHARACTERS]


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
