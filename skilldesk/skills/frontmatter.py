"""Reading a SKILL.md as leniently as agents do, and editing its front matter."""

import codecs
import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.skills.limits import Limits
from skilldesk.text.display import Json, storable
from skilldesk.text.lines import with_line_feeds

_OPENING = re.compile(r"\ufeff?\s*---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
_KEY = re.compile(r"""["']?(\w[\w .-]{0,99}?)["']?[ \t]*:(?:\s|\Z)""")
# Subagents' descriptions often go on, unindented, with an <example> dialogue.
_SPEAKERS = ("Context:", "user:", "User:", "assistant:", "Assistant:")
_UTF_16_STARTS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"-\0-\0", b"\0-\0-")
_DEEPEST_NESTING = 20
_DEEPEST_QUOTING = 3
_LONGEST_WHEN_TO_USE = 1500
# For bytes that are already stored: lowering a limit must not make them unreadable.
_NO_LIMITS = Limits(skill_md_bytes=2**62, front_matter_bytes=2**62)


class NoFrontMatter(Unreadable):
    """The file makes no claim to be a skill or a subagent."""


@dataclass(frozen=True)
class Document:
    fields: dict[str, Json]
    body: str
    # Whether a strict parser refuses or misreads a value.
    needs_quoting: bool = False
    # Whether the first line is anything but exactly three dashes.
    starts_late: bool = False

    def text(self, key: str) -> str:
        value = self.fields.get(key, "")
        return storable(value).strip() if isinstance(value, str) else ""

    @property
    def name(self) -> str:
        return self.text("name")

    @property
    def description(self) -> str:
        return self.text("description")

    @property
    def when_to_use(self) -> str:
        """Claude Code shows it to the model after the description. Some write it as a list."""
        given = self.fields.get("when_to_use") or self.fields.get("when-to-use") or []
        parts = given if isinstance(given, list) else [given]
        return storable(" ".join(part for part in parts if isinstance(part, str)))[:_LONGEST_WHEN_TO_USE]

    @property
    def user_only(self) -> bool:
        return self.text("disable-model-invocation").lower() in ("true", "yes", "on", "1")


class _Parts(NamedTuple):
    """A file cut at its two lines of dashes. Only the front matter has its line ends changed."""

    opening: str
    front_matter: str
    closing: str
    body: str


def parse(data: bytes, limits: Limits = _NO_LIMITS) -> Document:
    """Every scalar is read as text, so that `no`, `2048` and dates stay as they were written."""
    if data.startswith(_UTF_16_STARTS):
        raise Unreadable("it is encoded as UTF-16; agents read UTF-8")
    parts = _split(data.decode("utf-8", "replace"))
    if len(parts.front_matter.encode()) > limits.front_matter_bytes:
        raise Unreadable(f"its front matter is over limits.front_matter_bytes ({limits.front_matter_bytes:,})")
    fields = load(parts.front_matter)
    needs_quoting = fields is None or _misreads_text(fields)
    if needs_quoting:
        fields = load(_quoted(parts.front_matter))
    if fields is None:
        raise Unreadable("its front matter is not valid YAML, even with its values quoted")
    starts_late = parts.opening not in ("---\n", "---\r\n")
    document = Document(fields, with_line_feeds(parts.body), needs_quoting, starts_late)
    if not document.description:
        raise Unreadable("it has no description")
    return document


def edit(data: bytes, changes: Mapping[str, str], *, repair: bool = False) -> bytes:
    """Sets front-matter fields, and with `repair` makes strict parsers accept it. The body keeps its bytes."""
    before = parse(data)
    changes = {key: value for key, value in changes.items() if before.text(key) != value}
    if not changes and not (repair and (before.needs_quoting or before.starts_late)):
        return data
    opening, front_matter, closing, body = _split(data.decode("utf-8", "surrogateescape"))
    line_end = opening.rpartition("-")[2].lstrip(" \t")
    if repair:
        line_end = "\r\n" if line_end == "\r\n" else "\n"
        opening = closing = f"---{line_end}"
        if before.needs_quoting:
            front_matter = _quoted(front_matter)
    front_matter = _with_fields(front_matter, changes).replace("\n", line_end)
    edited = (opening + front_matter + closing + body).encode("utf-8", "surrogateescape")
    with suppress(Unreadable):
        if parse(edited).fields == before.fields | changes:
            return edited
    raise SkilldeskError("This front matter is not one field to a line, so it cannot be edited safely.")


def with_fields_apart(data: bytes, spacer: str) -> bytes:
    """Puts a line that starts with the spacer before and after each field. The text must have line feeds."""
    text = data.decode("utf-8", "surrogateescape")
    try:
        opening, front_matter, closing, body = _split(text)
    except NoFrontMatter:
        return data
    if opening + front_matter + closing + body != text:
        return data
    fields = "".join(f"{spacer}{key}\n{block}{spacer}/{key}\n" for key, block in _blocks(front_matter) if front_matter)
    return (opening + fields + closing + body).encode("utf-8", "surrogateescape")


def keys_in(data: bytes) -> Counter[str]:
    """Counts how often each top-level key stands in the front matter."""
    return Counter(key for key, _ in _blocks(_split(data.decode("utf-8", "replace")).front_matter) if key)


def compose(fields: Mapping[str, str], body: str) -> bytes:
    return f"---\n{''.join(_field(key, value) for key, value in fields.items())}---\n{body}".encode()


def is_unclosed(start: str) -> bool:
    """Whether this start of a file ends inside its front matter."""
    return start.lstrip("\ufeff").startswith("---") and "\n---" not in start


def _split(text: str) -> _Parts:
    if not text.lstrip("\ufeff").strip():
        raise NoFrontMatter("the file is empty")
    opening = _OPENING.match(text)
    if not opening:
        raise NoFrontMatter("it has no front matter")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise NoFrontMatter("its front matter has no closing ---")
    return _Parts(opening[0], with_line_feeds(text[opening.end() : closing.start()]), closing[0], text[closing.end() :])


def _misreads_text(fields: dict[str, Json]) -> bool:
    """YAML takes a name or a description such as `[beta]` for a list, and one with a colon for a mapping."""
    return any(isinstance(fields.get(key), list | dict) for key in ("name", "description"))


def _with_fields(front_matter: str, changes: Mapping[str, str]) -> str:
    """New fields come first, and the others keep their places."""
    blocks = list(_blocks(front_matter))
    present = {key for key, _ in blocks}
    added = [_field(key, value) for key, value in changes.items() if key not in present]
    kept = [_field(key, changes[key]) if key in changes else block for key, block in blocks]
    return "".join(added + kept)


def _field(key: str, value: str) -> str:
    if re.fullmatch(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+", value):
        return f"{key}: {value}\n"
    # JSON strings are YAML strings, except that YAML wants a few more characters escaped.
    quoted = json.dumps(value, ensure_ascii=False)
    quoted = re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)
    return f"{key}: {quoted}\n"


def _blocks(front_matter: str) -> Iterator[tuple[str, str]]:
    """Yields each top-level key with the lines that belong to it."""
    key = ""
    lines: list[str] = []
    has_example = False
    for line in front_matter.removesuffix("\n").split("\n"):
        if line.startswith("<example>"):
            has_example = True
        is_dialogue = has_example and key == "description" and line.startswith(_SPEAKERS)
        new_key = _KEY.match(line)
        if new_key and not is_dialogue:
            if lines:
                yield key, "".join(lines)
            key = new_key[1]
            lines = []
        lines.append(line + "\n")
    yield key, "".join(lines)


def _quoted(front_matter: str, depth: int = 0) -> str:
    """Puts each value that YAML refuses or misreads in quotes."""
    return "".join(_quoted_block(key, block, depth) for key, block in _blocks(front_matter))


def _quoted_block(key: str, block: str, depth: int) -> str:
    loaded = load(block)
    if not key or (loaded is not None and not _misreads_text(loaded)):
        return block
    first, _, rest = block.partition("\n")
    inline = first.partition(":")[2].strip()
    holds_fields = not inline and key != "description" and _KEY.match(rest.lstrip())
    if holds_fields and depth < _DEEPEST_QUOTING:
        return f"{first}\n{textwrap.indent(_quoted(textwrap.dedent(rest), depth + 1), '  ')}"
    if re.fullmatch("[>|][+-]?", inline):
        inline = ""
    value = " ".join(f"{inline} {rest}".split())
    if re.fullmatch(r"""(['"]).*\1""", value):
        value = value[1:-1]
    return _field(key, value)


def load(text: str) -> dict[str, Json] | None:
    """Returns the mapping that this YAML holds, or None. It is built from events, to bound depth and refuse aliases."""
    stack: list[list[Any]] = [[]]
    anchors = set()
    try:
        for event in yaml.parse(text.encode(errors="replace"), yaml.CBaseLoader):
            if isinstance(event, yaml.AliasEvent):
                if event.anchor in anchors:
                    raise Unreadable("its front matter uses a YAML alias, and aliases are never expanded")
                return None
            anchors.add(getattr(event, "anchor", None))
            if isinstance(event, yaml.ScalarEvent):
                stack[-1].append(event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > _DEEPEST_NESTING:
                    raise Unreadable(f"its front matter nests deeper than the limit of {_DEEPEST_NESTING} levels")
                stack.append([])
            elif isinstance(event, yaml.SequenceEndEvent):
                items = stack.pop()
                stack[-1].append(items)
            elif isinstance(event, yaml.MappingEndEvent):
                items = stack.pop()
                stack[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)))
    except (yaml.YAMLError, UnicodeError):
        return None
    documents = stack[0] or [{}]
    return documents[0] if len(documents) == 1 and isinstance(documents[0], dict) else None
