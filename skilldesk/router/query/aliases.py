"""Putting a request into the register's words: the team's aliases, and Spanish."""

from collections.abc import Mapping
from functools import cache

from skilldesk.router import DATA
from skilldesk.text.words import ENGLISH_WORDS, WORD, plain

_SPANISH = """al como con cual cuales de del el ella en es esa ese eso esta estas este esto estos favor hay la las
le lo los mi mis necesito nuestra nuestro para pero por puedes que quiero se sobre su sus te tu un una unas unos
y"""
_SPANISH_WORDS = frozenset(_SPANISH.split())


def translated(text: str, own_aliases: Mapping[str, str], *, spanish: bool = True) -> str:
    """The team's aliases always apply; the Spanish table only to Spanish, as `red` or `pan` are English too."""
    words = [plain(word) for word in WORD.findall(text)] if spanish else []
    table = {plain(word): meaning for word, meaning in own_aliases.items()}
    known = sum(word in _SPANISH_WORDS or word in _spanish_table() for word in words)
    if known > 2 * sum(word in ENGLISH_WORDS and word not in ("a", "me", "no") for word in words) + 1:
        table = dict.fromkeys(_SPANISH_WORDS, "") | _spanish_table() | table
    if not table:
        return text
    return " ".join(WORD.sub(lambda word: table.get(plain(word[0]), word[0]), text).split())


@cache
def _spanish_table() -> dict[str, str]:
    lines = (line.partition(":") for line in (DATA / "spanish.txt").read_text("utf-8").splitlines())
    return {word: english for english, _, words in lines if english[:1] != "#" for word in words.split()}
