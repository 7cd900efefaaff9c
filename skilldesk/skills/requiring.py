"""Telling "requires" from "see also" by the sentence, its list's introduction and its heading. English only."""

import re

_SENTENCE_END = re.compile(r"[.!?][*_)\"]*\s+(?=[A-Z*`\[(])|\n\s*\n|\n\s*(?:[-*+>|#]|\d+[.)])")
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])")
_DECLARED = re.compile(
    r"(?m)^(?:skills|agents?|requires|depends[-_]on|dependencies| +(?:skills|requires|agent)):[^:]*\Z"
)
_REQUIRED = re.compile(r"(?i)\b(?:required|requires|prerequisites?|depends on|dependenc(?:y|ies)\W*$|mandatory|must)\b")
_POINTS = re.compile(
    r"(?i)\b(?:see|related|instead|optional(?:ly)?|alternativ\w+|consider|suggest\w*|recommend\w*|offer|unlike|similar"
    r"|(?:called|invoked|used|dispatched|spawned|created|produced|written|generated) (?:by|from)|pairs? (?:well )?with"
    r"|if (?:\w+ ){0,3}(?:available|installed)|(?:do not|don't|never|not) (?:\w+ )?(?:use|run|invoke|call|load|for)"
    r"|tell the user|you (?:can|may|might)|e\.g|for example|such as)\b"
)
_BOUNDARY = re.compile(r"(?i)^\W*for\b")
_POINTING_HEADING = re.compile(
    r"(?i)related|see also|next steps?|not (?:to )?use|not for|further|references?$|resources|example|out of scope"
    r"|called by|what'?s next|boundar|non-goals"
)
_CALLS = re.compile(
    r"(?i)\b(?:use|using|run|invoke|call|load|read|follow|apply|launch|spawn|dispatch|delegate|execute|start|activate"
    r"|hand(?:s|ed)?[ -]?(?:it )?off|route|via|consult|trigger|subagent_type|skill\()(?:s|es|ing)?\b"
)


def is_required(text: str, offset: int, *, is_main: bool, to_agent: bool) -> bool:
    start = max(0, offset - 3000)
    above = text[start:offset]
    if is_main and not start and above.lstrip("\ufeff").startswith("---") and "\n---" not in above:
        return bool(_DECLARED.search(re.sub(r"[\w-]+:$", "", above)))
    before = _SENTENCE_END.split(above[-400:])[-1]
    after = _SENTENCE_END.split(text[offset : offset + 200], 1)[0]
    heading = next(reversed(re.findall(r"(?m)^#{1,6} +(.*)", above)), "")
    lead = _introduction(above)
    if (
        _POINTS.search(before)
        or _BOUNDARY.match(before)
        or re.search(r"(?i)instead|if (available|installed)|optional", after)
    ):
        return False
    if _REQUIRED.search(before):
        return True
    if _POINTING_HEADING.search(heading) or _POINTS.search(lead):
        return False
    return bool(_CALLS.search(before[-120:]) or _REQUIRED.search(f"{heading} {lead}") or _CALLS.search(lead))


def _introduction(above: str) -> str:
    """The sentence that introduces the list, or the header of the table, in which a mention stands."""
    *earlier, line = above.split("\n")
    if not _ITEM.match(line):
        return ""
    for previous, following in zip(reversed(earlier), reversed([*earlier[1:], line]), strict=True):
        if line.startswith("|") and re.match(r"\|[ :]*-", following):
            return previous
        if previous.strip() and not _ITEM.match(previous) and not previous.startswith(" "):
            return _SENTENCE_END.split(previous)[-1] if previous.rstrip("* \r").endswith(":") else ""
    return ""
