"""What a prompt asks for, clause by clause: without what it refuses, and the entries that it only speaks of."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

# What a program around the agent adds to a prompt.
_WRAPPER = re.compile(r"(?s)<(system[_-]instruction|system-reminder|ide_\w+)>.*?(?:</\1>|\Z)")
_BETWEEN_CLAUSES = re.compile(r"(?i)([.,;:!?](?=\s)|[\n()，。]| [-–—] | (?:but|and|then) )")
_ASIDE = re.compile(r"(?i)(?<=do not), [^,.\n]{1,40},")
# What may stand before an order.
_LEAD = (
    r"(?i)\A[\s*•,-]*(?:(?:ok(?:ay)?|yes|no(?= do)|now|so|also|just|please|pls|and|but|then|let['’]?s|go ahead"
    r"|(?:can|could|would|will) (?:you|we)|i(?: want|['’]d like)(?: you)? to),? ){0,4}"
)
# "Don't see it" and "never starts" report something, and "don't forget" asks for it.
_NO_ORDER = r"(?!forget|know|understand|see|get|think|have|remember|work|pass|show|appear|match|\w+(?:[^s]s|ed)\b)"
_REFUSAL = re.compile(
    rf"{_LEAD}(?:(?:do not|don['’]?t|never|not to) {_NO_ORDER}|no need|(?<=s )not |skip |hold off"
    r"|(?:stop|avoid) \w+ing\b"
    r"|you (?:should|must|need|do)(?:n['’]?t| not| never)|(?:i|we) (?:do not|don['’]?t) (?:want|need)|i told you not"
    r"|(?:i|we)(?:['’]ve| have)? already|i(?:['’]ll| will) .{0,80}myself"
    r"|(?:bitte )?nicht |ne \S+ pas |no \w+[ae]s |不要|别|.{0,40}(?:ないで|지 마))"
)
_WITHOUT = re.compile(r"(?i)\b(?:without|instead of|rather than) (?:\w+ing\b.*|.{0,70}\bskill\b)")
_ORDER_TO_USE = re.compile(rf"{_LEAD}(?:us[ea]|run|load|invoke|apply|follow|try) (?:the |your |our |el )?(?:skill )?")
_ONLY_AN_ARTICLE = re.compile(r"(?i)\s*(?:the )?")
# A question or a statement, as against an order.
_NO_REQUEST = re.compile(
    rf"{_LEAD}(?:wh(?:at|ich|y|o|en|ere)|how|is|are|was|does|did|do (?:we|you|i)|should|explain|tell me"
    r"|i|we|you|it|the|there|this|that)\b"
)
_AS_A_THING = re.compile(r"(?i)\b(?:in|of|about|from|to|use|run|rename|edit|delete|remove) (?:the )?\W?\Z")
_AS_A_MEANS = re.compile(r"(?i)\b(?:with|using|via) (?:the )?\W?\Z")
_WORD = re.compile(r"(?<![\w./@-])[\w-]{1,64}(?![\w/-]|\.\w)")
_CALLED_A_SKILL = re.compile(r"(?i)[`\"']? (?:skill|subagent)s?\b")
_NOTHING_MORE = re.compile(r"(?i)\W*(?:skills?\W*)?(?:please\W*)?")
_MOST_WORDS_IN_A_NAME = 5
# Further from both ends of a prompt, an order may be part of something pasted.
_OWN_CHARACTERS = 400
_LEANS = re.compile(
    rf"{_LEAD}(?:(?:do )?(?:the )?same (?:again|for|in|on|thing|with)\b|(?:re)?do (?:it|that)\b|again\b"
    r"|(?:do |make |add )?(?:another one|one more|one for|the other one)\b)"
)
_MOST_LEANING_WORDS = 12


class Asked(NamedTuple):
    text: str
    # The names of the entries that it says to use, and of those that it refuses or only speaks of.
    invoked: list[str]
    unwanted: set[str]


class _Named(NamedTuple):
    name: str
    before: str
    written: str
    after: str

    @property
    def is_called_a_skill(self) -> bool:
        return bool(_CALLED_A_SKILL.match(self.after))

    @property
    def is_plainly_a_name(self) -> bool:
        """One such as "commit" or "code review" is otherwise only words."""
        return "-" in self.written or self.is_called_a_skill


def without_wrappers(prompt: str) -> str:
    return _WRAPPER.sub("", prompt).strip()


def asked_in(prompt: str, names: Mapping[str, str]) -> Asked:
    """`names` gives each entry's name by its words, in lower case and with hyphens between them."""
    parts = _BETWEEN_CLAUSES.split(_ASIDE.sub("", prompt))
    invoked: list[str] = []
    unwanted: set[str] = set()
    start = 0
    follows_an_order = False
    for place, clause in enumerate(parts):
        is_own = start < _OWN_CHARACTERS or start > len(prompt) - _OWN_CHARACTERS
        start += len(clause)
        if place % 2:
            continue
        kept = "" if _REFUSAL.match(clause) else _WITHOUT.sub("", clause)
        unwanted.update(named.name for named in _names_in(clause.removeprefix(kept), names) if named.is_plainly_a_name)
        ordered = []
        for named in _names_in(kept, names):
            if is_own and _is_ordered(named, follows_an_order):
                ordered.append(named.name)
            elif _is_only_spoken_of(named):
                unwanted.add(named.name)
                kept = kept.replace(named.written, "")
        parts[place] = kept
        invoked += ordered
        follows_an_order = bool(ordered)
    return Asked("".join(parts).strip(), list(dict.fromkeys(invoked)), unwanted.difference(invoked))


def _names_in(clause: str, names: Mapping[str, str]) -> Iterator[_Named]:
    """Where names overlap, the longest counts."""
    found = list(_WORD.finditer(clause))
    words = [word[0].lower() for word in found]
    first = 0
    while first < len(words):
        stops = range(min(len(words), first + _MOST_WORDS_IN_A_NAME), first, -1)
        stop = next((stop for stop in stops if "-".join(words[first:stop]) in names), None)
        if stop:
            start = found[first].start()
            end = found[stop - 1].end()
            name = names["-".join(words[first:stop])]
            yield _Named(name, clause[: min(start, 200)], clause[start:end], clause[end : end + 40])
        first = stop or first + 1


def _is_ordered(named: _Named, follows_an_order: bool) -> bool:
    is_all_that_is_said = bool(_NOTHING_MORE.fullmatch(named.after))
    if _ORDER_TO_USE.fullmatch(named.before.rstrip("`\"'")):
        return named.is_plainly_a_name or is_all_that_is_said
    # "… and the pdf skill", or "release-notes skill please".
    if _ONLY_AN_ARTICLE.fullmatch(named.before):
        return named.is_called_a_skill and (follows_an_order or is_all_that_is_said)
    return named.is_called_a_skill and bool(_AS_A_MEANS.search(named.before)) and not _NO_REQUEST.match(named.before)


def _is_only_spoken_of(named: _Named) -> bool:
    is_a_thing = named.is_called_a_skill or _NO_REQUEST.match(named.before) or _AS_A_THING.search(named.before)
    return named.is_plainly_a_name and bool(is_a_thing)


def leans_on_context(text: str) -> bool:
    """As "the same for staging" does, where "yes" and "commit again" need nothing of the request before."""
    return len(text.split()) <= _MOST_LEANING_WORDS and bool(_LEANS.match(text))
