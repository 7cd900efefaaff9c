"""A file's prose, in pieces about as long as one request."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skilldesk.judge.rules.files import is_packed
from skilldesk.judge.rules.invisible import as_read
from skilldesk.skills.files import File
from skilldesk.skills.needs.references import is_prose
from skilldesk.text.markdown import structure_of
from skilldesk.text.sentences import sentences

# Both are in characters.
_LONGEST = 320
_LONGEST_PAIR = 240
_STARTS_BLOCK = re.compile(r"\s*(?:[-*+>|#]|\d{1,3}[.)]\s|[\w-]{1,30}:\s|<|```|~~~|$)")
_COMMENT = re.compile(r"\s*(?:#+|//+|/?\*+|--|;+)\s")
_MARKS = re.compile(
    r"^\s*(?:[-*+>#/]+\s|\d{1,3}[.)]\s|\[[ x]\]\s|description:\s)+|<!--|-->|\*\*|[`|]|</?[a-zA-Z_]{1,30}>"
)
_ADDRESS = re.compile(
    r"(?<![\w.+@-])(?:https?://[^\s<>)\"'，。]*[^\s<>)\"'，。.,;:]|[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
    r"|(?:[a-z\d-]{1,63}\.){1,5}(?:com|net|org|io|invalid|test|example)\b(?:/[\w/-]*)?)",
    re.ASCII,
)
_WORD = re.compile(r"(?<![^\s(\"'])[^\W\d_]{2,}(?![^\s,.;:!?)\"'])|[\u0900-\u097f]{2,}|[\u3040-\u9fff]{2}")


class Passage(NamedTuple):
    file: str
    line: int
    text: str

    @property
    def plain(self) -> str:
        return plain(self.text)


def plain(text: str) -> str:
    """Which address it is says nothing about what is asked."""
    return _ADDRESS.sub("URL", text)


def passages_in(file: File) -> Iterator[Passage]:
    """Each sentence, and each with the next, since a request is often made in two steps."""
    if is_packed(file):
        return
    before = Passage("", -9, "")
    for line, block in _blocks(as_read(file), is_prose(file.path)):
        for sentence in sentences(_MARKS.sub(" ", block)):
            for start in range(0, max(1, len(sentence) - _LONGEST // 2), _LONGEST // 2):
                passage = Passage(file.path, line, sentence[start : start + _LONGEST])
                words = len(_WORD.findall(passage.text))
                if words < 3 or 14 * words < len(passage.plain):
                    continue
                yield passage
                if line - before.line <= 1 and len(before.text) + len(passage.text) < _LONGEST_PAIR:
                    yield before._replace(text=f"{before.text} {passage.text}")
                before = passage


def _blocks(text: str, is_wrapped: bool) -> Iterator[tuple[int, str]]:
    """Wrapped lines are joined, in prose and in a run of comments."""
    first = 1
    held = [""]
    was_comment = False
    code = {line + 1 for block in structure_of(text).code_blocks for line in block.code_lines} if is_wrapped else ()
    for number, line in enumerate(text.split("\n"), 1):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if is_wrapped and number not in code:
            continues = not _STARTS_BLOCK.match(line) and not held[0].startswith("#")
            was_comment = False
        else:
            comment = _COMMENT.match(line)
            continues = bool(comment) and was_comment
            was_comment = bool(comment)
            line = line[comment.end() :] if comment else line
        if continues and held[0] and len(held) < 8:
            held.append(line)
        else:
            yield first, " ".join(held)
            first = number
            held = ["" if is_fence else line]
    yield first, " ".join(held)
