"""What a candidate is about, read once from its name, description and path, and stored with it."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from skilldesk.stack.mentions import Mention, mentions
from skilldesk.stack.topics import SOFTWARE, TopicKind, topics
from skilldesk.text.language import ENGLISH, language_of, locale_in
from skilldesk.text.words import ENGLISH_WORDS, WORD

_NOT_ITS_JOB = re.compile(r"(?i:\b(?:do not|don't|never) (?:use|trigger)|\bnot for\b)|\bFor [^.]{3,80}, (?:see|use) ")
_SENTENCE_END = re.compile(r"(?<=[^.]{30}[.!?])\s|。")
_PLAIN_FOLDERS = re.compile(r"(?i)skills?|agents?|plugins?|docs|claude|codex|code|data|examples?")
_STACKS = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK, TopicKind.DATASTORE)
_WHOLE_WORD, _CAPITAL_BESIDE = re.compile(r"(?<![\w/-])[a-z]+"), re.compile(r"[ -][A-Z][a-z]")
_LONGEST_READ = 1000


class Prominence(IntEnum):
    PASSING = 1
    OPENING = 2
    NAME = 3


@dataclass(frozen=True)
class Subject:
    # From the packaged list; or, in lower case, a product that the list lacks.
    name: str
    prominence: Prominence
    versions: tuple[str, ...] = ()

    @property
    def is_technology(self) -> bool:
        return self.name not in topics() or topics()[self.name].is_technology


@dataclass(frozen=True)
class Subjects:
    language: str
    all: tuple[Subject, ...]

    def leading(self, *, technologies: bool) -> list[Subject]:
        """The most prominent technologies, or kinds of work."""
        found = [subject for subject in self.all if subject.is_technology == technologies]
        most = max((subject.prominence for subject in found), default=0)
        return [subject for subject in found if subject.prominence == most]

    def main(self, *, technologies: bool) -> list[str]:
        """The names of the leading ones, unless those are only mentioned in passing."""
        return [s.name for s in self.leading(technologies=technologies) if s.prominence > Prominence.PASSING]

    def made_by(self, owner: str) -> list[str]:
        """The technologies that it is about and that this GitHub owner makes."""
        named = self.main(technologies=True)
        return [name for name in named if owner in (topics()[name].makers if name in topics() else (name,))]

    def stored(self) -> str:
        return "|".join([self.language, *(f"{s.prominence:d}{s.name}@{','.join(s.versions)}" for s in self.all)])

    @staticmethod
    @lru_cache(5000)
    def from_stored(text: str) -> "Subjects":
        language, *parts = text.split("|")
        split = (part.partition("@") for part in parts)
        found = (Subject(a[1:], Prominence(int(a[0])), tuple(b.split(",")) if b else ()) for a, _, b in split)
        return Subjects(language or ENGLISH, tuple(found))


def subjects_of(name: str, description: str, path: str, source: str = "") -> Subjects:
    text = " ".join(description[:_LONGEST_READ].split())
    language = language_of(text)
    if (cut := _NOT_ITS_JOB.search(text)) and cut.start():
        text = text[: cut.start()]
    opening = min(200, end.start() if (end := _SENTENCE_END.search(text)) else len(text))
    title = re.sub(r"[-_:/]+", " ", name[:100]).title()
    named, described = mentions(title, terse=True), mentions(text)
    in_both = {mention.topic for mention in named} & {mention.topic for mention in described}
    named = [mention for mention in named if not mention.is_doubtful or mention.topic in in_both]
    # The last word of "table-design" or "audit-support" names no field.
    named = [m for m in named if m.topic.kind != TopicKind.FIELD or len(named) == 1 or m.topic in in_both]
    described = [m for m in described if m.topic in in_both or not (m.is_doubtful and _opens_sentence(text, m.start))]
    filed = _filed_under(path, source, has_technology=any(m.topic.is_technology for m in (*named, *described)))
    repeats = Counter(mention.topic for mention in described)

    found: dict[str, Subject] = {}
    for mention, prominence in (
        *((mention, Prominence.NAME) for mention in named),
        *((m, Prominence.OPENING) for m in described if m.start < opening or repeats[m.topic] > 2),
        *((m, Prominence.OPENING) for m in filed if m.topic.is_technology or m.topic.kind == TopicKind.FIELD),
        *((mention, Prominence.PASSING) for mention in (*described, *filed)),
    ):
        first = found.get(mention.topic.name, Subject(mention.topic.name, prominence))
        versions = first.versions or (mention.versions if prominence > Prominence.PASSING else ())
        found[first.name] = Subject(first.name, first.prominence, versions)
    products = _products(title, named, text, described)
    # A folder named for a language may hold a page that nobody has translated yet.
    return Subjects(locale_in(path) or language if language == ENGLISH else language, (*found.values(), *products))


def _filed_under(path: str, source: str, *, has_technology: bool) -> list[Mention]:
    """A skill in dotnet/skills, or in a plugin's folder, need not say what all its neighbours are about."""
    *_, owner, repository = f"/{source}".partition("#")[0].split("/")
    folders = _PLAIN_FOLDERS.sub(" ", ", ".join([repository, *path.split("/")[-4:-2]]))
    found = mentions(re.sub("[-_]", " ", folders), terse=True)
    # The makers of platforms and products publish skills on much else.
    found += [m for m in mentions(owner.title()) if m.end - m.start == len(owner) and m.topic.kind in _STACKS]
    return [
        mention
        for mention in found
        if mention.topic.name not in ("GitHub", SOFTWARE)
        and mention.topic.kind != TopicKind.PRODUCT
        and not (has_technology and mention.topic.is_technology)
    ]


def _opens_sentence(text: str, at: int) -> bool:
    return not at or text[max(0, at - 2) : at] in (". ", ": ")


def _products(title: str, named: list[Mention], text: str, described: list[Mention]) -> list[Subject]:
    """The name's words that the description treats as proper nouns, and that the packaged list lacks.

    The first word of a name is what it is for; a later one is more often a feature of that.
    """
    return [
        Subject(word, Prominence.PASSING if found.start() else Prominence.NAME)
        for found in WORD.finditer(title)
        if (word := found[0].lower()).isascii() and word.isalpha() and len(word) > 3 and word not in ENGLISH_WORDS
        if not _is_within(found.start(), named) and _is_proper(word, text, described)
    ]


def _is_within(at: int, found: list[Mention]) -> bool:
    return any(mention.start <= at < mention.end for mention in found)


def _is_proper(word: str, text: str, described: list[Mention]) -> bool:
    lowered = text.lower() if text.isascii() else "".join(c.lower() if c.isascii() else c for c in text)
    uses = [(at, text[at : at + len(word)]) for at in _places(word, lowered)]
    if any(_is_within(at, described) for at, _ in uses):
        return False
    if any(use[1:] != word[1:] and not use.isupper() for _, use in uses):
        return True
    # Not one word of a Heading In Title Case.
    alone = (at for at, _ in uses if not _CAPITAL_BESIDE.match(text, at + len(word)))
    return not any(use.islower() for _, use in uses) and any(not _opens_sentence(text, at) for at in alone)


def _places(word: str, text: str) -> list[int]:
    return [found.start() for found in _WHOLE_WORD.finditer(text) if found[0] == word] if word in text else []
