"""Telling English from other languages, and putting those into English words by meaning."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from skilldesk.errors import SkilldeskError
from skilldesk.router import DATA
from skilldesk.router.corpus_stats import CorpusStats, packaged_world, unit_rows
from skilldesk.router.query.wording import abbreviations, corrected, what_matters
from skilldesk.settings.routing import RouterSettings
from skilldesk.text import words
from skilldesk.text.embedder import Vectors, download, folder_holding
from skilldesk.text.multilingual import FILES, MultilingualEncoder

Gloss = Callable[[str], str]

_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")
_ENGLISH_ONLY = words.ENGLISH_WORDS - set("a am an as d do i in m me no on re s so t was ve".split())
_WORDS_LOOKED_AT = 60
# A token's vector holds much of its sentence's meaning; with this share of that taken out, its own remains.
_SENTENCE_SHARE = 0.5
_LEAST_SIMILARITY = 0.35
# So many of the commonest words in skills are taken to be English wherever they stand.
_COMMON_WORDS = 7000
_COMMON_WORD_BONUS = 0.02


@cache
def function_words() -> frozenset[str]:
    lines = (DATA / "function_words.txt").read_text("utf-8").splitlines()[1:]
    return frozenset(word for line in lines for word in line.split()[1:])


def is_english(text: str, world: CorpusStats, is_known: Callable[[str], bool] = lambda _: False) -> bool:
    """Terse, misspelt and full of names as it may be. A quotation in another language does not change that."""
    english, other = 0.0, 0.0
    unknown = []
    for typed in words.WORD.findall(text[: 12 * _WORDS_LOOKED_AT])[:_WORDS_LOOKED_AT]:
        word = typed.lower()
        if not word.isascii():
            other += max(1.5, len(_UNSPACED.findall(word)) / 2) if _OTHER_SCRIPT.search(word) else 1
        elif word in _ENGLISH_ONLY:
            english += 1
        elif word in function_words():
            other += 0.3 if typed.isupper() or len(word) == 1 else 1
        elif world.word_ranks.get(word, world.skill_words) < world.skill_words or word in abbreviations():
            english += 0.15
        elif len(word) > 3 and word.isalpha() and typed[1:].islower() and word not in world.word_ranks:
            unknown.append(word)
    if other + 0.6 * len(unknown) <= english + 0.6:
        return True
    return other + 0.6 * sum(not (is_known(w) or corrected(w, world)) for w in unknown[:8]) <= english + 0.6


def is_surely_foreign(text: str) -> bool:
    """By its letters and its little words. Unknown words alone may be jargon."""
    return not is_english(what_matters(text[:4000]), packaged_world(), lambda _: True)


class Glosser:
    """Gives each word the English word that is nearest to it, as the encoder reads it in its sentence."""

    def __init__(self, folder: Path) -> None:
        self._encoder = MultilingualEncoder(folder)
        with np.load(DATA / "glossary.npz") as file:
            self._words: list[str] = file["words"].tobytes().decode().split()
            self._vectors: Vectors = unit_rows(file["vectors"].astype(np.float32))
            self._bonus: Vectors = _COMMON_WORD_BONUS * np.log(file["counts"], dtype=np.float32)
        self._known = frozenset(packaged_world().vocabulary.split()[:_COMMON_WORDS])

    def in_english(self, text: str) -> str:
        tokens = self._encoder.tokens(text)
        states = self._encoder.states([tokens])[0]
        groups = self._words_of(tokens)
        if not groups:
            return text
        vectors = np.array([states[places].mean(axis=0) for _, places in groups]) - _SENTENCE_SHARE * states.mean(0)
        nearness = unit_rows(vectors) @ self._vectors.T
        nearest = (nearness + self._bonus).argmax(axis=1)
        is_latin = not _OTHER_SCRIPT.search(text)
        glossed = []
        for (typed, _), row, best in zip(groups, nearness, nearest, strict=True):
            if is_latin and words.plain(typed) in function_words():
                continue
            if typed.isascii() and (not is_latin or typed.lower() in self._known or not typed[1:].islower()):
                glossed.append(typed)
                continue
            if row[best] > _LEAST_SIMILARITY:
                glossed.append(self._words[best])
        return " ".join(dict.fromkeys(glossed))

    def _words_of(self, tokens: list[int]) -> list[tuple[str, list[int]]]:
        """Each word with its tokens' places. In a script without spaces, each token is a word."""
        groups: list[tuple[str, list[int]]] = []
        is_open = False
        for place, piece in enumerate(map(self._encoder.piece, tokens[1:-1]), 1):
            if not any(letter.isalnum() or _OTHER_SCRIPT.match(letter) for letter in piece) or piece == "<unk>":
                is_open = False
            elif is_open and piece[0] != " " and not _UNSPACED.search(piece):
                groups[-1] = groups[-1][0] + piece, [*groups[-1][1], place]
            else:
                groups.append((piece.strip(), [place]))
                is_open = True
        return groups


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
    _glosser.cache_clear()


@cache
def _glosser(folder: Path) -> Glosser | None:
    try:
        return Glosser(folder)
    except Exception:  # The tokenizer raises bare exceptions for a damaged file.
        return None


def load_gloss(options: RouterSettings) -> Gloss | None:
    """None unless the model is on this disk. It is loaded for the first text, and gives '' if it is damaged."""
    folder = language_folder(options)
    return (lambda text: glosser.in_english(text) if (glosser := _glosser(folder)) else "") if folder else None
