"""What a patch took out of a skill, and knowing it again when upstream moves or rewords it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding
from skilldesk.text.words import ENGLISH_WORDS, WORD

# A line says a phrase again if it has this share of its words, and at least the number below or all of them.
_SHARE = 0.6
_FEWEST_SHARED = 4
# In characters. Shorter lines, such as a fence or `else:`, are in every text.
_SHORTEST_LINE = 6
# A word leads to only its shortest phrases, or a changed table of data would take quadratic time.
_MOST_FOR_A_WORD = 10
_MOST_WRAPPED = 3
_HOST = re.compile(r"https?://([\w.-]+)")
_LIST_NUMBER = re.compile(r"\A\W*\d+[.)]")
_COMMAND_OR_ADDRESS = re.compile(r"`[^`\n]+\s[^`\n]+`|https?://[^\s)>`]+")


def lines_in(files: Iterable[File]) -> Iterator[str]:
    for file in files:
        if not file.is_binary:
            yield from map(str.strip, file.text.split("\n"))


def _phrase(text: str) -> str:
    """Returns the words alone, since a line that moves often changes its number or its markup."""
    return " ".join(WORD.findall(_LIST_NUMBER.sub("", text).lower()))


def _telling(phrase: str) -> set[str]:
    return set(phrase.split()) - ENGLISH_WORDS


class _Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self.words = {phrase: _telling(phrase) for phrase in sorted(set(phrases), key=lambda one: (len(one), one))}
        self._holding = defaultdict[str, list[str]](list)
        for phrase, words in self.words.items():
            for word in words:
                if len(self._holding[word]) < _MOST_FOR_A_WORD:
                    self._holding[word].append(phrase)

    def sharing(self, line: str) -> Counter[str]:
        """Counts, for each phrase, how many of its words the line has."""
        words = _telling(line)
        phrases = {phrase for word in words for phrase in self._holding.get(word, ())}
        return Counter({phrase: len(words & self.words[phrase]) for phrase in sorted(phrases)})

    def said_in(self, line: str) -> set[str]:
        return {phrase for phrase, shared in self.sharing(line).items() if shared >= self._needed(phrase)}

    def spanning(self, lines: Sequence[str]) -> set[str]:
        """Returns the phrases that run word for word from the first of these lines into the last."""
        text = " ".join(lines)
        inner = (" ".join(lines[1:]), " ".join(lines[:-1]))
        return {phrase for phrase in self.sharing(text) if phrase in text and not any(phrase in part for part in inner)}

    def successor_of(self, line: str) -> str:
        """Returns the phrase that has most of the line's words, if one has half."""
        for phrase, shared in self.sharing(line).most_common(1):
            if 2 * shared >= len(_telling(line)):
                return phrase
        return ""

    def _needed(self, phrase: str) -> int:
        count = len(self.words[phrase])
        return max(min(count, _FEWEST_SHARED), ceil(_SHARE * count))


def removed_phrases(base: Sequence[File], patched: Sequence[File]) -> list[str]:
    """Returns each line that is gone, its commands, addresses and hosts, and the words that were replaced in it."""
    before = set(lines_in(set(base) - set(patched)))
    after = set(lines_in(set(patched) - set(base)))
    added = _Phrases(map(_phrase, after - before))
    phrases = set()
    for line in before - after:
        phrase = _phrase(line)
        words = _telling(phrase)
        is_heading = line.startswith("#") and len(words) < _FEWEST_SHARED
        is_one_word = phrase.isascii() and " " not in phrase
        if len(phrase) >= _SHORTEST_LINE and not (is_heading or is_one_word):
            phrases.add(phrase)
        phrases.update(map(_phrase, _COMMAND_OR_ADDRESS.findall(line) + _HOST.findall(line)))
        if successor := added.successor_of(phrase):
            phrases.add(" ".join(sorted(words - added.words[successor])))
    return sorted(phrases - {""})


class RemovedText:
    """Whatever the served files say, the team has accepted, even if a patch once took it out."""

    def __init__(self, phrases: Iterable[str], served: Sequence[File]) -> None:
        self._removed = _Phrases(phrases)
        lines = list(map(_phrase, lines_in(served))) if self._removed.words else []
        self._served = set(lines)
        self._accepted = {phrase for _, said in self._said_in(lines) for phrase in said}

    def _said_in(self, lines: Sequence[str]) -> Iterator[tuple[range, set[str]]]:
        """Yields places among the lines, with the phrases that are said there. One may be wrapped over several."""
        for number, line in enumerate(lines):
            yield range(number, number + 1), self._removed.said_in(line)
            for count in range(2, _MOST_WRAPPED + 1):
                wrapped = lines[number : number + count]
                if len(wrapped) == count and all(wrapped):
                    yield range(number, number + count), self._removed.spanning(wrapped)

    def back_in(self, lines: Sequence[bytes]) -> set[int]:
        """Returns the positions of the new lines that say what was taken out."""
        phrases = [_phrase(line.decode("utf-8", "replace")) for line in lines] if self._removed.words else []
        # A line that only resembles its successor is accepted with it. The very same line is not.
        places = {number for number, phrase in enumerate(phrases) if phrase in self._removed.words}
        places.update(number for place, said in self._said_in(phrases) if said - self._accepted for number in place)
        return {number for number in places if phrases[number] not in self._served}


class RemovedLines:
    """Tells which lines of a revision are not served once the team has changed it. A reworded one still is."""

    def __init__(self, upstream: Sequence[File], base: Sequence[File], patched: Sequence[File]) -> None:
        self.files = sorted({file.path for file in base} - {file.path for file in patched})
        self._upstream = {file.path: list(lines_in([file])) for file in upstream}
        before = set(lines_in(base))
        after = set(lines_in(patched))
        self._removed = before - after
        self._added = _Phrases(map(_phrase, after - before))

    def has(self, path: str, number: int) -> bool:
        lines = self._upstream.get(path, [])
        if not 0 < number <= len(lines):
            return path in self.files
        line = lines[number - 1]
        return line in self._removed and not self._added.successor_of(_phrase(line))

    def without(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.has(finding.file, finding.line)]
