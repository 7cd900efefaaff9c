"""Understanding what a team says about itself: what it works with, and what it rules out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from skilldesk.stack.mentions import Mention, mentions
from skilldesk.stack.topics import fields_of
from skilldesk.text.language import ENGLISH, NAMES, language_of
from skilldesk.text.sentences import sentences
from skilldesk.text.words import WORD, stems, telling_stems

_CLAUSE_END = re.compile(
    r"[.!?。！？]$|;|\b(?:but|however|though|only|just)\b|(?:,|\band)\s+(?=(?:we|our|they|I|use)\b)", re.I
)
_DENIAL = re.compile(
    r"\b(?:no(?![- ]code\b)|not|never|none|nothing|nobody|neither|without|except|avoid|exclud\w+|skip|ignore|dont|"
    r"stopped|dropped|instead of|rather than|(?:moved|moving|migrated|migrating) (?:off|away from|from))\b|n['’]t\b",
    re.IGNORECASE,
)
# "Azure is not used" denies what came before, where "Azure, not AWS" denies what follows.
_DENIED_AFTERWARDS = re.compile(r"\b(?:is|are)(?: not|n['’]t| never| no longer| out\b| banned| excluded)", re.I)
_MOVED_TO = re.compile(r"(?i)\b((?:mov|migrat)\w+ (?:off|away from|from) .{1,60}?) to ")
_SUBJECT = re.compile(r"(?i)\s*(?:(?:we|I|they)(?:['’]re| are|['’]m| am| also| all| mostly| mainly| do)*\s+)?")
_PHRASE_END = re.compile(r"[,:()]|\b(?:and|or|nor|plus)\b", re.IGNORECASE)
_EMPLOYER = re.compile(
    r"(?i)\b(?:at|of|for|in) an? [\w -]{0,40}?\b(?:company|startup|start-up|firm|business|scale-up)\b"
)
# Whom the work is for, and what it is about, are not the work: "we present findings about churn to product managers".
_ROLE = (
    r"(?:our |the |other )?(?:\w+ )?"
    r"(?:managers|leadership|executives|stakeholders|engineers|designers|developers|board|investors|teams)\b"
)
_AUDIENCE = re.compile(rf"(?i)\b(?:to|for|with) {_ROLE}(?:(?:,| and|, and) {_ROLE}){{0,5}}")
_MATTER = re.compile(r"(?i)(?<=\w\ws) about\b.*")
_TEAMS_LANGUAGE = re.compile(rf"(?i)\b(?:in|speaks?|language is|prefers?|reads?) ({'|'.join(NAMES.values())})\b")
_LANGUAGE_CODES = {name: code for code, name in NAMES.items()}
_SAYS_NOTHING = frozenset(
    stems(
        "team company group people us lot lots mostly mainly usually often every everything day daily small large big "
        "make build write run care plan do work use using handle manage maintain ship own focus also really stack "
        "app apps product products service services project projects thing please anymore longer one two three four "
        "five six seven eight nine ten engineer engineers written built deploy host live like want need b2b saas "
        "week month year quarter look keep lead"
    )
)


@dataclass(frozen=True)
class Statement:
    """A few words of a sentence that say one thing."""

    text: str
    is_denied: bool
    named: list[Mention]
    # Named only by common words, such as "bugs", which mean other things in other fields.
    hinted: list[Mention]

    @property
    def telling(self) -> str:
        """Its words, without those that any team could say."""
        return " ".join(word for word in WORD.findall(self.text) if telling_stems(word) - _SAYS_NOTHING)

    def mentions_for(self, fields: set[str]) -> list[Mention]:
        """Returns what it means when a team in these fields says it. With no fields, every hint counts."""
        technologies = [found for found in self.named if found.topic.is_technology]
        if self.is_denied:
            # "No Google Cloud skills" rules out a cloud, and nothing else.
            return technologies or self.named[:1] or self.hinted[-1:]
        if technologies != self.named:
            return self.named
        likely = [found for found in self.hinted if not fields or fields & fields_of(found.topic.name)]
        # The last noun is the head: "vendor contracts" are contracts.
        return technologies + likely[-1:]


class Understanding(NamedTuple):
    statements: list[Statement]
    # The one that the text asks for, or that it is written in unless that is English; otherwise ''.
    language: str


@lru_cache(500)
def understand(text: str) -> Understanding:
    written_in = language_of(text)
    language = "" if written_in == ENGLISH else written_in
    statements = []
    for clause, is_denied in _clauses(text):
        if not is_denied:
            if asked := _TEAMS_LANGUAGE.search(clause):
                language = _LANGUAGE_CODES[asked[1].title()]
                clause = clause.replace(asked[0], "")
            clause = _without_asides(clause)
        statements += [_statement(phrase, is_denied) for phrase in _phrases(_EMPLOYER.sub("", clause))]
    return Understanding(statements, language)


def _without_asides(clause: str) -> str:
    """Drops whom the work is for and what it is about, except for the technologies named there."""

    def technologies_in(aside: re.Match[str]) -> str:
        return "".join(f", {found.topic.name}" for found in mentions(aside[0]) if found.topic.is_technology)

    return _MATTER.sub(technologies_in, _AUDIENCE.sub(technologies_in, clause))


def _clauses(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each clause with whether it is denied."""
    clauses = [
        clause for sentence in sentences(_MOVED_TO.sub(r"\1; use ", text)) for clause in _CLAUSE_END.split(sentence)
    ]
    for clause in clauses:
        if afterwards := _DENIED_AFTERWARDS.search(clause):
            yield clause[: afterwards.start()], True
        elif denial := _DENIAL.search(clause):
            yield clause[: denial.start()].removesuffix("do").removesuffix("does"), False
            yield clause[denial.end() :], True
        else:
            yield clause, False


def _phrases(clause: str) -> Iterator[str]:
    phrases = [phrase.strip() for phrase in _PHRASE_END.split(clause) if phrase.strip()]
    for phrase, following in pairwise([*phrases, ""]):
        # The first of two verbs, as in "we design and run tests".
        if following and re.fullmatch(r"(?i)we \w+", phrase) and not mentions(phrase):
            continue
        # "Google and LinkedIn ads" are Google ads too.
        shared = re.fullmatch(r"[A-Z]\w+ ([a-z]+s)", following)
        if shared and phrase.split()[-1].istitle() and not mentions(phrase):
            phrase += f" {shared[1]}"
        yield phrase


def _statement(phrase: str, is_denied: bool) -> Statement:
    text = _SUBJECT.sub("", phrase, count=1)
    if is_denied:
        # "No coding skills" does not rule out skills about skills.
        text = re.sub(r"(?i) skills?\b", "", text)
    sure = {mention.topic for mention in mentions(text)}
    named = []
    hinted = []
    for mention in mentions(text, terse=True):
        # As in "we plan launches".
        is_verb = text != phrase and not mention.start and mention.end < len(text)
        if mention.topic in sure or mention.topic.is_technology:
            named.append(mention)
        elif not is_verb:
            hinted.append(mention)
    return Statement(text, is_denied, named, hinted)
