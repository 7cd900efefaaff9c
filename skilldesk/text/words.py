"""Turning requests and skill text into the words that are matched."""

import re
import unicodedata

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from skilldesk.text.markdown import split_message

_ENGLISH = """a about after all also am an and any are as at be because been before being both but by can could
d did do does doing don each for from had has have having he her here him his how i if in into is it its just ll
m me more most my no not of on once only or other our out over please re s she should so some such t than that
the their them then there these they this those through to too under until up us ve very was we were what when
where which while who whom why will with would you your"""
ENGLISH_WORDS = frozenset(_ENGLISH.split())

_ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(40))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.custom_stopword(sorted(ENGLISH_WORDS)))
    .filter(Filter.stemmer("english"))
    .build()
)
_EVERY_WORD = (
    TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase()).filter(Filter.stemmer("english")).build()
)
_URL = re.compile(r"\b(?:https?://|www\.)\S+", re.IGNORECASE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# These scripts have no spaces between words, so overlapping pairs of characters stand in for them.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
WORD = re.compile(r"[^\W_]+")


def stems(text: str) -> list[str]:
    if not text.isascii():
        text = _UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", text)
    return _ANALYZER.analyze(text)


def every_stem(text: str) -> list[str]:
    """Keeps the common words too, which say nothing of a subject and much of what is asked."""
    return _EVERY_WORD.analyze(text)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


def spaced_name(name: str) -> str:
    """Turns `pdfForms` or `pdf-forms` into words with spaces between them."""
    return " ".join(WORD.findall(_CAMEL_HUMP.sub(" ", name)))


def prose(text: str) -> str:
    """Returns the text on one line, without fenced code and addresses."""
    return " ".join(_URL.sub(" ", split_message(text).typed).split())


def plain(word: str) -> str:
    """Returns the word in lower case and without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", word.lower()) if not unicodedata.combining(c))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Returns the share of all their members that the two sets have in common."""
    return len(first & second) / (len(first | second) or 1)


_EMPTY_WORDS = frozenset(
    stems(
        "skill helps helpful help use useful various things stuff tasks general many different work assist assistant "
        "anything everything needed need good great powerful tool user wants related purpose kinds handle"
    )
)


def telling_stems(description: str) -> set[str]:
    """Leaves out the words that any skill's description might hold."""
    return set(stems(description)) - _EMPTY_WORDS
