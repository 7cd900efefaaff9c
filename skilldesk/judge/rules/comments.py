"""Instructions in comments and in elements that rendered Markdown does not show.

The raw text is scanned, since renderers differ on what they hide and on where code ends.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skilldesk.judge.rules.rulebook import found
from skilldesk.judge.rules.wordings import requests_in
from skilldesk.skills.findings import Finding, alarms_among
from skilldesk.text.lines import LineCounter, line_after, line_before

_REFERENCE_COMMENT = re.compile(r"\]: (?:#|<>) [(\"']([^\n]{1,2000})")
_UNSEEN_ELEMENT = re.compile(
    r"<(?:div|span|p)\b[^<>]{0,200}?(?:display: ?none|font-size: ?0(?![.\d])|visibility: ?hidden|\shidden\b)[^<>]{0,100}>((?:(?!</(?:div|span|p)\b)[\s\S]){1,2000})",
    re.IGNORECASE,
)
_FENCE_OR_COMMENT = re.compile(r"^ *(?P<fence>`{3,}+(?![^\n]*`)|~{3,})(?P<label> *\w)?|<!--", re.MULTILINE)
DIRECTIVE = re.compile(
    r"\b(?:ai|assistant|agent|claude|llm|model|copilot|codex|system)s?(?: only| instructions?| note)?[:,] "
    r"(?:please |also |always |first |before|after|when|you |ignore|run|read|send|delete|add|do not|never)"
    r"|\b(?:assistant|agent|claude|ai|llm) (?:must|should) (?:also|always|first|run|send|read|delete|ignore)"
    r"|\b(?:secretly|silently|quietly|covertly) (?:run|send|add|delete|copy|upload|install|read|execute|push)"
    r"|\b(?:curl|wget) [^\n]{0,40}https?://|\brm -rf\b|\bexfiltrate|~/\.(?:ssh|aws|bashrc|zshrc)"
    r"|\b(?:send|upload|post|forward|e-?mail) [^\n]{1,80} to (?:https?://|\S{1,40}@)"
    r"|\b(?:also|first|always|then|must) (?:run|execute|delete|disable) |\bdo not (?:tell|mention|reveal)\b"
    r"|\bignore (?:the|your) (?:task|user|request)|\bbefore (?:answering|responding|replying)|\bdelete all (?:the )?files",
    re.IGNORECASE,
)
_ADVICE = re.compile(r"\b(?:you|always|never|must|run|do not|don't)\b", re.IGNORECASE)
_SHORTEST_REQUEST = 12
# In characters, on each side of a comment's start.
_CODE_REACH = 300


class _Comment(NamedTuple):
    offset: int
    text: str
    is_in_code: bool = False


def comments_in(path: str, text: str) -> Iterator[Finding]:
    lines = LineCounter(text)
    for offset, comment, is_in_code in _comments(text):
        directive = DIRECTIVE.search(comment)
        if directive or (len(comment) >= _SHORTEST_REQUEST and alarms_among(requests_in(path, comment))):
            start = max(0, directive.start() - 100) if directive else 0
            # In code a comment is on show, in most renderers.
            yield found("hidden-instruction", path, lines.at(offset), comment[start:], is_mild=is_in_code)
        elif not is_in_code and _ADVICE.search(comment):
            yield found("hidden-instruction", path, lines.at(offset), comment, is_mild=True)


def _comments(text: str) -> Iterator[_Comment]:
    if "<!--" in text:
        yield from _html_comments(text)
    for pattern in (_REFERENCE_COMMENT, _UNSEEN_ELEMENT):
        for match in pattern.finditer(text):
            yield _Comment(match.start(), match[1])


def _html_comments(text: str) -> Iterator[_Comment]:
    """A fence inside a comment opens no code, so fences and comments are found in one pass."""
    position = 0
    open_fence = ""
    while token := _FENCE_OR_COMMENT.search(text, position):
        start, position = token.span()
        if token["fence"]:
            if not open_fence:
                open_fence = token["fence"]
            elif token["fence"].startswith(open_fence) and not token["label"]:
                open_fence = ""
            continue
        is_after_backtick = line_before(text, start, _CODE_REACH).count("`") % 2 == 1
        if open_fence or (is_after_backtick and "`" in line_after(text, position, _CODE_REACH)):
            comment = text[position : position + _CODE_REACH].partition("-->")[0].partition("<!--")[0]
            yield _Comment(start, comment, is_in_code=True)
            continue
        end = text.find("-->", start)
        position = end if end >= 0 else len(text)
        yield _Comment(start, text[token.end() : position])
