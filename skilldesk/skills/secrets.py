"""Recognising and masking real-looking secrets."""

import re
from collections.abc import Iterator
from itertools import pairwise

# The name of the rule in stored findings.
SECRET_RULE = "secret"

# Each starts with a literal, which the regex engine finds at the speed of a substring search.
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"A[KS]IA(?P<secret>[A-Z0-9]{16})\b",
        r"gh[pousr]_(?P<secret>[A-Za-z0-9]{30,255})",
        r"github_pat_(?P<secret>\w{40,255})",
        r"glpat-(?P<secret>[\w-]{20,60})",
        r"sk-(?<![\w-]sk-)(?:ant-\w{3,8}-|proj-|or-v1-)?(?P<secret>[\w-]{32,255})",
        r"k_live_(?P<secret>(?<!pk_live_)[A-Za-z0-9]{20,120})",
        r"xox[abprs]-(?P<secret>[\w-]{20,120})",
        r"hooks\.slack\.com/services/T\w{6,12}/B\w{6,12}/(?P<secret>\w{24})",
        r"AIza(?P<secret>[\w-]{35})",
        r"hf_(?P<secret>[A-Za-z0-9]{34})\b",
        r"npm_(?P<secret>[A-Za-z0-9]{36})\b",
        r"SG\.(?P<secret>[\w-]{22}\.[\w-]{43})",
        r"Bearer (?P<secret>[A-Za-z0-9]{32,255})(?![\w.-])",
        r"://[\w.-]{1,40}:(?P<secret>[A-Za-z0-9]{12,80})@",
        # Whole lines of base64 only: masking must not hide the prose that follows a key from its reviewer.
        r"PRIVATE KEY-----(?:\s|\\n){1,40}(?P<secret>[A-Za-z0-9+/]{40,80}(?:(?:\s|\\n){0,40}+[A-Za-z0-9+/=]{40,80}){0,200}+"
        r"(?:(?:\s|\\n){0,40}+[A-Za-z0-9+/=]{1,40}(?=(?:\s|\\n){0,40}-----END))?)",
        *(
            rf"{name}[\"']? ?[:=] ?[\"']?(?P<secret>(?=[\w+/]{{0,80}}[A-Z])(?=[\w+/]{{0,80}}[a-z])[A-Za-z0-9+/]{{24,80}}|[0-9a-f]{{32,64}})(?![\w.(-])"
            for word in ("secret", "access_key", "secret_key", "api_key", "apiKey", "password", "_token")
            for name in (word, word.upper())
        ),
    )
]
_PLACEHOLDER = re.compile(r"example|sample|your|dummy|fake|placeholder|redacted|xxxx|12345|abcde|0000", re.IGNORECASE)


def _looks_real(secret: str) -> bool:
    head = secret[:60]
    switches = sum((a.isdigit(), a.isupper()) != (b.isdigit(), b.isupper()) for a, b in pairwise(head))
    is_random = len(set(head)) >= 10 and (head.isupper() or switches >= len(head) / 5 and any(map(str.isdigit, head)))
    return is_random and not _PLACEHOLDER.search(head)


def find_secrets(text: str) -> Iterator[re.Match[str]]:
    return (match for shape in _SHAPES for match in shape.finditer(text) if _looks_real(match["secret"]))


def masked(text: str) -> str:
    """With the same length and lines, so that findings still point to the right place."""
    parts, end = [], 0
    for start, stop in sorted(match.span("secret") for match in find_secrets(text)):
        if stop > end:
            start = max(start, end)
            parts += [text[end:start], re.sub(r"\S", "*", text[start:stop])]
            end = stop
    return "".join(parts) + text[end:]
