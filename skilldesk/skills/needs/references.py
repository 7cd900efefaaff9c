"""The paths that a file's text refers to, as they are written."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from skilldesk.skills.files import File

PROSE = (".md", ".mdx", ".markdown", ".txt")
SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")
_LARGEST_READ = 1024**2
_PART = r"[\w.@+%-]"
# Each starts with a literal, which the regex engine finds at the speed of a substring search.
_LINK = re.compile(r"\](?:\(|: +)(?:<([^<>\n#:]{1,300})|([^\s()<>#?:$`\"'*{}]{1,300})(?=[\s)#?]))")
_UPWARD = re.compile(rf"\.\./(?:{_PART}{{1,100}}/){{0,20}}{_PART}{{0,100}}")
_ROOTED = re.compile(
    rf"\$(?:env:)?\{{?(?:\w{{0,30}}_)?(PLUGIN_ROOT|SKILL_DIR)\}}?(\"?)/((?:{_PART}{{1,100}}/){{0,20}}{_PART}{{0,100}})"
)
_ENDING = re.compile(r"\.(?:mdx?|txt|py|sh|[cm]?js|ts|rb|ps1|json|ya?ml|toml|csv|html|sql|xml|tmpl)(?![\w/(-]|\.\w)")
_BARE_BACKWARDS = re.compile(r"[\w.+/-]{1,200}(?![^\s`\"'=@(*])")
_LEAD = re.compile(r"(?:(?<![\w./\\-])(?:\./)?|(?<=[)}\"'])/|(?<=DIR)/)$")


class Reference(NamedTuple):
    start: int
    end: int
    path: str
    # What the path starts from: its own file; the skill's or the plugin's folder; or it does not say.
    origin: Literal["file", "skill", "plugin", "unsaid"]
    # The start of a pattern, as in `profiles/<name>/index.md`.
    is_open: bool = False


def text_of(file: File) -> str:
    """Text that encodes back to the very same bytes; '' for a file that is not searched."""
    return "" if file.is_binary or len(file.data) > _LARGEST_READ else file.data.decode("utf-8", "surrogateescape")


def is_prose(path: str) -> bool:
    return path.lower().endswith(PROSE)


def references_in(text: str, *, prose: bool) -> list[Reference]:
    """In order, and none inside another. In code, only a path that climbs can be told from other words."""
    found = [*_rooted(text), *_links(text), *_upward(text), *_bare(text)] if prose else list(_upward(text))
    kept: list[Reference] = []
    for reference in sorted(found, key=lambda reference: reference.start):
        if not kept or reference.start >= kept[-1].end:
            kept.append(reference)
    return kept


def _written(text: str, start: int, end: int, path: str, origin: Literal["file", "skill", "plugin"]) -> Reference:
    is_open = text[end : end + 1] in ("<", "{", "*", "$") and text[end : end + 2] not in ("**", "</")
    kept = path[: path.rfind("/") + 1] if is_open else re.sub(r"(?<=[^./])\.+$", "", path)
    return Reference(start, end - len(path) + len(kept), unquote(kept), origin, is_open)


def _rooted(text: str) -> Iterator[Reference]:
    for match in _ROOTED.finditer(text):
        if match[1] == "SKILL_DIR":
            yield _written(text, *match.span(3), match[3], "skill")
        else:
            # In "$ROOT"/path, the quotes go with the variable.
            start = match.start() - (match[2] == '"' == text[match.start() - 1 : match.start()])
            yield _written(text, start, match.end(), match[3], "plugin")


def _links(text: str) -> Iterator[Reference]:
    for match in _LINK.finditer(text):
        if not (path := match[1] or match[2]).startswith("//") and text[match.end() : match.end() + 1] != ":":
            yield Reference(match.end() - len(path), match.end(), unquote(path), "file")


def _upward(text: str) -> Iterator[Reference]:
    for match in _UPWARD.finditer(text):
        if lead := _LEAD.search(text, max(0, match.start() - 2), match.start()):
            yield _written(text, match.start() - 2 * (lead[0] == "./"), match.end(), match[0], "file")


def _bare(text: str) -> Iterator[Reference]:
    for ending in _ENDING.finditer(text):
        if name := _BARE_BACKWARDS.match(text[max(0, ending.start() - 201) : ending.start()][::-1]):
            start = ending.start() - name.end()
            if text[start] != "/":
                yield Reference(start, ending.end(), text[start : ending.end()], "unsaid")


def line_at(text: str, offset: int) -> tuple[int, str]:
    """The line's number, and as much of it as surrounds the offset."""
    start = max(text.rfind("\n", 0, offset) + 1, offset - 120)
    return text.count("\n", 0, offset) + 1, ("…" * (start > 0 and text[start - 1] != "\n")) + text[
        start : start + 400
    ].partition("\n")[0]
