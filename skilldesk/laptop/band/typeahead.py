"""Suggesting entries on every key, by keywords, with the unfinished word as a prefix."""

from dataclasses import dataclass, field
from enum import StrEnum

from skilldesk.laptop.band.keywords import best_entries, keywords_of
from skilldesk.laptop.band.labels import LABELS
from skilldesk.router.entry import IndexEntry, Outcome, Result
from skilldesk.router.prompts import REQUEST_BYTES, is_command, plus_as_slash, wants_no_note
from skilldesk.router.query.aliases import translated
from skilldesk.router.route import Router
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.skills.entry import Kind
from skilldesk.text import words

_FEWEST_WORDS = 2
_DETAIL_ROWS = 8
_MOST_WORDS = 24
_LAST_CHARACTERS = 400
_OUTCOME_LABELS = {Outcome.RUN: "decided", Outcome.ASK: "options", Outcome.NONE: "nothing"}


class Reason(StrEnum):
    """Why there are no rows. Each has a label of the same name."""

    HAS_ROWS = ""
    EMPTY = "empty"
    COMMAND = "command"
    SHORT = "short"
    UNMATCHED = "unmatched"


@dataclass(frozen=True)
class KeywordMatch:
    name: str
    kind: Kind
    description: str
    # The share of the draft's words that it holds, weighted by their rarity.
    strength: float = 0
    matched: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class KeywordMatches:
    rows: list[KeywordMatch]
    reason: Reason
    # How many entries of each kind could be shown.
    offered: dict[Kind, int]

    @property
    def is_routable(self) -> bool:
        return self.reason in (Reason.HAS_ROWS, Reason.UNMATCHED)

    def footer(self, language: str, result: Result | None = None) -> str:
        labels = LABELS[language]
        if not result:
            return labels[self.reason or "keywords"]
        return labels[_OUTCOME_LABELS[result.outcome]].format(by=labels.get(result.decided_by, result.decided_by))

    def led_by(self, picked: list[IndexEntry]) -> list[KeywordMatch]:
        """Returns the rows with the router's picks first. Those need share no keyword with the draft."""
        rows = {row.name: row for row in self.rows}
        first = [rows.pop(entry.name, KeywordMatch(entry.name, entry.kind, entry.description)) for entry in picked]
        return [*first, *rows.values()][: max(len(self.rows), len(first))]


def suggest(router: Router, draft: str, options: TypeaheadSettings, details: bool = False) -> KeywordMatches:
    draft = draft[:REQUEST_BYTES]
    keywords = keywords_of(router.index)
    showable = keywords.showable(router.policy, options.subagents)
    if not draft.strip():
        return KeywordMatches([], Reason.EMPTY, showable.counts)
    if wants_no_note(draft) or is_command(draft):
        return KeywordMatches([], Reason.COMMAND, showable.counts)
    typed = words.WORD.findall(translated(words.prose(draft)[-_LAST_CHARACTERS:], router.options.aliases).lower())
    # Chinese and Japanese have no spaces to count words by.
    is_short = len(typed) < _FEWEST_WORDS and len(words.stems(" ".join(typed))) < _FEWEST_WORDS
    if is_short and plus_as_slash(draft) == draft:
        return KeywordMatches([], Reason.SHORT, showable.counts)
    matches = {word: keywords.match(word, False) for word in typed[-_MOST_WORDS:]}
    if typed and draft[-1].isalnum() and len(typed[-1]) > 1:
        matches[typed[-1]] = keywords.match(typed[-1], True)
    most_rows = _DETAIL_ROWS if details else options.rows
    total_rarity = sum(match.rarity for match in matches.values()) or 1
    rows = []
    for number in best_entries(matches.values(), showable, 3 * most_rows):
        entry = router.index.entries[number]
        matched = [word for word, match in matches.items() if match.scores.item(number)]
        strength = sum(matches[word].rarity for word in matched) / total_rarity
        rows.append(KeywordMatch(entry.name, entry.kind, entry.description, round(strength, 2), matched))
    rows.sort(key=lambda row: -row.strength)
    return KeywordMatches(rows[:most_rows], Reason.HAS_ROWS if rows else Reason.UNMATCHED, showable.counts)
