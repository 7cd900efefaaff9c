"""Telling the human language of a text or of a path, as a two-letter code."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from skilldesk.text.words import ENGLISH_WORDS, WORD

ENGLISH = "en"
_CODES = (
    "en:English ja:Japanese zh:Chinese ko:Korean es:Spanish fr:French de:German pt:Portuguese it:Italian tr:Turkish "
    "ru:Russian uk:Ukrainian nl:Dutch pl:Polish vi:Vietnamese th:Thai ar:Arabic he:Hebrew hi:Hindi id:Indonesian"
)
NAMES = dict(pair.split(":") for pair in _CODES.split())
NON_LATIN_LETTER = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")
# Thai, Japanese and Chinese put no spaces between words.
UNSPACED_LETTER = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")

_CODE = rf"({'|'.join(NAMES)})(?:[-_][A-Za-z]{{2}}|[-_]Han[st])?"
# As a folder, or at the end of a folder's name, where "ship-it" and "user-id" are English.
_LOCALE = re.compile(rf"(?:^|/){_CODE}(?=/)|[-_.](?!it/|id/|hi/|ar/|pl/){_CODE}(?=/[^/]*$)")
_ONLY_ENGLISH = ENGLISH_WORDS - set("a am an as d do i in m me no on re s so t was ve".split())
_MOST_WORDS = 60
_MOST_CHARACTERS = 720
# In words. English may have this much more of another language than of its own common words.
_ALLOWED_LEAD = 0.6
# Below this, the identifier is guessing from a name or two.
_LEAST_CONFIDENCE = 0.5


@dataclass
class LanguageSigns:
    """How many of a text's first words speak for English, and how many against."""

    english: float = 0
    foreign: float = 0
    # The other words, as they were typed.
    undecided: list[str] = field(default_factory=list)

    @property
    def is_english(self) -> bool:
        return self.foreign <= self.english + _ALLOWED_LEAD


def language_signs(text: str) -> LanguageSigns:
    """Counts common words and telling letters. It loads no model, so it can be asked of every prompt."""
    signs = LanguageSigns()
    for typed in WORD.findall(text[:_MOST_CHARACTERS])[:_MOST_WORDS]:
        word = typed.lower()
        if NON_LATIN_LETTER.search(word):
            signs.foreign += max(1.5, len(UNSPACED_LETTER.findall(word)) / 2)
        elif not word.isascii():
            signs.foreign += 1
        elif word in _ONLY_ENGLISH:
            signs.english += 1
        elif word in function_words():
            # "MIT" and "z" are as likely to be names.
            signs.foreign += 0.3 if typed.isupper() or len(word) == 1 else 1
        else:
            signs.undecided.append(typed)
    return signs


def language_of(text: str) -> str:
    """Returns English unless the text is plainly in another of the languages in NAMES."""
    # The identifier takes most of a second to load, and mistakes a row of tools' names for Dutch or Italian.
    if language_signs(text).is_english:
        return ENGLISH
    code, confidence = _identifier().classify(text)
    return code if code in NAMES and confidence >= _LEAST_CONFIDENCE else ENGLISH


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # These have no name here, and would otherwise be taken for their neighbours.
    identifier.set_languages([*NAMES, *"bg cs da el fa fi hu ro sv".split()])
    return identifier


@cache
def function_words() -> frozenset[str]:
    """Returns the commonest words of other languages in the Latin alphabet, without accents."""
    lines = Path(__file__).with_name("function_words.txt").read_text("utf-8").splitlines()[1:]
    return frozenset(word for line in lines for word in line.split()[1:])


def locale_in(path: str) -> str:
    """Returns the language that a folder is named for, as in docs/ja-JP/skills, or ''."""
    found = _LOCALE.search(path)
    return found[1] or found[2] if found else ""


def without_locale(path: str) -> str:
    """Returns the name of a skill's folder or a subagent's file, as its original would have it."""
    *_, folder, file = f"/{_LOCALE.sub('', path)}".split("/")
    return folder if file.lower() == "skill.md" else file
