"""A request, read: its words in English, what the world knows of them, and its vector."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

import numpy as np

from skilldesk.router.corpus_stats import CorpusStats
from skilldesk.router.index.reader import Index, Keys, pair_keys, stem_keys
from skilldesk.router.query.aliases import translated
from skilldesk.router.query.translation import Gloss, is_english
from skilldesk.router.query.wording import separated, spelt_out, what_matters
from skilldesk.router.ranking.weights import Mode
from skilldesk.text import words
from skilldesk.text.embedder import Embed, Vectors
from skilldesk.text.language import function_words

_MOST_STEMS = 48
_MOST_CHARACTERS = 4000


class Language(Enum):
    ENGLISH = "English"
    # Another, put into English words.
    GLOSSED = "glossed"
    # Another, of which only the words that the register holds as they are can be matched.
    UNREAD = "unread"


@dataclass(frozen=True)
class Query:
    as_typed: str
    # Without what it pastes, but for the faults and names in that.
    gist: str
    # In English, with short forms spelt out and typos mended.
    text: str
    language: Language
    stems: list[str]
    # A row of StemFacts for each stem.
    facts: Vectors
    # The places among the stems of each pair of neighbours.
    pairs: list[tuple[int, int]]
    # Of the stems and then of the pairs, in their order.
    keys: Keys
    vector: Vectors | None
    # The technologies of the project that it is made in, where the caller knows them.
    stack: tuple[str, ...] = ()
    # Whether a request came before it.
    is_in_conversation: bool = False

    @property
    def wording(self) -> str:
        """How it is put. A pasted error reads the same in any language."""
        return f"{self.text} {self.as_typed}" if self.language is Language.GLOSSED else self.as_typed

    @property
    def is_at_work(self) -> bool:
        return bool(self.stack) or self.is_in_conversation

    @property
    def mode(self) -> Mode:
        return "keywords" if self.vector is None else "model"


def read_request(
    text: str, index: Index, world: CorpusStats, aliases: Mapping[str, str], embed: Embed | None, gloss: Gloss | None
) -> Query:
    as_typed = text
    gist = what_matters(text)[:_MOST_CHARACTERS]
    text = separated(gist)
    language = Language.ENGLISH
    as_written = ""
    if is_english(text, world, index.holds):
        text = spelt_out(translated(text, aliases, spanish=False), world, index.own_words, index.holds)
    else:
        english = gloss(text) if gloss else ""
        typed = [word for word in words.WORD.findall(text) if words.plain(word) not in function_words()]
        as_written = " ".join(translated(word, aliases) for word in typed if _is_telling(word, index, aliases))
        if not english and (from_table := translated(text, aliases)) != translated(text, aliases, spanish=False):
            english, as_written = from_table, ""
        language = Language.GLOSSED if english else Language.UNREAD
        text = spelt_out(english or as_written, world, index.own_words, None)
    in_order = words.stems(f"{text} {as_written}" if language is Language.GLOSSED else text)
    stems = list(dict.fromkeys(in_order))
    facts = world.facts_of(stems)
    if len(stems) > _MOST_STEMS:
        rarest = np.argsort(-facts[:, 0], kind="stable")[:_MOST_STEMS]
        stems, facts = [stems[place] for place in rarest], facts[rarest]
    places = {stem: place for place, stem in enumerate(stems)}
    neighbours = dict.fromkeys(pairwise(in_order[: 4 * _MOST_STEMS]))
    pairs = [(places[first], places[second]) for first, second in neighbours if first in places and second in places]
    keys = stem_keys(stems)
    keys = np.append(keys, pair_keys(keys[[first for first, _ in pairs]], keys[[second for _, second in pairs]]))
    vector = embed(text) if embed and text and language is not Language.UNREAD else None
    return Query(as_typed, gist, text, language, stems, facts, pairs, keys, vector)


def _is_telling(word: str, index: Index, aliases: Mapping[str, str]) -> bool:
    """An untranslated word counts where the register holds it. In another script, only at an entry's head."""
    return word.lower() in aliases or (len(word) > 1 and index.holds(word, "whole" if word.isascii() else "head"))
