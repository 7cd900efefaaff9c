"""Reading a SKILL.md as leniently as agents do, and editing its front matter."""

import codecs
import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.skills.limits import Limits
from skilldesk.text.display import Json, storable

_OPENING = re.compile(r"\ufeff?\s*---[ \t]*(\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
_KEY = re.compile(r"""["']?(\w[\w .-]{0,99}?)["']?[ \t]*:(?:\s|\Z)""")
# Subagents' descriptions often go on, unindented, with an <example> dialogue.
_SPEAKERS = ("Context:", "user:", "User:", "assistant:", "Assistant:")
_DEEPEST = 20
# For bytes that are already stored: lowering a limit must not make them unreadable.
_NO_LIMITS = Limits(skill_md_bytes=2**62, front_matter_bytes=2**62)


class NoFrontMatter(Unreadable):
    pass


@dataclass(frozen=True)
class Document:
    fields: dict[str, Json]
    body: str
    body_line: int
    needs_quoting: bool
    starts_late: bool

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
    def user_only(self) -> bool:
        return self.text("disable-model-invocation").lower() in ("true", "yes", "on", "1")


def parse(data: bytes, limits: Limits = _NO_LIMITS) -> Document:
    """Every scalar is read as text, so that `no`, `2048` and dates stay as they were written."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"-\0-\0", b"\0-\0-")):
        raise Unreadable("it is encoded as UTF-16; agents read UTF-8")
    text = data.decode("utf-8", "replace")
    if not text.lstrip("\ufeff").strip():
        raise NoFrontMatter("the file is empty")
    opening, closing = _fences(text)
    source = _unix(text[opening.end() : closing.start()])
    if len(source.encode()) > limits.front_matter_bytes:
        raise Unreadable(f"its front matter is over limits.front_matter_bytes ({limits.front_matter_bytes:,})")
    fields = load(source)
    needs_quoting = fields is None or any(isinstance(fields.get(k), list | dict) for k in ("name", "description"))
    if needs_quoting:
        fields = load(_quoted(source))
    if fields is None:
        raise Unreadable("its front matter is not valid YAML, even with its values quoted")
    document = Document(
        fields=fields,
        body=_unix(text[closing.end() :]),
        body_line=_unix(text[: closing.end()]).count("\n") + 1,
        needs_quoting=needs_quoting,
        starts_late=not text.startswith(("---\n", "---\r\n")),
    )
    if not document.description:
        raise Unreadable("it has no description")
    return document


def edit(data: bytes, changes: Mapping[str, str], *, repair: bool = False) -> bytes:
    """Set front-matter fields, and with `repair` make strict parsers accept it. The body keeps its bytes."""
    before = parse(data)
    changes = {key: value for key, value in changes.items() if before.text(key) != value}
    if not changes and not (repair and (before.needs_quoting or before.starts_late)):
        return data
    text = data.decode("utf-8", "surrogateescape")
    opening, closing = _fences(text)
    source = _unix(text[opening.end() : closing.start()])
    if repair and before.needs_quoting:
        source = _quoted(source)
    blocks = list(_blocks(source))
    present = {key for key, _ in blocks}
    source = "".join(_field(key, value) for key, value in changes.items() if key not in present) + "".join(
        _field(key, changes[key]) if key in changes else block for key, block in blocks
    )
    line_end = "\n" if repair and opening[1] == "\r" else opening[1]
    head, tail = (f"---{line_end}",) * 2 if repair else (opening[0], closing[0])
    edited = (head + source.replace("\n", line_end) + tail + text[closing.end() :]).encode("utf-8", "surrogateescape")
    try:
        if parse(edited).fields == before.fields | changes:
            return edited
    except Unreadable:
        pass
    raise SkilldeskError("This front matter is not one field to a line, so it cannot be edited safely.")


def compose(fields: Mapping[str, str], body: str) -> bytes:
    return f"---\n{''.join(_field(key, value) for key, value in fields.items())}---\n{body}".encode()


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _fences(text: str) -> tuple[re.Match[str], re.Match[str]]:
    opening = _OPENING.match(text)
    if not opening:
        raise NoFrontMatter("it has no front matter")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise NoFrontMatter("its front matter has no closing ---")
    return opening, closing


def _field(key: str, value: str) -> str:
    if re.fullmatch(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+", value):
        return f"{key}: {value}\n"
    # JSON strings are YAML strings, except that YAML wants a few more characters escaped.
    quoted = json.dumps(value, ensure_ascii=False)
    quoted = re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)
    return f"{key}: {quoted}\n"


def _blocks(source: str) -> Iterator[tuple[str, str]]:
    """Each top-level key with the lines that belong to it."""
    key, lines, has_example = "", list[str](), False
    for line in source.removesuffix("\n").split("\n"):
        has_example |= line.startswith("<example>")
        is_dialogue = has_example and key == "description" and line.startswith(_SPEAKERS)
        if not is_dialogue and (match := _KEY.match(line)):
            if lines:
                yield key, "".join(lines)
            key, lines = match[1], []
        lines.append(line + "\n")
    yield key, "".join(lines)


def _quoted(source: str, depth: int = 0) -> str:
    """The source with each value that YAML refuses put in quotes."""
    repaired = []
    for key, block in _blocks(source):
        loaded = load(block)
        is_misread_text = key in ("name", "description") and isinstance((loaded or {}).get(key), list | dict)
        if not key or (loaded is not None and not is_misread_text):
            repaired.append(block)
            continue
        first, _, rest = block.partition("\n")
        inline = first.partition(":")[2].strip()
        if not inline and key != "description" and depth < 3 and _KEY.match(rest.lstrip()):
            repaired.append(f"{first}\n{textwrap.indent(_quoted(textwrap.dedent(rest), depth + 1), '  ')}")
            continue
        value = " ".join(f"{'' if re.fullmatch('[>|][+-]?', inline) else inline} {rest}".split())
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
            value = value[1:-1]
        repaired.append(_field(key, value))
    return "".join(repaired)


def load(source: str) -> dict[str, Json] | None:
    """The mapping that the source holds, or None. Built from events, which bounds depth and aliases."""
    stack: list[list[Any]] = [[]]
    anchors = set()
    try:
        for event in yaml.parse(source.encode(errors="replace"), yaml.CBaseLoader):
            if isinstance(event, yaml.AliasEvent):
                if event.anchor in anchors:
                    raise Unreadable("its front matter uses a YAML alias, and aliases are never expanded")
                return None
            anchors.add(getattr(event, "anchor", None))
            if isinstance(event, yaml.ScalarEvent):
                stack[-1].append(event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > _DEEPEST:
                    raise Unreadable(f"its front matter nests deeper than the limit of {_DEEPEST} levels")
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
