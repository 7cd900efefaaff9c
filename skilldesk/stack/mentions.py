"""Finding the listed technologies and kinds of work in text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from skilldesk.stack.topics import Topic, topics

_TOKEN = re.compile(r"(?<![A-Za-z0-9])\.(?i:net)(?![A-Za-z])|[A-Za-z]+(?:\+\+|#)?|\d+")
_NUMBER = r"\d{1,2}(?:\.\d{1,2})?(?!\d)"
_VERSIONS = re.compile(
    rf"[ -]?v?({_NUMBER}(?:\.[\dx]+)?\+?(?:(?:/|, | or | and |[ -]to[ -]| ?[-–→] ?)v?{_NUMBER}\+?)*)(?![A-Za-z%])"
)
_ONE_VERSION = re.compile(rf"(?<![\d.])({_NUMBER})(?:\.[\dx]+)?(\+| or (?:later|newer))?")
_LEADS_TO_A_NAME = re.compile(r"(?:^|[,/]|\b(?:use|uses|using|in|on|with|and|or|no|not|write|run|for))\s*$", re.I)
_LONGEST_PHRASE = 4


@dataclass(frozen=True)
class Mention:
    topic: Topic
    start: int
    end: int
    # As written after the name: "8", "3.12" or, for that one and later, "17+".
    versions: tuple[str, ...]
    # Also an ordinary word, which a capital at the start of a sentence does not settle.
    is_doubtful: bool


def mentions(text: str, *, terse: bool = False) -> list[Mention]:
    """In order, and the longest where they overlap: "React Native" is not React.

    `terse` is for a name, a request or a team's own words, where "go" may be Go and "email" is a kind of work.
    """
    return list(_mentions(text, terse))


def version_fits(named: tuple[str, ...], used: str) -> bool:
    """Whether text that names these versions suits a project on `used`. It does when either is unknown."""
    own = version_numbers(used)

    def fits(version: str) -> bool:
        numbers = version_numbers(version)
        shared = min(len(own), len(numbers))
        return own[:shared] >= numbers[:shared] if version.endswith("+") else own[:shared] == numbers[:shared]

    return not named or not own or any(map(fits, named))


def version_numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def _mentions(text: str, terse: bool) -> Iterator[Mention]:
    tokens = list(_TOKEN.finditer(text))
    keys, (phrases, openers), at = [_key(token[0]) for token in tokens], _phrases(), 0
    while at < len(tokens):
        step = 1
        for length in range(min(_LONGEST_PHRASE, len(keys) - at), 0, -1) if keys[at] in openers else ():
            if found := phrases.get(tuple(keys[at : at + length])):
                (topic, word), start, end = found, tokens[at].start(), tokens[at + length - 1].end()
                if _counts(word, text, start, end, terse):
                    versions = _versions(text, end) if topic.is_technology else ()
                    yield Mention(topic, start, end, versions, word.startswith("^"))
                    step = length
                    break
        at += step


def _counts(word: str, text: str, start: int, end: int, terse: bool) -> bool:
    if word.startswith("~"):
        return terse
    if not word.startswith("^"):
        # A short name is too easily another word's singular or plural, as "ECS" is of "EC".
        return len(word) > 4 or word.islower() and not word.endswith("s") or _is_spelt(word, text[start:end])
    written, before, after = text[start:end], text[max(0, start - 12) : start], text[end : end + 4]
    if written.lower() != word[1:].lower() or re.match(r"[&']|[ -]to\b", after):
        return False
    if len(written) <= 2 and (after.startswith("-") or before.endswith(("-", "/", "&")) or after.lower() == "/no-"):
        return False
    return written == word[1:] or (terse and len(written) > 1 and _LEADS_TO_A_NAME.search(before) is not None)


def _is_spelt(word: str, written: str) -> bool:
    return _TOKEN.findall(word.lower()) == _TOKEN.findall(written.lower())


def _versions(text: str, end: int) -> tuple[str, ...]:
    if not (run := _VERSIONS.match(text, end)):
        return ()
    found = _ONE_VERSION.findall(text, run.start(1), run.end() + len(" or later"))
    return tuple(number + "+" * bool(later) for number, later in found)


def _key(token: str) -> str:
    token = token.lower()
    if token.endswith("ies") and len(token) > 5:
        return token[:-3] + "y"
    return token[:-1] if token.endswith("s") and not token.endswith("ss") and len(token) > 2 else token


@cache
def _phrases() -> tuple[dict[tuple[str, ...], tuple[Topic, str]], frozenset[str]]:
    """Each phrase's topic, and the words that open any."""
    phrases = {
        tuple(map(_key, _TOKEN.findall(word))): (topic, word) for topic in topics().values() for word in topic.words
    }
    return phrases, frozenset(phrase[0] for phrase in phrases)
