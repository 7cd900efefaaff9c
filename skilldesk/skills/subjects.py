"""What a candidate is about, read once from its name, description and path, and stored with it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from skilldesk.skills.facts import FactKind, SkillFact, of_kinds
from skilldesk.stack.mentions import Mention, is_own_name, mentions
from skilldesk.stack.topics import SOFTWARE, TopicKind, topics
from skilldesk.text.language import ENGLISH, language_of, locale_in
from skilldesk.text.sentences import sentences
from skilldesk.text.words import ENGLISH_WORDS, WORD

NOT_ITS_JOB = re.compile(r"(?i:\b(?:do not|don't|never) (?:use|trigger)|\bnot for\b)|\bFor [^.]{3,80}, (?:see|use) ")
# In "React advice from Vercel Engineering", Vercel is only the author.
CREDIT = re.compile(r" (?:from|by) [A-Z]\w+(?= Engineering| team|\.)")
_PLAIN_FOLDERS = re.compile(r"(?i)skills?|agents?|plugins?|docs|claude|codex|code|data|examples?")
_STACKS = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK, TopicKind.DATASTORE)
_PUBLISHERS = (TopicKind.PLATFORM, TopicKind.PRODUCT, TopicKind.DATASTORE)
_SAME_PRODUCT = re.compile(r"(?:Apache|HashiCorp|Microsoft)? ?(?:ORM|SDK)?")
_LATIN_WORD = re.compile(r"(?<![\w/-])[A-Za-z]+")
_CAPITAL_BESIDE = re.compile(r"[ -][A-Z][a-z]")
# In characters of a description.
_LONGEST_READ = 1000
_LONGEST_OPENING = 200
_SHORTEST_OPENING = 30
# In words.
_LONGEST_SERVICE = 3
_MOST_RIVALS = 2


class Prominence(IntEnum):
    """Where a candidate names a subject."""

    PASSING = 1
    OPENING = 2
    NAME = 3


@dataclass(frozen=True)
class Subject:
    # From the packaged list; or, in lower case, a product that the list lacks.
    name: str
    prominence: Prominence
    # From its facts.
    versions: tuple[str, ...] = ()

    @property
    def kind(self) -> TopicKind:
        return topics()[self.name].kind if self.name in topics() else TopicKind.PRODUCT

    @property
    def is_technology(self) -> bool:
        return self.name not in topics() or topics()[self.name].is_technology


@dataclass(frozen=True)
class Subjects:
    language: str
    all: tuple[Subject, ...]
    # Of its repository, in lower case.
    owner: str = ""
    # From its facts: the paid services that it presupposes, and whether it is needed only once.
    services: tuple[str, ...] = ()
    is_set_up: bool = False

    def leading(self, *, technologies: bool) -> list[Subject]:
        """Returns the most prominent technologies, or kinds of work."""
        found = [subject for subject in self.all if subject.is_technology == technologies]
        most = max((subject.prominence for subject in found), default=0)
        return [subject for subject in found if subject.prominence == most]

    def main(self, *, technologies: bool) -> list[str]:
        """Returns the names of the leading ones, unless those are only mentioned in passing."""
        return [s.name for s in self.leading(technologies=technologies) if s.prominence > Prominence.PASSING]

    @property
    def products(self) -> list[Subject]:
        """The technologies that it is for."""
        return [s for s in self.all if s.is_technology and s.prominence > Prominence.PASSING]

    def with_facts(self, facts: Sequence[SkillFact], *, are_complete: bool) -> "Subjects":
        """Returns them as a verdict's facts have it. A technology that complete facts leave out is only mentioned."""
        needed = of_kinds(facts, FactKind.PRODUCT, FactKind.PAID_SERVICE)
        words = {word for fact in needed for word in WORD.findall(fact.text.lower())}
        versions: dict[str, tuple[str, ...]] = {}
        for fact in needed:
            for mention in mentions(fact.text, terse=True):
                if mention.topic.is_technology and not versions.get(mention.topic.name):
                    # "Java Servlet 3" gives no version of Java.
                    rest = fact.text[: mention.start] + fact.text[mention.end :]
                    is_same = _SAME_PRODUCT.fullmatch(rest) and is_own_name(mention, fact.text)
                    versions[mention.topic.name] = fact.versions if is_same else ()
        subjects = {name: Subject(name, Prominence.OPENING, own) for name, own in versions.items()}
        for subject in self.all:
            if subject.name in versions:
                prominence = max(subject.prominence, Prominence.OPENING)
            elif are_complete and subject.is_technology and subject.name not in words:
                prominence = Prominence.PASSING
            else:
                prominence = subject.prominence
            subjects[subject.name] = Subject(subject.name, prominence, versions.get(subject.name, ()))
        services = dict.fromkeys(_service(fact.text) for fact in of_kinds(facts, FactKind.PAID_SERVICE))
        return replace(self, all=tuple(subjects.values()), services=tuple(filter(None, services)))

    @property
    def made(self) -> list[str]:
        """The technologies that it is about and that its owner makes."""
        named = self.main(technologies=True)
        return [name for name in named if self.owner in (topics()[name].makers if name in topics() else (name,))]

    @property
    def technologies(self) -> list[Subject]:
        """Those that decide whom it suits. A skill for some work that names three rivals in one breath suits any."""
        leading = [subject for subject in self.leading(technologies=True) if subject.prominence > Prominence.PASSING]
        is_named_for_work = any(s.prominence == Prominence.NAME for s in self.leading(technologies=False))
        if not leading or leading[0].prominence == Prominence.NAME:
            return leading
        # Of those that its description opens with, its owner's own is what it is for.
        if made := [subject for subject in leading if subject.name in self.made]:
            return made
        kinds = Counter(subject.kind for subject in leading)
        return [] if max(kinds.values()) > _MOST_RIVALS and is_named_for_work else leading

    @property
    def chief(self) -> Subject | None:
        """The one that it is filed under. A skill on Django in Python is for Django."""
        technologies = sorted(self.technologies, key=lambda subject: subject.kind == TopicKind.LANGUAGE)
        return next(iter(technologies or self.leading(technologies=False)), None)

    def stored(self) -> str:
        """Returns them as a candidate's row holds them: "en|3React@18,19|1Testing@|^acme|$AWS|~"."""
        parts = [f"{subject.prominence:d}{subject.name}@{','.join(subject.versions)}" for subject in self.all]
        if self.owner:
            parts.append(f"^{self.owner}")
        parts += [f"${service}" for service in self.services]
        if self.is_set_up:
            parts.append("~")
        return "|".join([self.language, *parts])

    @staticmethod
    @lru_cache(5000)
    def from_stored(text: str) -> "Subjects":
        language, *parts = text.split("|")
        subjects = []
        for part in (part for part in parts if part[0].isdigit()):
            name, _, versions = part[1:].partition("@")
            subjects.append(Subject(name, Prominence(int(part[0])), tuple(versions.split(",")) if versions else ()))
        owner = "".join(part[1:] for part in parts if part[0] == "^")
        services = tuple(part[1:] for part in parts if part[0] == "$")
        return Subjects(language or ENGLISH, tuple(subjects), owner, services, "~" in parts)


def _service(text: str) -> str:
    """Returns its listed name, or else its words. "Confluent Cloud" is more than the Kafka that it may mention."""
    listed = [found.topic for found in mentions(text, terse=True) if found.topic.is_technology]
    paid = [topic.name for topic in listed if topic.paid_through or topic.kind in _PUBLISHERS]
    return paid[0] if paid else " ".join(WORD.findall(text)[:_LONGEST_SERVICE])


def repository_in(location: str) -> str:
    """Returns OWNER/NAME in lower case, which is also how people lay out their clones."""
    parts = re.split(r"[/\\:]", f"/{location}".partition("#")[0].lower().removesuffix(".git"))
    return "/".join(parts[-2:])


def subjects_of(name: str, description: str, path: str, source: str = "") -> Subjects:
    language = language_of(" ".join(description[:_LONGEST_READ].split()))
    if language == ENGLISH:
        # A folder named for a language may hold a page that nobody has translated yet.
        language = locale_in(path) or ENGLISH
    return replace(subjects_in(name, description, path, source), language=language)


def subjects_in(name: str, description: str, path: str = "", source: str = "") -> Subjects:
    """Takes the text for English, since telling its language can take most of a second."""
    text = " ".join(description[:_LONGEST_READ].split())
    disclaimer = NOT_ITS_JOB.search(text)
    if disclaimer and disclaimer.start():
        text = text[: disclaimer.start()]
    title = re.sub(r"[-_:/]+", " ", name[:100]).title()
    text = CREDIT.sub("", text)
    owner = "".join(re.findall(r"[\w-]", repository_in(source).partition("/")[0]))
    named, described = _sure_mentions(title, text, owner)
    filed = _filed_under(path, source, has_technology=any(m.topic.is_technology for m in named + described))
    opening = _opening_length(text)
    repeats = Counter(mention.topic for mention in described)
    leading = [m for m in described if m.start < opening or repeats[m.topic] > 2]
    leading += [m for m in filed if m.topic.is_technology or m.topic.kind == TopicKind.FIELD]

    found: dict[str, Subject] = {}
    for prominence, prominent in ((Prominence.NAME, named), (Prominence.OPENING, leading)):
        for mention in prominent:
            found.setdefault(mention.topic.name, Subject(mention.topic.name, prominence))
    for mention in described + filed:
        found.setdefault(mention.topic.name, Subject(mention.topic.name, Prominence.PASSING))
    return Subjects(ENGLISH, (*found.values(), *_products(title, named, text, described)), owner)


def _sure_mentions(title: str, text: str, owner: str) -> tuple[list[Mention], list[Mention]]:
    """Returns what the name mentions and what the description does. A doubtful mention needs the other's support."""
    named = mentions(title, terse=True)
    described = mentions(text)
    in_both = {m.topic for m in named} & {m.topic for m in described}
    # Nobody takes their own product for an ordinary word.
    sure = in_both | {m.topic for m in (*named, *described) if owner in m.topic.makers}
    named = [m for m in named if m.topic in sure or not m.is_doubtful]
    if named and _is_signature(named[0], title, text, described):
        named = named[1:]
    # The last word of "table-design" or "audit-support" names no field.
    named = [m for m in named if m.topic in in_both or m.topic.kind != TopicKind.FIELD or len(named) == 1]
    return named, [m for m in described if m.topic in sure or not (m.is_doubtful and _opens_sentence(text, m.start))]


def _is_signature(first: Mention, title: str, text: str, described: list[Mention]) -> bool:
    """In "vercel-react-best-practices", Vercel is only the publisher: the description names React instead."""
    if first.start or first.topic.kind not in _PUBLISHERS or title[: first.end].lower() in text.lower():
        return False
    opening = [m.topic for m in described if m.topic.is_technology and m.start < _opening_length(text)]
    return bool(opening) and first.topic not in opening


def _opening_length(text: str) -> int:
    """A short sentence is only a heading, so the opening runs to the end of the first longer one."""
    length = 0
    for sentence in sentences(text):
        length = text.index(sentence, length) + len(sentence)
        if len(sentence) > _SHORTEST_OPENING or sentence.endswith("。"):
            break
    return min(length, _LONGEST_OPENING)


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


def _products(title: str, named: list[Mention], text: str, described: list[Mention]) -> Iterator[Subject]:
    """Yields the name's words that the description treats as proper nouns, and that the packaged list lacks."""
    for found in WORD.finditer(title):
        word = found[0].lower()
        if len(word) <= 3 or word in ENGLISH_WORDS or _is_within(found.start(), named):
            continue
        if _is_proper_noun(word, text, described):
            # The first word of a name is what it is for; a later one is more often a feature of that.
            yield Subject(word, Prominence.PASSING if found.start() else Prominence.NAME)


def _is_within(at: int, found: list[Mention]) -> bool:
    return any(mention.start <= at < mention.end for mention in found)


def _is_proper_noun(word: str, text: str, described: list[Mention]) -> bool:
    uses = [use for use in _LATIN_WORD.finditer(text) if use[0].lower() == word]
    if any(_is_within(use.start(), described) for use in uses):
        return False
    # It has a capital inside, as "PostHog" has.
    if any(use[0][1:] != word[1:] and not use[0].isupper() for use in uses):
        return True
    if any(use[0].islower() for use in uses):
        return False
    # Its capital is not that of a sentence's start, nor of a Heading In Title Case.
    return any(not _opens_sentence(text, use.start()) and not _CAPITAL_BESIDE.match(text, use.end()) for use in uses)
