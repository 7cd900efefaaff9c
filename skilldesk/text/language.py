"""The human language of a skill or a sentence, as a two-letter code."""

import re
from collections import Counter

ENGLISH = "en"
_CODES = (
    "en:English ja:Japanese zh:Chinese ko:Korean es:Spanish fr:French de:German pt:Portuguese it:Italian tr:Turkish "
    "ru:Russian uk:Ukrainian nl:Dutch pl:Polish vi:Vietnamese th:Thai ar:Arabic he:Hebrew hi:Hindi id:Indonesian"
)
NAMES = {pair[:2]: pair[3:] for pair in _CODES.split()}
_CODE = rf"({'|'.join(NAMES)})(?:[-_][A-Za-z]{{2}}|[-_]Han[st])?"
# As a folder, or at the end of a folder's name, where "ship-it" and "user-id" are English.
_LOCALE = re.compile(rf"(?:^|/){_CODE}(?=/)|[-_.](?!it/|id/|hi/|ar/|pl/){_CODE}(?=/[^/]*$)")
# Japanese first: it uses Chinese characters too.
_SCRIPTS = {
    "ja": "\u3040-\u30ff",
    "ko": "\uac00-\ud7af",
    "zh": "\u3400-\u9fff",
    "ru": "\u0400-\u04ff",
    "th": "\u0e00-\u0e7f",
    "ar": "\u0600-\u06ff",
    "he": "\u0590-\u05ff",
    "hi": "\u0900-\u097f",
}
_COMMON_WORDS = {
    ENGLISH: "the and for with when to of or this we our use",
    "fr": "et les des avec pour une le la de du ou quand nous à est",
    "es": "y los las con para una el la de del cuando que usamos",
    "pt": "e os com para uma de do da quando que não usamos",
    "de": "und der die das mit für wenn oder wir ein eine von",
    "it": "e il gli con per una di della quando che",
    "nl": "en het een met voor van wanneer wij",
    "tr": "ve için ile bir veya bu",
}
_WORDS = {code: frozenset(words.split()) for code, words in _COMMON_WORDS.items()}


def language_of(text: str) -> str:
    """English unless it is plainly another."""
    if not text.isascii():
        for code, letters in _SCRIPTS.items():
            # An English description may quote a few trigger words in another script.
            if len(re.findall(f"[{letters}]", text)) > len(text) / 12:
                return code
    words = Counter(text.lower().split())
    counts = {code: sum(words[word] for word in common & words.keys()) for code, common in _WORDS.items()}
    likeliest = max(counts, key=counts.__getitem__)
    return likeliest if counts[likeliest] >= 2 else ENGLISH


def locale_in(path: str) -> str:
    """The language that a folder is named for, as in docs/ja-JP/skills; empty if none is."""
    found = _LOCALE.search(path)
    return found[1] or found[2] if found else ""


def without_locale(path: str) -> str:
    """The name of a skill's folder or a subagent's file, as its original would have it."""
    parts = _LOCALE.sub("", path).split("/")
    return "".join(parts[-2:-1] if parts[-1].lower() == "skill.md" else parts[-1:])
