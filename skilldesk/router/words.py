"""Turning requests and skill text into the words that are matched."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

DATA = Path(__file__).with_name("data")

_ENGLISH = """a about after all also am an and any are as at be because been before being both but by can could
d did do does doing don each for from had has have having he her here him his how i if in into is it its just ll
m me more most my no not of on once only or other our out over please re s she should so some such t than that
the their them then there these they this those through to too under until up us ve very was we were what when
where which while who whom why will with would you your"""
_SPANISH = """al como con cual cuales de del el ella en es esa ese eso esta estas este esto estos favor hay la las
le lo los mi mis necesito nuestra nuestro para pero por puedes que quiero se sobre su sus te tu un una unas unos
y"""
_ENGLISH_WORDS, _SPANISH_WORDS = frozenset(_ENGLISH.split()), frozenset(_SPANISH.split())

_ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(40))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.custom_stopword(sorted(_ENGLISH_WORDS)))
    .filter(Filter.stemmer("english"))
    .build()
)
_FENCED_CODE = re.compile(r"(`{3,}+).*?(?:\1|\Z)|^[ \t]*+(~{3,}+).*?(?:\2|\Z)", re.DOTALL | re.MULTILINE)
_URL = re.compile(r"\b(?:https?://|www\.)\S+", re.IGNORECASE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# These scripts have no spaces between words, so overlapping pairs of characters stand in for them.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
WORD = re.compile(r"[^\W_]+")


def stems(text: str) -> list[str]:
    if not text.isascii():
        text = _UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", text)
    return _ANALYZER.analyze(text)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


def spaced_name(name: str) -> str:
    return " ".join(WORD.findall(_CAMEL_HUMP.sub(" ", name)))


def prose(text: str) -> str:
    return " ".join(_URL.sub(" ", _FENCED_CODE.sub(" ", text)).split())


def plain(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word.lower()) if not unicodedata.combining(c))


def translated(text: str, own_aliases: Mapping[str, str]) -> str:
    """The team's aliases always apply; the Spanish table only to Spanish, as `red` or `pan` are English too."""
    words = [plain(word) for word in WORD.findall(text)]
    table = {plain(word): meaning for word, meaning in own_aliases.items()}
    spanish = sum(word in _SPANISH_WORDS or word in _spanish_table() for word in words)
    if spanish > 2 * sum(word in _ENGLISH_WORDS and word not in ("a", "me", "no") for word in words) + 1:
        table = dict.fromkeys(_SPANISH_WORDS, "") | _spanish_table() | table
    if not table:
        return text
    return " ".join(WORD.sub(lambda word: table.get(plain(word[0]), word[0]), text).split())


@cache
def _spanish_table() -> dict[str, str]:
    lines = (line.partition(":") for line in (DATA / "spanish.txt").read_text("utf-8").splitlines())
    return {word: english for english, _, words in lines if english[:1] != "#" for word in words.split()}
