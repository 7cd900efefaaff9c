"""A file's lines, or a diff's, in pieces to colour. The pieces of a line always add up to exactly its text."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype

from skilldesk.text.markdown import Structure, structure_of

# A class in static/style.css, and the text.
Piece = tuple[str, str]

# Some of Pygments' patterns are quadratic, so past these bounds, and in other languages, text stays plain.
_MOST_CHARACTERS_LEXED = 60_000
_MOST_SECONDS = 0.5
_MOST_CHARACTERS_IN_PROSE = 3000
_MOST_WORDS_COMPARED = 400
_ALIASES = {"mjs": "js", "cjs": "js", "yml": "yaml", "jsonc": "json", "jsonl": "json", "env": "sh"}
_LEXED_LANGUAGES = (
    "bash c cpp csharp css dockerfile go graphql hcl html ini java javascript js json jsx kotlin php powershell ps1 py "
    "python rb rs ruby rust sh shell sql swift terraform tf toml ts tsx typescript xml yaml zsh"
).split()
# These two stand for languages, and no fence can name them.
_PROSE = "<prose>"
_HEADING = "<heading>"
_TONES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Name.Tag: "keyword",
    Token.Name.Builtin: "keyword",
    Token.Name.Function: "named",
    Token.Name.Class: "named",
    Token.Name.Variable: "named",
    Token.Number: "named",
    Token.String: "string",
}
_DEFINITION = re.compile(r"(?:export )?(?:async )?(?:def|class|function|func|fn) +(\w+)|(\w+)\(\) *\{")
_INLINE = re.compile(
    r"(?P<string>`[^`]{1,300}`)|(?P<strong>\*\*[^*]{1,300}\*\*)|(?P<named>https?://[^\s)>]+)"
    r"|(?P<keyword>^\s{0,12}(?:[-*+>]|\d{1,3}\.) )"
)
_WORD = re.compile(r"\w+|\s+|.")


class OutlineItem(NamedTuple):
    # Counted from 1.
    line: int
    depth: int
    text: str


def outline(path: str, lines: Sequence[str]) -> list[OutlineItem]:
    """Lists the headings of Markdown, or the definitions in code."""
    if _is_markdown(path):
        return [OutlineItem(found.line + 1, found.depth, found.text) for found in _structure(lines).headings]
    definitions = enumerate(map(_DEFINITION.match, lines), 1)
    return [OutlineItem(number, 1, match[1] or match[2]) for number, match in definitions if match]


def coloured(path: str, lines: Sequence[str], wanted: range) -> list[list[Piece]]:
    """Returns the pieces of the lines at the wanted positions."""
    pieces: list[list[Piece]] = []
    start = 0
    deadline = time.monotonic() + _MOST_SECONDS
    for language, group in groupby(_languages(path, lines)[: wanted.stop]):
        stop = start + len(list(group))
        shown = lines[max(start, wanted.start) : stop]
        if language == _PROSE:
            pieces += map(_prose, shown)
        elif language == _HEADING:
            pieces += [[("heading", line)] for line in shown]
        elif shown:
            # From the block's start, since a string or a comment may have opened before the page.
            pieces += _code(language, lines[start:stop], deadline)[-len(shown) :]
        start = stop
    return pieces


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def _front_matter_end(lines: Sequence[str]) -> int:
    """Returns the position of the dashes that close the front matter, or 0 if there is none."""
    dashes = (number for number, line in enumerate(lines) if line.strip() == "---")
    return next(dashes, 0) if next(dashes, None) == 0 else 0


def _structure(lines: Sequence[str]) -> Structure:
    end = _front_matter_end(lines)
    return structure_of("\n" * end + "\n".join(lines[end:]))


def _languages(path: str, lines: Sequence[str]) -> list[str]:
    """Returns each line's language. In Markdown, that changes with front matter and fences."""
    if not _is_markdown(path):
        language = path.rpartition(".")[2].lower()
        if lines[0].startswith("#!"):
            language = "python" if "python" in lines[0] else "sh"
        return [language] * len(lines)
    structure = _structure(lines)
    languages = dict.fromkeys(range(1, _front_matter_end(lines)), "yaml")
    for heading in structure.headings:
        languages[heading.line] = _HEADING
    for block in structure.code_blocks:
        languages |= dict.fromkeys(block.lines, "")
        languages |= dict.fromkeys(block.code_lines, block.language)
    return [languages.get(number, _PROSE) for number in range(len(lines))]


def _prose(line: str) -> list[Piece]:
    if len(line) > _MOST_CHARACTERS_IN_PROSE:
        return [("", line)]
    pieces = []
    end = 0
    for match in _INLINE.finditer(line):
        pieces += [("", line[end : match.start()]), (match.lastgroup or "", match[0])]
        end = match.end()
    return [*pieces, ("", line[end:])]


def _code(language: str, lines: Sequence[str], deadline: float) -> list[list[Piece]]:
    """A line that the lexer did not reach, or whose text it changed, stays plain."""
    rows: list[list[Piece]] = [[]]
    for tone, text in _tokens(language, "\n".join(lines)[:_MOST_CHARACTERS_LEXED] + "\n", deadline):
        first, *others = text.split("\n")
        rows[-1].append((tone, first))
        rows += ([(tone, other)] for other in others)
    rows += [[]] * (len(lines) - len(rows))
    return [_merged(row) if _text_of(row) == line else [("", line)] for row, line in zip(rows, lines, strict=False)]


def _tokens(language: str, text: str, deadline: float) -> Iterator[Piece]:
    name = _ALIASES.get(language, language)
    if name not in _LEXED_LANGUAGES or time.monotonic() > deadline:
        return
    for _, kind, piece in get_lexer_by_name(name).get_tokens_unprocessed(text):
        if time.monotonic() > deadline:
            return
        yield next((tone for family, tone in _TONES.items() if is_token_subtype(kind, family)), ""), piece


def _text_of(pieces: Iterable[Piece]) -> str:
    return "".join(text for _, text in pieces)


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    return [(tone, _text_of(run)) for tone, run in groupby(pieces, lambda piece: piece[0])]


def with_changed_words(lines: Sequence[str]) -> list[list[Piece]]:
    """Returns the pieces of a diff's lines. Where added ones follow removed ones, each pair has what differs marked."""
    pieces = [[("", line)] for line in lines]
    signs = "".join(line[:1] or " " for line in lines)
    for change in re.finditer(r"(-+)(\+*)", signs):
        for old, new in zip(range(*change.span(1)), range(*change.span(2)), strict=False):
            pieces[old], pieces[new] = _compared(lines[old], lines[new])
    return pieces


def _compared(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    old = _WORD.findall(before[1:])
    new = _WORD.findall(after[1:])
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if max(len(old), len(new)) > _MOST_WORDS_COMPARED or matcher.ratio() < 0.4:
        return [("", before)], [("", after)]
    removed = [("", "-")]
    added = [("", "+")]
    for change, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        tone = "" if change == "equal" else "changed"
        removed.append((tone, "".join(old[old_start:old_stop])))
        added.append((tone, "".join(new[new_start:new_stop])))
    return _merged(removed), _merged(added)
