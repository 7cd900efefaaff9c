"""Putting a request into the register's words: the team's aliases, and Spanish."""

from collections.abc import Mapping
from functools import cache

from skilldesk.router.query.wording import word_table
from skilldesk.text.language import language_signs
from skilldesk.text.words import WORD, plain

_SPANISH_FILLERS = """al como con cual cuales de del el ella en es esa ese eso esta estas este esto estos favor hay la
las le lo los mi mis necesito nuestra nuestro para pero por puedes que quiero se sobre su sus te tu un una unas unos
y"""


def translated(text: str, own_aliases: Mapping[str, str], *, spanish: bool = True) -> str:
    """Applies the team's aliases, and the Spanish table if the text is Spanish: "red" and "pan" are English too."""
    table = {plain(word): meaning for word, meaning in own_aliases.items()}
    if spanish and _suits_spanish_table(text):
        table = _spanish_table() | table
    if not table:
        return text
    return " ".join(WORD.sub(lambda word: table.get(plain(word[0]), word[0]), text).split())


def _suits_spanish_table(text: str) -> bool:
    known = [word for word in WORD.findall(text) if plain(word) in _spanish_table()]
    return len(known) > 2 * language_signs(text).english + 1


@cache
def _spanish_table() -> dict[str, str]:
    return dict.fromkeys(_SPANISH_FILLERS.split(), "") | word_table("spanish.txt")
