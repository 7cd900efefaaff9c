"""Putting a request or a description in another language into English words, by meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from skilldesk.errors import SkilldeskError
from skilldesk.router import DATA
from skilldesk.router.corpus_stats import CorpusStats, packaged_corpus, unit_rows
from skilldesk.router.query.wording import abbreviations, corrected, what_matters
from skilldesk.settings.routing import RouterSettings
from skilldesk.text import words
from skilldesk.text.embedder import Vectors, download, folder_holding
from skilldesk.text.language import NON_LATIN_LETTER, UNSPACED_LETTER, language_signs
from skilldesk.text.language import function_words as function_words
from skilldesk.text.multilingual import FILES, MultilingualEncoder

Gloss = Callable[[str], str]

# What a word counts for, where a common word of either language counts for 1.
_SKILL_WORD_WEIGHT = 0.15
_UNKNOWN_WORD_WEIGHT = 0.6
# Looking for a typo is slow, so it is done for only so many words, and only where it could matter.
_MOST_UNKNOWN_WORDS = 8
# A token's vector holds much of its sentence's meaning; with this share of that taken out, its own remains.
_SENTENCE_SHARE = 0.5
_LEAST_COSINE = 0.35
# So many of the commonest words in skills are taken to be English wherever they stand.
_COMMON_WORDS = 7000
_COMMON_WORD_BONUS = 0.02


def is_english(text: str, world: CorpusStats, is_known: Callable[[str], bool] = lambda _: False) -> bool:
    """Weighs the words that skills use too, since a terse request has no common word of any language."""
    signs = language_signs(text)
    unknown = []
    for typed in signs.undecided:
        word = typed.lower()
        if world.word_ranks.get(word, world.skill_words) < world.skill_words or word in abbreviations():
            signs.english += _SKILL_WORD_WEIGHT
        elif len(word) > 3 and word.isalpha() and typed[1:].islower() and word not in world.word_ranks:
            unknown.append(word)
    if signs.foreign + _UNKNOWN_WORD_WEIGHT * len(unknown) > signs.english:
        foreign = [word for word in unknown[:_MOST_UNKNOWN_WORDS] if not is_known(word) and not corrected(word, world)]
        signs.foreign += _UNKNOWN_WORD_WEIGHT * len(foreign)
    return signs.is_english


def is_surely_foreign(text: str) -> bool:
    """Unknown words do not count here, since they may be jargon."""
    return not is_english(what_matters(text[:4000]), packaged_corpus(), lambda _: True)


@dataclass
class _TokenisedWord:
    typed: str
    # Where its tokens stand in the text.
    places: list[int]


class Glosser:
    """Gives each word the English word that is nearest to it, as the encoder reads it in its sentence."""

    def __init__(self, folder: Path) -> None:
        self._encoder = MultilingualEncoder(folder)
        with np.load(DATA / "glossary.npz") as file:
            self._glossary: list[str] = file["words"].tobytes().decode().split()
            self._vectors: Vectors = unit_rows(file["vectors"].astype(np.float32))
            self._bonus: Vectors = _COMMON_WORD_BONUS * np.log(file["counts"], dtype=np.float32)
        self._common_words = frozenset(packaged_corpus().vocabulary.split()[:_COMMON_WORDS])

    def in_english(self, text: str) -> str:
        tokens = self._encoder.tokens(text)
        found = self._words_of(tokens)
        if not found:
            return text
        states = self._encoder.states([tokens])[0]
        vectors = np.array([states[word.places].mean(axis=0) for word in found]) - _SENTENCE_SHARE * states.mean(0)
        is_latin = not NON_LATIN_LETTER.search(text)
        english = []
        for word, cosines in zip(found, unit_rows(vectors) @ self._vectors.T, strict=True):
            typed = word.typed
            nearest = (cosines + self._bonus).argmax()
            if is_latin and words.plain(typed) in function_words():
                continue
            # English words and names stay as they are.
            if typed.isascii() and (not is_latin or typed.lower() in self._common_words or not typed[1:].islower()):
                english.append(typed)
            elif cosines[nearest] > _LEAST_COSINE:
                english.append(self._glossary[nearest])
        return " ".join(dict.fromkeys(english))

    def _words_of(self, tokens: list[int]) -> list[_TokenisedWord]:
        """Joins tokens into words. In a script without spaces, each token is a word."""
        found: list[_TokenisedWord] = []
        is_in_word = False
        for place, piece in enumerate(map(self._encoder.piece, tokens[1:-1]), 1):
            if piece == "<unk>" or not (words.WORD.search(piece) or NON_LATIN_LETTER.search(piece)):
                is_in_word = False
            elif is_in_word and piece[0] != " " and not UNSPACED_LETTER.search(piece):
                found[-1].typed += piece
                found[-1].places.append(place)
            else:
                found.append(_TokenisedWord(piece.strip(), [place]))
                is_in_word = True
        return found


def language_folder(options: RouterSettings) -> Path | None:
    return folder_holding(options.language_model, FILES) if options.language_model else None


def fetch_language_model(options: RouterSettings, *, again: bool = False) -> None:
    if not options.language_model:
        raise SkilldeskError("router.language_model is empty, so other languages are not read.")
    if language_folder(options) and not again:
        return
    if cause := download(options.language_model, FILES, options.hub_url, again=again):
        raise SkilldeskError(
            f"The model for other languages, {options.language_model}, cannot be fetched ({cause}). Check the "
            "network, or set router.language_model to a folder that holds it."
        )
    _loaded_gloss.cache_clear()


@cache
def _loaded_gloss(folder: Path) -> Gloss:
    try:
        return Glosser(folder).in_english
    except Exception:  # The tokenizer raises bare exceptions for a damaged file.
        return lambda _: ""


def load_gloss(options: RouterSettings) -> Gloss | None:
    """Returns None unless the model is on this disk. It is loaded for the first text, and gives '' if it is damaged."""
    if folder := language_folder(options):
        return lambda text: _loaded_gloss(folder)(text)
    return None
