"""Showing other people's text safely."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Literal

# Pydantic has such a type, but the prompt hook cannot wait for it to load.
Json = Mapping[str, "Json"] | Sequence["Json"] | str | int | float | bool | None
# Joiners and the emoji presentation selectors count only in runs: ordinary emoji and several scripts need them.
INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\u3164"
    "\ufe00-\ufe0d\ufeff\uffa0\U000e0000-\U000e007f\U000e0100-\U000e01ef"
)
_UNSEEN = re.compile(
    f"[\U000e0020-\U000e007e]+|[\u200c\u200d\ufe0e\ufe0f]{{4,}}|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff{INVISIBLE}]"
)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def untag(tags: str) -> str:
    """Returns the ASCII that Unicode tag characters spell."""
    return "".join(chr(ord(tag) - 0xE0000) for tag in tags if 0xE0020 <= ord(tag) <= 0xE007E)


def visible(text: str) -> str:
    """Spells out invisible and control characters, so that none acts on a terminal or a page."""

    def spell(match: re.Match[str]) -> str:
        hidden = untag(match[0])
        return f"⟦hidden: {hidden}⟧" if hidden else "".join(f"⟦U+{ord(unseen):04X}⟧" for unseen in match[0])

    return _UNSEEN.sub(spell, text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 200) -> str:
    line = visible(" ".join(text[: width * 4].split()))
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def storable(text: str) -> str:
    """Replaces the NULs that PostgreSQL refuses and the lone surrogates that UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def normalised(form: Literal["NFKC", "NFKD"], text: str) -> str:
    """It goes a piece at a time, as Python takes quadratic time to order a long run of combining marks."""
    return "".join(unicodedata.normalize(form, text[start : start + 500]) for start in range(0, len(text), 500))


def counted(number: int, noun: str, plural: str = "") -> str:
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def estimated_tokens(text: str) -> int:
    return (len(text.encode(errors="replace")) + 3) // 4


def first_few(names: Sequence[str], most: int) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if names[most:] else listed
