"""A file's lines, or a diff's, in pieces to colour. The pieces of a line always add up to exactly its text."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype

# A class in static/style.css, and the text.
Piece = tuple[str, str]

# Some of Pygments' patterns are quadratic, so past these bounds, and in other languages, text stays plain.
_MOST_LEXED, _SECONDS = 60_000, 0.5
_LONGEST_COLOURED, _LONGEST_COMPARED = 3000, 400
_LANGUAGES = {"mjs": "js", "cjs": "js", "yml": "yaml", "jsonc": "json", "jsonl": "json", "env": "sh"}
_KNOWN = (
    "bash c cpp csharp css dockerfile go graphql hcl html ini java javascript js json jsx kotlin php powershell ps1 py "
    "python rb rs ruby rust sh shell sql swift terraform tf toml ts tsx typescript xml yaml zsh"
).split()
_TONES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Name.Tag, "keyword"),
    (Token.Name.Builtin, "keyword"),
    (Token.Name.Function, "named"),
    (Token.Name.Class, "named"),
    (Token.Name.Variable, "named"),
    (Token.Number, "named"),
    (Token.String, "string"),
)
_FENCE = re.compile(r"\s{0,12}(`{3,}+|~{3,}+)\s*+([\w+#-]*+)[^`]*$")
_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_DEFINITION = re.compile(r"(?:export )?(?:async )?(?:def|class|function|func|fn) +(\w+)|(\w+)\(\) *\{")
_INLINE = re.compile(
    r"(?P<string>`[^`]{1,300}`)|(?P<strong>\*\*[^*]{1,300}\*\*)|(?P<named>https?://[^\s)>]+)"
    r"|(?P<keyword>^\s{0,12}(?:[-*+>]|\d{1,3}\.) )"
)
_WORD = re.compile(r"\w+|\s+|.")


@dataclass(frozen=True)
class Heading:
    line: int
    depth: int
    text: str


def _languages(path: str, lines: Sequence[str]) -> list[str]:
    """Each line's language. In Markdown, that changes with front matter and fences."""
    suffix = path.rpartition(".")[2].lower()
    if suffix not in ("md", "mdx", "markdown"):
        return [("python" if "python" in lines[0] else "sh") if lines[0].startswith("#!") else suffix] * len(lines)
    languages, closing, inside = [], "", ""
    for number, line in enumerate(lines):
        fence = _FENCE.match(line)
        if closing and line.strip().startswith(closing) and not line.strip().strip(closing[0]):
            closing = ""
        elif not closing and (fence or (number == 0 and line.strip() == "---")):
            closing, inside = (fence[1], fence[2].lower()) if fence else ("---", "yaml")
        else:
            languages.append(inside if closing else "prose")
            continue
        languages.append("fence")
    return languages


def outline(path: str, lines: Sequence[str]) -> list[Heading]:
    languages = _languages(path, lines)
    if "prose" in languages:
        found = ((n, _HEADING.match(line)) for n, line in enumerate(lines) if languages[n] == "prose")
        return [Heading(n + 1, len(match[1]), match[2]) for n, match in found if match]
    return [Heading(n, 1, m[1] or m[2]) for n, line in enumerate(lines, 1) if (m := _DEFINITION.match(line))]


def coloured(path: str, lines: Sequence[str], wanted: range) -> list[list[Piece]]:
    """The lines at the wanted positions."""
    pieces, start, deadline = list[list[Piece]](), 0, time.monotonic() + _SECONDS
    for language, group in groupby(_languages(path, lines)[: wanted.stop]):
        stop = start + len(list(group))
        shown = lines[max(start, wanted.start) : stop]
        if language == "prose":
            pieces += map(_prose, shown)
        elif shown:
            # From the block's start, since a string or a comment may have opened before the page.
            pieces += _code(language, lines[start:stop], deadline)[-len(shown) :]
        start = stop
    return pieces


def _prose(line: str) -> list[Piece]:
    if len(line) > _LONGEST_COLOURED:
        return [("", line)]
    if _HEADING.match(line):
        return [("heading", line)]
    pieces, end = [], 0
    for match in _INLINE.finditer(line):
        pieces += [("", line[end : match.start()]), (match.lastgroup or "", match[0])]
        end = match.end()
    return [*pieces, ("", line[end:])]


def _code(language: str, lines: Sequence[str], deadline: float) -> list[list[Piece]]:
    rows: list[list[Piece]] = [[]]
    for tone, text in _tokens(language, "\n".join(lines)[:_MOST_LEXED] + "\n", deadline):
        first, *others = text.split("\n")
        rows[-1].append((tone, first))
        rows += ([(tone, other)] for other in others)
    rows += [[]] * (len(lines) - len(rows))
    return [
        _merged(row) if "".join(text for _, text in row) == line else [("", line)]
        for row, line in zip(rows, lines, strict=False)
    ]


def _tokens(language: str, text: str, deadline: float) -> Iterator[Piece]:
    if (name := _LANGUAGES.get(language, language)) not in _KNOWN or time.monotonic() > deadline:
        return
    for _, kind, piece in get_lexer_by_name(name).get_tokens_unprocessed(text):
        if time.monotonic() > deadline:
            return
        yield next((tone for family, tone in _TONES if is_token_subtype(kind, family)), ""), piece


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    return [(tone, "".join(text for _, text in run)) for tone, run in groupby(pieces, lambda piece: piece[0])]


def with_changed_words(lines: Sequence[str]) -> list[list[Piece]]:
    """A diff's lines. Where added ones follow removed ones, each pair has what differs marked."""
    pieces, start = [[("", line)] for line in lines], 0
    runs = [(sign, len(list(run))) for sign, run in groupby(line[:1] for line in lines)]
    for (sign, removed), (next_sign, added) in zip(runs, runs[1:], strict=False):
        if (sign, next_sign) == ("-", "+"):
            for old in range(start, start + min(removed, added)):
                pieces[old], pieces[old + removed] = _compared(lines[old], lines[old + removed])
        start += removed
    return pieces


def _compared(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    old, new = _WORD.findall(before[1:]), _WORD.findall(after[1:])
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if max(len(old), len(new)) > _LONGEST_COMPARED or matcher.ratio() < 0.4:
        return [("", before)], [("", after)]
    left, right = [("", "-")], [("", "+")]
    for change, a, b, c, d in matcher.get_opcodes():
        tone = "" if change == "equal" else "changed"
        left.append((tone, "".join(old[a:b])))
        right.append((tone, "".join(new[c:d])))
    return _merged(left), _merged(right)
