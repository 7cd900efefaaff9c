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
        self.words = {phrase: _telling(phrase) for phrase in phrases}
        self._holding = defaultdict(list)
        for phrase, words in self.words.items():
            for word in words:
                self._holding[word].append(phrase)

    def sharing(self, line: str) -> Counter[str]:
        """Counts, for each phrase, how many of its words the line has."""
        return Counter(phrase for word in sorted(_telling(line)) for phrase in self._holding.get(word, ()))

    def said_in(self, line: str) -> set[str]:
        return {phrase for phrase, shared in self.sharing(line).items() if shared >= self._needed(phrase)}

    def _needed(self, phrase: str) -> int:
        count = len(self.words[phrase])
        return max(min(count, _FEWEST_SHARED), ceil(_SHARE * count))


def removed_phrases(base: Sequence[File], patched: Sequence[File]) -> list[str]:
    """Returns each line that is gone, its commands and addresses, and the words that were replaced in it."""
    before = set(lines_in(set(base) - set(patched)))
    after = set(lines_in(set(patched) - set(base)))
    added = _Phrases(sorted(map(_phrase, after - before)))
    phrases = set()
    for line in before - after:
        phrase = _phrase(line)
        words = _telling(phrase)
        is_heading = line.startswith("#") and len(words) < _FEWEST_SHARED
        is_one_word = phrase.isascii() and " " not in phrase
        if len(phrase) >= _SHORTEST_LINE and not (is_heading or is_one_word):
            phrases.add(phrase)
        phrases.update(map(_phrase, _COMMAND_OR_ADDRESS.findall(line)))
        for successor, shared in added.sharing(phrase).most_common(1):
            if 2 * shared >= len(words):
                phrases.add(" ".join(sorted(words - added.words[successor])))
    return sorted(phrases - {""})


class RemovedText:
    """Whatever the served files say, the team has accepted, even if a patch once took it out."""

    def __init__(self, phrases: Iterable[str], served: Sequence[File]) -> None:
        self._removed = _Phrases(phrases)
        self._served = set(map(_phrase, lines_in(served))) if self._removed.words else set()
        self._accepted = {phrase for line in self._served for phrase in self._removed.said_in(line)}

    def is_back_in(self, line: bytes) -> bool:
        if not self._removed.words:
            return False
        phrase = _phrase(line.decode("utf-8", "replace"))
        if phrase in self._served:
            return False
        return phrase in self._removed.words or bool(self._removed.said_in(phrase) - self._accepted)


class RemovedLines:
    """Tells which lines of a revision are not served once the team has changed it."""

    def __init__(self, upstream: Sequence[File], base: Sequence[File], patched: Sequence[File]) -> None:
        self._upstream = {file.path: file for file in upstream}
        self._removed = set(lines_in(base)) - set(lines_in(patched))
        self.files = sorted({file.path for file in base} - {file.path for file in patched})

    def has(self, path: str, number: int) -> bool:
        if path in self.files:
            return True
        lines = self._upstream[path].text.split("\n") if path in self._upstream else []
        return 0 < number <= len(lines) and lines[number - 1].strip() in self._removed

    def without(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.has(finding.file, finding.line)]
