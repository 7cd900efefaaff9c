"""What a description rules out, and the technologies and versions that an entry is for."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from skilldesk.router.query.wording import abbreviations, separated
from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import with_implied
from skilldesk.text.sentences import sentences
from skilldesk.text.versions import Release, release_in

_RULED_OUT = re.compile(
    r"\b(?:(?:do not|don['’]t|never|should not|must not) (?:be )?(?:use|trigger|invoke|activate|load|apply)d?\b"
    r"|not (?:intended |meant |suitable |designed |to be used )?for\b|does(?: not|n['’]t) (?:cover|handle|apply)\b"
    r"|(?:skip|avoid)(?: this skill| this| it)? (?:for|when|if)\b|refuse\b|out of scope\b|negative triggers?\b"
    r"|(?:(?<=[.;] )|^)for [^.;]{3,120}?,? (?:see|use|prefer) (?:the )?[`/]?[\w-]+`?(?: skill)?(?: instead)?(?=[.;]|$))"
    r".*?(?:\.(?= [A-Z]|$)|(?= (?-i:USE FOR|INVOKES|WHEN|Use when|Triggers?))|$)",
    re.IGNORECASE,
)
_NUMBER = r"v?(\d{1,4}(?:\.\d{1,2})?)(?:\.[\dx]+)?(?![\d%a-z])"
_VERSIONED = re.compile(
    rf"\b(to[ -])?(?!v\d|to\b)([a-z]{{2,}})[ -]?{_NUMBER}(\+| (?:or|and) (?:later|newer|above|higher))?"
    rf"(?:[ -]?(to|->|→|–|-|/|,|or|and)[ -]?(?:\2[ -]?|net)?{_NUMBER})?"
)
_FILLER = re.compile(
    r"\b(?:from|version|sdk|core|projects?|apps?|solution|code|codebase|service) (?=v?\d|from |to v?\d)"
)
_ONTO = re.compile(r"\b([a-z]{2,}) to (?=v?\d)")
_SAME_THING = {"net": "dotnet", "jdk": "java", "nextjs": "next", "nodejs": "node"}
_NO_END = (9999,)


class Span(NamedTuple):
    low: Release
    high: Release
    # From one version to another, as an upgrade is.
    is_move: bool = False


def split_description(description: str) -> tuple[str, str]:
    """What it is for, and what it says that it is not for."""
    description = " ".join(description.split())
    wanted = " ".join(_RULED_OUT.sub(" ", description).split())
    return (wanted, " ".join(_RULED_OUT.findall(description))) if len(wanted) > 10 else (description, "")


def versions_in(text: str) -> dict[str, Span]:
    """Each word that a version follows, with the span that its mentions cover."""
    text = _FILLER.sub("", separated(text).lower().replace(".js", ""))
    spans: dict[str, Span] = {}
    for onto, word, first, onwards, joint, second in _VERSIONED.findall(_ONTO.sub(r"to \1 ", text)):
        word = _SAME_THING.get(word, abbreviations().get(word, word))
        numbers = [release_in(number.removesuffix(".0")) for number in (first, second) if number]
        low, high, is_move = spans.get(word, Span(min(numbers), max(numbers)))
        is_move = is_move or bool(onto) or joint in ("to", "->", "→")
        spans[word] = Span(min(low, *numbers), _NO_END if onwards else max(high, *numbers), is_move)
    return spans


@lru_cache(4096)
def entry_versions(name: str, description: str) -> dict[str, Span]:
    """Only a version in the name, or one to move from or to in the first sentence, says what an entry is for."""
    opening = "".join(sentences(split_description(description)[0])[:1])
    return versions_in(name) | {word: span for word, span in versions_in(opening).items() if span.is_move}


def version_fit(own: dict[str, Span], asked: dict[str, Span], in_use: dict[str, Span]) -> int:
    """1 where the request's versions, or failing those the project's, are the entry's; -1 where they contradict."""
    fits = [
        _fits(span, asked[word]) if word in asked else _suits_project(span, in_use[word])
        for word, span in own.items()
        if word in asked or word in in_use
    ]
    return 0 if not fits else 1 if all(fits) else -1


def _fits(own: Span, asked: Span) -> bool:
    if own.is_move and own.low != own.high and asked.is_move:
        return own.low < asked.high and (asked.low < own.high or asked.high == own.high)
    return asked.low[: len(own.high)] <= own.high and own.low[: len(asked.high)] <= asked.high


def _suits_project(own: Span, in_use: Span) -> bool:
    return (
        in_use.low < own.high and (own.low <= in_use.low or own.low == own.high) if own.is_move else _fits(own, in_use)
    )


def stack_versions(stack: Iterable[str]) -> dict[str, Span]:
    return versions_in("; ".join(re.sub(r"\s*[@=:^~><]+\s*", " ", technology) for technology in stack))


def technologies_in(text: str) -> set[str]:
    """Returns those that a request names, with what they imply."""
    return with_implied(mention.topic.name for mention in mentions(text, terse=True) if mention.topic.is_technology)


@lru_cache(64)
def stack_technologies(stack: tuple[str, ...]) -> set[str]:
    return technologies_in(", ".join(stack))
