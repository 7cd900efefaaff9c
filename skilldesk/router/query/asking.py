"""What a prompt asks for, without what it refuses and the entries that it only speaks of."""

import re
from collections.abc import Container
from typing import NamedTuple

# What a program around the agent adds to a prompt.
_WRAPPER = re.compile(r"(?s)<(system[_-]instruction|system-reminder|ide_\w+)>.*?(?:</\1>|\Z)")
# Only an order counts. "I don't see it" and "it does not start" report something.
_REFUSAL = re.compile(
    r"(?im)(?:^|(?<=[.,;:!?(] )|(?<=\()|\b(?:but|and|just|please|pls|so|though|ok|okay) )"
    r"(?:do not|don['’]?t|never|no need (?:to|for)|let['’]?s not)"
    r" (?!forget|know|understand|see|get|think|have|remember|work)(?:(?! but | just | instead )[^\n.,;:!?)]|\.(?=\w))*"
    r"|\b(?:without|instead of|rather than|skip(?:ping)?) (?:using |running )?(?:the )?\S+ skill\b"
)
_NAMED = re.compile(r"(?<![\w./@-])[`\"']?([\w-]{2,64})[`\"']?(?![\w/-]|\.\w)( (?:skill|subagent)\b)?")
_USE = re.compile(
    r"(?i)(?<!\bi )(?<!\bwe )(?<!tried to )(?<!n['’]t )(?<!not )"
    r"\b(?:use|using|run|load|invoke|apply|follow|try) (?:the |your |our |a )?\Z"
)
# What follows is a thing to be done or set up, which an entry may well be named for.
_WORK = re.compile(r"(?i)(?:\A|\b(?:an?|some|do|need|want|start|set ?up|install|configure|enable|add) )\Z")
_ASKS_ABOUT = re.compile(r"(?i)(?:what|which|why|who|when|where|how (?:does|is)|is|are|does|did|should|explain)\b")
_LEANS = re.compile(r"(?i)\b(?:again|same|another|one more|one for|the other|do (?:it|that)|redo|what about)\b")
_MOST_LEANING_WORDS = 12
# Further on, "use" and a name may be part of something pasted.
_OWN_CHARACTERS = 300


class Asked(NamedTuple):
    text: str
    # The names of the entries that it says to use, and of those that it refuses.
    invoked: list[str]
    refused: set[str]


def without_wrappers(prompt: str) -> str:
    return _WRAPPER.sub("", prompt).strip()


def asked_in(prompt: str, names: Container[str]) -> Asked:
    refusals = " ".join(_REFUSAL.findall(prompt))
    refused = {found[1] for found in _NAMED.finditer(refusals) if _is_name(found, names)}
    text = _REFUSAL.sub("", prompt)
    is_question = _ASKS_ABOUT.match(text)
    invoked = []

    def unless_only_mentioned(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - 30) : found.start()]
        if not _is_name(found, names):
            return found[0]
        if is_question:
            return ""
        if _USE.search(before) and found.start() < _OWN_CHARACTERS:
            invoked.append(found[1])
            return found[0]
        return found[0] if _WORK.search(before) and not found[2] else ""

    return Asked(_NAMED.sub(unless_only_mentioned, text).strip(), invoked, refused)


def _is_name(found: re.Match[str], names: Container[str]) -> bool:
    """A name of one word, such as "commit", is only a word unless it is called a skill."""
    return found[1] in names and ("-" in found[1] or bool(found[2]))


def leans_on_context(text: str) -> bool:
    """As "the same for staging" does, where "yes" and "fix all" only carry on with what the agent is doing."""
    return len(text.split()) <= _MOST_LEANING_WORDS and _LEANS.search(text) is not None
