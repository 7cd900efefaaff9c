"""Putting a request into the words that skills use: what matters of pasted text, short forms and typos."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from string import ascii_lowercase

from skilldesk.router import DATA
from skilldesk.router.corpus_stats import CorpusStats
from skilldesk.text import words
from skilldesk.text.markdown import split_message

_FAULT = re.compile(
    r"error|exception|fatal|fail|panic|denied|warning|cannot|unable|refused|not found|timed out|invalid|backoff|killed",
    re.IGNORECASE,
)
_CODE = re.compile(r"\b[A-Z]{1,8}-?\d{3,5}\b")
_IDENTIFIER = re.compile(r"\b(?:[A-Z][a-z]+){2,}\b|\b[a-z]+(?:[A-Z][a-z]+)+\b|(?<=^import )\w+|(?<=^from )\w+", re.M)
# Folders, time stamps, addresses and positions in a file.
_NOISE = re.compile(r"[^\s'\"(]*[/\\]|\b\d[\d:.,TZ-]{4,}|\b0x\w+|\(\d+,\d+\)")
_MOST_LINES, _LINE_CHARACTERS, _MOST_IDENTIFIERS = 3, 200, 8
_LONG_PASTE, _KEPT_AT_EACH_END = 1200, 400

_SYMBOLS = {"c#": "csharp", "f#": "fsharp", "c++": "cpp", ".net": "dotnet", "w/o": "without", "w/": "with "}
_SYMBOL = re.compile(r"(?<!\w)(?:[cf]#|c\+\+|\.net(?![a-z])|w/o\b|w/)", re.IGNORECASE)
_SCRIPT_CHANGE = re.compile(
    r"(?<=[A-Za-z0-9])(?=[\u0400-\u1dff\u3040-\ud7ff])|(?<=[\u0400-\u1dff\u3040-\ud7ff])(?=[A-Za-z])"
)
_NUMBERED = re.compile(r"([a-z]{2,})(\d+)")
_SHORTEST_TYPO, _LONGEST_TYPO, _MOST_TYPOS = 4, 20, 8


def what_matters(text: str) -> str:
    """A message's prose, then the faults, codes and identifiers in what it pastes. Other pasted text is dropped."""
    prose, pasted = split_message(text)
    if len(prose) > _LONG_PASTE and prose.count("\n") > 10:
        # What is asked stands before a log or after it.
        pasted.append(f"\n{prose[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]}")
        prose = f"{prose[:_KEPT_AT_EACH_END]} {prose[-_KEPT_AT_EACH_END:]}"
    return words.prose(" ".join([prose, *(_gist(block) for block in pasted[:3])]))


def _gist(block: str) -> str:
    language, _, rest = block.partition("\n")
    faults = (line[:1000] for line in block.splitlines() if _FAULT.search(line) or _CODE.search(line))
    lines = list(dict.fromkeys(_NOISE.sub(" ", line)[:_LINE_CHARACTERS] for line in faults))[:_MOST_LINES]
    names = _CODE.findall(block) + ([] if lines else _IDENTIFIER.findall(block))
    others = [name for name in dict.fromkeys(names) if name not in " ".join(lines)][:_MOST_IDENTIFIERS]
    return " ".join([language if rest and language.isalnum() else "", *lines, *others])


def separated(text: str) -> str:
    """Names that punctuation would split become words, and a Latin word is parted from another script's."""
    text = _SYMBOL.sub(lambda symbol: _SYMBOLS[symbol[0].lower()], text)
    return text if text.isascii() else _SCRIPT_CHANGE.sub(" ", text)


def word_table(file: str) -> dict[str, str]:
    """Reads a packaged file whose lines are "MEANING: WORD WORD", and returns each word's meaning."""
    lines = (line.partition(":") for line in (DATA / file).read_text("utf-8").splitlines())
    return {word: meaning for meaning, _, listed in lines if meaning[:1] != "#" for word in listed.split()}


@cache
def abbreviations() -> dict[str, str]:
    return word_table("abbreviations.txt")


def spelt_out(text: str, world: CorpusStats, own_words: Collection[str], is_held: Callable[[str], bool] | None) -> str:
    """Short forms in full, and words that neither the world nor the register knows taken apart or corrected.

    Without `is_held`, which says whether the register knows a word, nothing is taken for a typo.
    """
    ranks, table, typos = world.word_ranks, abbreviations(), 0

    def in_full(match: re.Match[str]) -> str:
        nonlocal typos
        typed, word = match[0], match[0].lower()
        if word in table:
            return table[word]
        if word in ranks or not word.isascii() or word.isdigit():
            return typed
        numbered = _NUMBERED.fullmatch(word)
        if numbered and len(numbered[2]) > 2 and f"{numbered[1]}#" in table:
            return f"{table[numbered[1] + '#']} {typed}"
        if word in own_words or (is_held and is_held(word)):
            return typed
        if numbered and (numbered[1] in table or numbered[1] in ranks):
            return f"{table.get(numbered[1], numbered[1])} {numbered[2]}"
        if not typed[1:].islower():
            return words.spaced_name(typed)
        typos += 1
        return corrected(word, world, own_words) or typed if is_held and typos <= _MOST_TYPOS else typed

    return words.WORD.sub(in_full, text)


def corrected(word: str, world: CorpusStats, own_words: Collection[str] = ()) -> str:
    """The word of a skill's that is one slip away, or ''. Swapped and dropped letters are the likelier slips."""
    if not _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO:
        return ""
    ranks = world.word_ranks
    for slips in _slips(word):
        if found := [slip for slip in slips if slip in own_words or ranks.get(slip, len(ranks)) < world.skill_words]:
            return min(found, key=lambda slip: ranks.get(slip, world.skill_words))
    return ""


def _slips(word: str) -> Iterator[list[str]]:
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    swapped = [start + end[1] + end[0] + end[2:] for start, end in cuts[:-2]]
    yield swapped + [start + letter + end for start, end in cuts for letter in ascii_lowercase]
    if len(word) > _SHORTEST_TYPO + 1:
        changed = [start + letter + end[1:] for start, end in cuts[:-1] for letter in ascii_lowercase]
        yield changed + [start + end[1:] for start, end in cuts[:-1]]
