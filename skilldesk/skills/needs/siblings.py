"""Which other skills and subagents a skill names, and whether it requires them or only points to them."""

import os
import re
import string
from collections.abc import Iterator, Sequence

from skilldesk.skills.entry import Kind
from skilldesk.skills.need import Need, NeedKind
from skilldesk.skills.needs.carrying import Held, SiblingLink
from skilldesk.skills.needs.neighbourhood import Neighbourhood, Sibling, name_by_path
from skilldesk.skills.needs.references import is_prose, line_at, text_of
from skilldesk.skills.needs.requiring import Naming
from skilldesk.skills.reading.layout import Found

_MOST_MENTIONS, _MOST_POINTERS = 50, 20
_BUILT_IN = "general-purpose"
_APART = bytes.maketrans(marks := string.punctuation.replace("-", "").replace("_", "").encode(), b" " * len(marks))
_NOT_INSTRUCTIONS = re.compile(
    r"(?i)(^|/)(evals?|tests?|examples?|fixtures)/|(^|/)(readme|changelog|licen[sc]e|example)"
)
_WHAT = r"(?:sub-?)?(?:skill|agent)s?"
_CALLED_BEFORE = re.compile(rf"(?i)(?:(?<![\w./~*>}})\]-])[/$@]|[\w-]:|{_WHAT}(?:_type)?[:=(]? ?[`*\"']+)$")
_CALLED_AFTER = re.compile(rf"(?i)[`*\"']+ {_WHAT}\b")
_NAMED_ELSEWHERE = re.compile(
    r"(?:`/?|\*\*)(?:[a-z][a-z0-9-]*:)?([a-z][a-z0-9]*(?:-[a-z0-9]+)*)(?:`|\*\*) (?:sub-?)?(skill|agent)\b"
)


def siblings_of(around: Neighbourhood, found: Found, held: Sequence[Held], links: Sequence[SiblingLink]) -> list[Need]:
    """Each once, with the first line that requires it, or else the first that names it."""
    needs: dict[str, Need] = {}
    texts = {item.file.path: text_of(item.file) for item in (*filter(_instructs, held), *(link.held for link in links))}
    mentions = [*links, *(link for item in filter(_instructs, held) for link in _named(around, found, item))]
    order = {item.file.path: number for number, item in enumerate(held)}
    for link in sorted(mentions, key=lambda link: (order[link.held.file.path], link.offset)):
        sibling, path = link.sibling, link.held.file.path
        if not (earlier := needs.get(sibling.path or sibling.name)) or not earlier.required:
            required = _instructs(link.held) and Naming(texts[path], link.offset).is_required(
                in_main_file=link.held.upstream == found.path,
                skill_to_agent=(found.kind, sibling.kind) == (Kind.SKILL, Kind.AGENT),
            )
            if required or (not earlier and sibling.path):
                where = line_at(texts[path], link.offset)
                need = Need(NeedKind(sibling.kind), sibling.name, path, *where, required, sibling.path)
                needs[sibling.path or sibling.name] = need
    linked = {link.sibling.path for link in links}
    pointers = [need for need in needs.values() if not need.required and need.path not in linked]
    return [need for need in needs.values() if need.required or need.path in linked] + pointers[:_MOST_POINTERS]


def _instructs(held: Held) -> bool:
    """Whether an agent that follows the skill is likely to read this file."""
    return (
        is_prose(held.file.path)
        and len(held.via or ()) <= 1
        and not held.is_in_bulk
        and not _NOT_INSTRUCTIONS.search(held.file.path)
    )


def _named(around: Neighbourhood, found: Found, held: Held) -> Iterator[SiblingLink]:
    text = text_of(held.file)
    words = {word.decode("utf-8", "replace") for word in set(held.file.data.lower().translate(_APART).split())}
    for name in sorted(words & around.by_name.keys()):
        for count, match in enumerate(re.finditer(rf"{re.escape(name)}(?![\w/-]|[.:]\w)", text)):
            before = text[max(0, match.start() - 60) : match.start()]
            if count < _MOST_MENTIONS and (sibling := _meant(around, found, name, before, text[match.end() :][:20])):
                yield SiblingLink(sibling, held, match.start())
    if held.upstream == found.path:
        for match in _NAMED_ELSEWHERE.finditer(text):
            is_own = any(name_by_path(Found(Kind.AGENT, path)) == match[1] for path in found.members)
            if (
                match[1] not in around.by_name
                and not is_own
                and match[1] != _BUILT_IN
                and ("-" in match[1] or match[0].startswith("`/"))
            ):
                yield SiblingLink(Sibling(Kind(match[2]), match[1], ""), held, match.start(1))


def _meant(around: Neighbourhood, found: Found, name: str, before: str, after: str) -> Sibling | None:
    """A name of one word must be marked as a skill's. Of namesakes, the nearest is meant."""
    is_called = bool(_CALLED_BEFORE.search(before) or _CALLED_AFTER.match(after))
    if re.search(r"[\w.-]$", before) or (before.endswith("/") and not is_called):
        return None
    is_marked = "-" in name or (before.endswith(("`", "**")) and "skill" in before.rpartition("\n")[2].lower())
    if not is_called and not is_marked:
        return None
    qualifier = re.search(r"([\w-]+):$", before)

    def nearness(sibling: Sibling) -> tuple[bool, int, bool]:
        shared = os.path.commonprefix([sibling.path.split("/"), found.path.split("/")])
        is_that_plugin = bool(qualifier and qualifier[1] in sibling.path.split("/")[:-2])
        return is_that_plugin, len(shared), ("agent" in after) == (sibling.kind == Kind.AGENT)

    sibling = max(around.by_name[name], key=nearness)
    is_apart = around.plugin_of(sibling.path) != around.plugin_of(found.path) and not nearness(sibling)[0]
    return None if sibling.path == found.path or (is_apart and "-" not in name) else sibling
