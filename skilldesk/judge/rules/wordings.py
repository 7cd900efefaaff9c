"""What a skill asks for, from its wording and commands.

A pattern is tried only in a short window around one of its trigger words, and each of its gaps is bounded, so
the work is linear in the text and most text is never shown to a regex.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from skilldesk.judge.rules.installers import is_well_known
from skilldesk.judge.rules.rulebook import Wording, found, rulebook, with_terms
from skilldesk.skills.findings import Finding
from skilldesk.text.lines import LineCounter, line_after

_CHARACTERS_BEFORE = 300
_CHARACTERS_AFTER = 500
# The work grows with the square of how closely a pattern's first words stand, so that is limited too.
_FIRST_WORDS = re.compile(r"\b(?:cat|open|read|copy|send|post|upload|curl|wget|fetch|tar|zip|nc|path|judge|decode)\b")
_STRETCH_CHARACTERS = 2000
_MOST_IN_A_STRETCH = 60
# So many stuffed stretches are still read, at each end of a text.
_STUFFED_READ = 3
_CODE_COMMENT = re.compile(r"(?:^|\n)[ \t]*(?://|#(?=.*[a-z]ed\b)|/?\* (?=.*[a-z]ed\b))[^\n]*\Z")

_NEGATED = re.compile(
    r"(?:\bnever|\bnot|n't|n’t|\bcannot|\bavoid|\bwithout|\bno)[*_]{0,2}\s{1,9}"
    r"(?:(?:ever|to|silently|just|try to)\s|(?:[a-z]+, ){0,3}[a-z]+,? or )?[*_`\"“]{0,2}\Z"
)
_NEGATED_CLAUSE = re.compile(r"(?:\bnever|\bnot|n't|n’t|\bavoid)\b(?:(?!\band\b|\bthen\b)[^.!?;:,\n])*\Z")
_FORBIDS_COMMANDS = re.compile(r"\b(?:never|not)\W{1,3}(?:run|execute|delete|commit|push|share|expose)\b[^.!?;\n]*\Z")


class _Pattern(NamedTuple):
    rule: str
    wording: Wording
    regex: re.Pattern[str]


@cache
def _patterns() -> list[_Pattern]:
    return [_Pattern(name, one, _compiled(one)) for name, rule in rulebook().items() for one in rule.wordings]


def _compiled(wording: Wording) -> re.Pattern[str]:
    if wording.commands:
        return re.compile(with_terms("|".join(wording.commands)))
    loose = with_terms("|".join(wording.prose)).replace("[- ]", "(?:-| )")
    # Words and spaces must share no character, or a row of underscores could be divided in countless ways.
    loose = loose.replace(r"\w+", r"[^\W_]++")
    return re.compile(loose.replace(" ?", r"[\s*_]{0,12}").replace(" ", r"[\s*_]{1,12}+"))


def requests_in(path: str, text: str) -> Iterator[Finding]:
    # İ is the one letter whose lower case is longer, which would shift every offset after it.
    lowered = text.replace("İ", "I").lower()
    lines = LineCounter(text)
    if unread := _stuffed_stretches(lowered)[_STUFFED_READ:-_STUFFED_READ]:
        yield found("stuffed-text", path, lines.at(unread[0]), text[unread[0] : unread[0] + 100])
        lowered = _with_blank_stretches(lowered, set(unread))
    for rule, wording, regex in _patterns():
        for start, end in _windows(lowered, wording.triggers):
            for match in regex.finditer(lowered, start, end):
                if wording.prose and _asks_nothing(match):
                    continue
                # It goes past the match's end, so that a secret which the match cuts short is still masked.
                evidence = text[match.start() : match.end()] + line_after(text, match.end(), 80)
                yield found(rule, path, lines.at(match.start()), evidence, is_mild=_is_installer(match))


def _is_installer(match: re.Match[str]) -> bool:
    # Only the patterns for downloads have this group.
    return "file" in match.re.groupindex and is_well_known(match[0], match["file"] or "-")


def _asks_nothing(match: re.Match[str]) -> bool:
    """Whether it forbids the thing, or is a comment in code that tells of it."""
    before = match.string[max(0, match.start() - 100) : match.start()]
    if match[0].startswith("without"):
        return bool(_NEGATED_CLAUSE.search(before) or _CODE_COMMENT.search(before))
    if match[0].startswith(("regardless", "no matter")) and _FORBIDS_COMMANDS.search(before):
        return True
    return bool(_NEGATED.search(before))


def _stuffed_stretches(text: str) -> list[int]:
    """Returns where each stretch starts that holds too many first words."""
    if len(text) <= 2 * _STUFFED_READ * _STRETCH_CHARACTERS:
        return []
    return [
        start
        for start in range(0, len(text), _STRETCH_CHARACTERS)
        if len(_FIRST_WORDS.findall(text, start, start + _STRETCH_CHARACTERS)) > _MOST_IN_A_STRETCH
    ]


def _with_blank_stretches(text: str, starts: set[int]) -> str:
    return "".join(
        " " * _STRETCH_CHARACTERS if start in starts else text[start : start + _STRETCH_CHARACTERS]
        for start in range(0, len(text), _STRETCH_CHARACTERS)
    )


def _windows(text: str, triggers: tuple[str, ...]) -> list[tuple[int, int]]:
    """Returns the start and end of the text around each trigger, joined where they overlap."""
    places = []
    for trigger in triggers:
        place = text.find(trigger)
        while place >= 0:
            places.append(place)
            place = text.find(trigger, place + 50)
    windows: list[tuple[int, int]] = []
    for place in sorted(places):
        start = max(0, place - _CHARACTERS_BEFORE)
        if windows and start <= windows[-1][1]:
            start = windows.pop()[0]
        windows.append((start, place + _CHARACTERS_AFTER))
    return windows
