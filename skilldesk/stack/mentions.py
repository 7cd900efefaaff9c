"""Finding the listed technologies and kinds of work in text."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from skilldesk.stack.topics import COMMON_WORD, ORDINARY_WORD, Topic, TopicKind, topics

_TOKEN = re.compile(r"(?<![A-Za-z0-9])\.(?i:net)(?![A-Za-z])|[A-Za-z]+(?:\+\+|#)?|\d+")
_NUMBER = r"\d{1,2}(?:\.\d{1,3})?(?!\d)"
_VERSIONS = re.compile(
    rf"(?: ORM|(?<=Expo) SDK)?(?P<floor> ?(?:>=|≥))?[ -]?v?"
    rf"(?P<run>{_NUMBER}(?:\.[\dx]+)?\+?(?:(?:/|, | or | and |[ -]to[ -]| ?[-–→] ?)v?{_NUMBER}\+?)*)(?![A-Za-z%])"
)
_ONE_VERSION = re.compile(rf"(?<![\d.])({_NUMBER})(?:\.[\dx]+)?(\+| \(?or (?:later|newer|higher|above))?")
_OTHER_NAMES = ("dotnet", "golang", "k8s", "entityframeworkcore")
_LEADS_TO_A_NAME = re.compile(r"(?:^|[,/]|\b(?:use|uses|using|in|on|with|and|or|no|not|write|run|for))\s*$", re.I)


@dataclass(frozen=True)
class Mention:
    topic: Topic
    start: int
    end: int
    # As written after the name: "8", "3.12" or, for that one and later, "17+".
    versions: tuple[str, ...]
    # Whether it is also an ordinary word, which a capital at the start of a sentence does not settle.
    is_doubtful: bool


def mentions(text: str, *, terse: bool = False) -> list[Mention]:
    """Returns them in order, and the longest where they overlap: "React Native" is not React.

    `terse` is for a name, a request or a team's own words, where "go" may be Go and "email" is a kind of work.
    """
    tokens = list(_TOKEN.finditer(text))
    keys = [_singular(token[0]) for token in tokens]
    found: list[Mention] = []
    for at, key in enumerate(keys):
        start = tokens[at].start()
        if found and start < found[-1].end:
            continue
        for phrase in _phrases().get(key, ()):
            stop = at + len(phrase.keys)
            if keys[at:stop] != phrase.keys:
                continue
            end = tokens[stop - 1].end()
            if _is_meant(phrase.word, text, start, end, terse):
                versions = _versions_at(text, end) if phrase.topic.is_technology else ()
                found.append(Mention(phrase.topic, start, end, versions, phrase.word.startswith(ORDINARY_WORD)))
                break
    return found


def own_versions(text: str) -> dict[str, tuple[str, ...]]:
    """Returns the versions that follow each technology's own name. "SvelteKit 2" and "R2" give none."""
    versions = defaultdict[str, tuple[str, ...]](tuple)
    text = re.sub("[*`]", "", text)
    for mention in mentions(text):
        is_set_apart = mention.end - mention.start > 1 or text[mention.end : mention.end + 1] == " "
        if mention.versions and is_set_apart and is_own_name(mention, text):
            versions[mention.topic.name] = tuple(dict.fromkeys(versions[mention.topic.name] + mention.versions))
    return dict(versions)


def is_own_name(mention: Mention, text: str) -> bool:
    """Says whether a version after it is the technology's. An account has none, whatever its client has."""
    if mention.topic.kind in (TopicKind.SERVICE, TopicKind.PRODUCT):
        return False
    written = _squashed(text[mention.start : mention.end])
    return _squashed(mention.topic.name).startswith(written) or written in _OTHER_NAMES


def _squashed(name: str) -> str:
    return re.sub(r"[ .-]|js$|^apache", "", name.lower())


def _is_meant(word: str, text: str, start: int, end: int, terse: bool) -> bool:
    """Says whether the text means the listed word that it has between `start` and `end`."""
    written = text[start:end]
    if word.startswith(COMMON_WORD):
        return terse
    if word.startswith(ORDINARY_WORD):
        return _is_used_as_name(word[1:], written, text[max(0, start - 12) : start], text[end : end + 4], terse)
    if len(word) > 4 or (word.islower() and not word.endswith("s")):
        return True
    # A short name is too easily another word's singular or plural, as "ECS" is of "EC".
    return _TOKEN.findall(word.lower()) == _TOKEN.findall(written.lower())


def _is_used_as_name(name: str, written: str, before: str, after: str, terse: bool) -> bool:
    # Not as in "R&D" or "go to".
    if written.lower() != name.lower() or re.match(r"[&']|[ -]to\b", after):
        return False
    # Nor as in "C-suite" or "go/no-go".
    if len(written) <= 2 and (after.lower().startswith(("-", "/no-")) or before.endswith(("-", "/", "&"))):
        return False
    return written == name or (terse and len(written) > 1 and bool(_LEADS_TO_A_NAME.search(before)))


def _versions_at(text: str, start: int) -> tuple[str, ...]:
    run = _VERSIONS.match(text, start)
    if not run:
        return ()
    nearby = _ONE_VERSION.finditer(text, run.start("run"), run.end() + len(" (or higher"))
    found = [version.groups() for version in nearby if version.start() < run.end()]
    return tuple(f"{number}+" if or_later or run["floor"] else number for number, or_later in found)


def _singular(token: str) -> str:
    token = token.lower()
    if token.endswith("ies") and len(token) > 5:
        return token[:-3] + "y"
    return token[:-1] if token.endswith("s") and not token.endswith("ss") and len(token) > 2 else token


class _Phrase(NamedTuple):
    keys: list[str]
    topic: Topic
    # As it is listed, with its mark.
    word: str


@cache
def _phrases() -> dict[str, list[_Phrase]]:
    """Returns the listed phrases by their first key, longest first. Of two that read alike, the later one counts."""
    by_keys = {}
    for topic in topics().values():
        for word in topic.words:
            keys = list(map(_singular, _TOKEN.findall(word)))
            by_keys[tuple(keys)] = _Phrase(keys, topic, word)
    phrases = defaultdict(list)
    for phrase in sorted(by_keys.values(), key=lambda phrase: -len(phrase.keys)):
        phrases[phrase.keys[0]].append(phrase)
    return phrases
