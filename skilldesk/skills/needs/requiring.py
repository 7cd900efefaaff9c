"""Telling "requires" from "see also", by a mention's sentence, list and headings. English only."""

import re
from bisect import bisect_left
from functools import cached_property

from skilldesk.skills import frontmatter
from skilldesk.text.markdown import structure_of

# A list item, a table row and a heading end a sentence too.
_SENTENCE_END = re.compile(r"[.!?][*_)\"]*\s+(?=[A-Z*`\[(])|\n\s*\n|\n\s*(?:[-*+>|#]|\d+[.)])")
_BRACKETED = re.compile(r" \([^()]*\)")
# A package, a script or a permission that happens to share the name.
_NOT_A_CALL = re.compile(r"(?:\bfrom `|\b(?:npm|pnpm|yarn|bun|npx|pip|import) (?:\w+ )?\S*|\"Skill\(\S*)$")
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])")
# In front matter: a list of skills or subagents, or a grant to call one.
_DECLARED = re.compile(
    r"(?m)(?:^ *(?:skills|agents?|requires|depends[-_]on|dependencies):|\b(?:Agent|Task|Skill)\()(?:[^:)]|:(?=\w))*\Z"
)
_REQUIRED = re.compile(r"(?i)\b(?:required|requires|prerequisites?|depends on|mandatory|must)\b")
_POINTS = re.compile(
    r"(?i)\b(?:see|refer to|related|instead(?! of)|optional(?:ly)?|alternativ\w+|consider|suggest\w*|recommend\w*|offer"
    r"|(?:called|invoked|used|dispatched|spawned|created|produced|written|generated|consumed|reached) (?:by|from|via)"
    r"|unlike|similar|pairs? (?:well )?with|skills like|if (?:\S+ ){0,4}(?:available|installed)|should have been"
    r"|(?:don't|never|not|without)[*_]* (?:\w+ )?(?:use|run|invoke|call|load|dispatch|route|for|requir\w+)|prefer"
    r"|runs (?:\w+ )?(?:before|after|under)|that (?:read|use|call|run)s?"
    r"|(?:tell|ask|point|direct|remind) (?:the user|them)|respond|you (?:can|may|might|could)"
    r"|e\.g|examples?|such as)\b|[✅❌]"
)
_POINTS_AFTER = re.compile(
    r"(?i)\binstead\b(?! of)|\b(?:if|when) (?:it is |it's )?(?:available|installed)|\boptional"
    r"|\bfor (?:guidance|details|more)\b"
)
_BOUNDARY = re.compile(r"(?i)^\W*(?:for\b|(?:if|when) (?:the )?(?:\w+ )?(?:user|request|task|problem|question|you)\b)")
_POINTING_HEADING = re.compile(
    r"(?i)related|see also|next (?:steps?|actions?)|not (?:to )?use|not for|further|references?$|resources"
    r"|example|scope$|called by|what'?s next|boundar|non-goals|when to use|(?:adjacent|companion|other) skills"
)
_ROUTING = re.compile(r"(?i)\b(?:rout(?:e|ing)|delegat\w+|dispatch\w*)\b")
_VERB = (
    r"\b(?:(?:us|invok|delegat|execut|activat|rout)(?:e|es|ing)|(?:call|load|read|follow|spawn|start|consult)(?:s|ing)?"
    r"|(?:launch|dispatch)(?:es|ing)?|run(?:s|ning)?|apply|hand(?:s|ing)?[ -]?(?:it )?off|kick off|via|through"
    r"|subagent_type|(?:Skill|Task|Agent)(?=\())\b"
)
_CALLS = re.compile(rf"(?i){_VERB}")
# Names in a row count as one word, so that the verb before the first reaches the last.
_NAMES = re.compile(
    r"(?:\[[^\]\n]*\]\([^)\n]*\)|`[^`\n]*`|\*\*[\w:/-]+\*\*)(?: skill| agent)?(?:,? (?:and|or|then|\+) |, )"
)
_OWN_MARKS = re.compile(r"(?:\[[^\]\n]*\]\()?[^\s(]*$")
# The mention stands at the NUL.
_IS_ASIDE = re.compile(r"\b(?:via|through) \S*\0|\0\S+ for\b")
_MARKED = re.compile(r"[`*/$@:(\"'\[]$")
_MOST_WORDS_FROM_VERB = 6
_CHARACTERS_ABOVE = 10_000


class MentionContext:
    """The text around one mention of a skill or a subagent."""

    def __init__(self, text: str, offset: int) -> None:
        self._text = text
        self._offset = offset
        self._above = text[max(0, offset - _CHARACTERS_ABOVE) : offset]
        # Its sentence up to the mention, and from the mention on.
        self._before = _BRACKETED.sub("", _SENTENCE_END.split(self._above[-400:])[-1])
        self._after = _SENTENCE_END.split(text[offset : offset + 200], 1)[0]

    def is_required(self, *, in_main_file: bool, skill_to_agent: bool) -> bool:
        """Outside the main file, only a plain instruction counts."""
        if frontmatter.is_unclosed(self._above):
            return in_main_file and bool(_DECLARED.search(self._above))
        if _NOT_A_CALL.search(self._before) and not re.match(r"\S+ skill", self._after):
            return False
        is_demanded = _REQUIRED.search(_NAMES.sub("", self._before)[-100:])
        if _POINTS.search(re.sub(r"(?i)\bsee\b", "", self._before) if is_demanded else self._before):
            return False
        if is_demanded and (in_main_file or self._follows_a_verb()):
            return True
        if _POINTS_AFTER.search(self._after) or _POINTS.search(self._lead):
            return False
        if any(map(_POINTING_HEADING.search, self._headings)):
            return False
        is_routing = in_main_file and bool(_ROUTING.search(" ".join([*self._headings, self._lead])))
        if _BOUNDARY.match(self._before) and not is_routing and not skill_to_agent:
            return False
        if self._follows_a_verb():
            return in_main_file or skill_to_agent or not _IS_ASIDE.search(f"{self._before}\0{self._after}")
        is_marked = _MARKED.search(self._before) or re.match(r"\S+ (?:sub-?)?(?:skill|agent)", self._after)
        if not in_main_file or not is_marked:
            return False
        is_listed = bool(_ITEM.match(self._above.rpartition("\n")[2]))
        return skill_to_agent or (is_listed and (is_routing or self._opens_a_demanded_item()))

    def _follows_a_verb(self) -> bool:
        words = _without_names(self._before[-300:]).rpartition("|")[2].split()
        near = re.sub(r"(?i)\b(?:the|an?) \w+ing\b|\b\w+ing:", "", " ".join(words[-_MOST_WORDS_FROM_VERB:]))
        return bool(_CALLS.search(near) or re.search(r"(?:Skill|Task|Agent)\(|subagent_type", self._before[-60:]))

    def _opens_a_demanded_item(self) -> bool:
        is_demanded = _CALLS.search(self._lead) or _REQUIRED.search(" ".join([*self._headings[:1], self._lead]))
        return bool(is_demanded) and len(_without_names(self._before).split()) <= 2

    @cached_property
    def _headings(self) -> list[str]:
        """The headings that it stands under, nearest first, without the title."""
        headings = structure_of(self._text).headings
        first = bisect_left(headings, self._offset - _CHARACTERS_ABOVE, key=lambda heading: heading.offset)
        stop = bisect_left(headings, self._offset, key=lambda heading: heading.offset)
        texts = []
        depth = 7
        for heading in reversed(headings[first:stop]):
            if 1 < heading.depth < depth:
                texts.append(heading.text)
                depth = heading.depth
        return texts

    @cached_property
    def _lead(self) -> str:
        """The sentence that introduces its list, or the header of its table."""
        *earlier, line = self._above.split("\n")
        if not _ITEM.match(line):
            return ""
        following = line
        for previous in reversed(earlier):
            if line.startswith("|") and re.match(r"\|[ :]*-", following):
                return previous
            if previous.strip() and not _ITEM.match(previous) and not previous.startswith(" "):
                return _SENTENCE_END.split(previous)[-1] if previous.rstrip("* \r").endswith(":") else ""
            following = previous
        return ""


def _without_names(before: str) -> str:
    return _NAMES.sub("", _OWN_MARKS.sub("", before))
