"""Finding the code blocks and headings of Markdown, and the pasted parts of a typed message.

Lines end at line feeds and are counted from 0. Offsets are those of the text that was given.
"""

import re
from bisect import bisect
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

# Later lines count as prose. The parser needs over a kilobyte for each heading.
_MOST_LINES = 20_000
_LANGUAGE = re.compile(r"[\w+#-]*")
_PASTED = re.compile(r"(`{3,}+)(.*?)(?:\1|\Z)|^[ \t]*+(~{3,}+)(.*?)(?:\3|\Z)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class CodeBlock:
    # In lower case, or '' if the fence names none.
    language: str
    # With the fences.
    lines: range
    offsets: range
    # Between the fences.
    code_lines: range


@dataclass(frozen=True)
class Heading:
    line: int
    offset: int
    depth: int
    text: str


class Structure(NamedTuple):
    code_blocks: list[CodeBlock]
    headings: list[Heading]

    def is_code_at(self, offset: int) -> bool:
        started = bisect(self.code_blocks, offset, key=lambda block: block.offsets.start)
        return started > 0 and offset in self.code_blocks[started - 1].offsets


class Message(NamedTuple):
    # With a line feed in place of each pasted part.
    typed: str
    # Each starts with the rest of its opening fence's line, which may name a language.
    pasted: list[str]


@lru_cache(maxsize=4)
def structure_of(text: str) -> Structure:
    """Parsing takes a tenth of a second a megabyte, so the last few results are kept."""
    lines = text.split("\n", _MOST_LINES)[:_MOST_LINES]
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    structure = Structure([], [])
    # The parser would end a line at a lone carriage return, and nothing else here does.
    tokens = _parser().parse("\n".join(lines).replace("\r", " ") + "\n")
    for number, token in enumerate(tokens):
        first, stop = token.map or (0, 0)
        if token.type == "heading_open":
            structure.headings.append(Heading(first, line_starts[first], len(token.markup), tokens[number + 1].content))
        elif token.type == "fence":
            code_stop = first + 1 + token.content.count("\n")
            block = CodeBlock(
                language=_LANGUAGE.findall(token.info.strip().lower())[0],
                lines=range(first, stop),
                offsets=range(line_starts[first], line_starts[stop]),
                code_lines=range(first + 1, code_stop),
            )
            structure.code_blocks.append(block)
    return structure


def split_message(text: str) -> Message:
    """People open and close a fence anywhere in a line, which Markdown does not allow, so this needs no parser."""
    pasted = [fence[2] or fence[4] or "" for fence in _PASTED.finditer(text)]
    return Message(_PASTED.sub("\n", text), pasted)


@cache
def _parser() -> "MarkdownIt":
    # The prompt hook only splits messages, and cannot wait for this import.
    from markdown_it import MarkdownIt

    # Lists and quotations are not parsed: that is four times slower, and quotations can take quadratic time.
    parser = MarkdownIt("zero").enable(["fence", "heading"]).disable("inline")
    parser.block.ruler.at("paragraph", _skip_line)
    return parser


def _skip_line(state: "StateBlock", line: int, _end: int, _silent: bool) -> bool:
    """Stands in for paragraphs, which would take in the indented fence of a list item."""
    state.line = line + 1
    return True
