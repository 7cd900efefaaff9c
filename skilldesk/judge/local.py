"""The local judge: a reading of the text's form, without a model. It cannot tell whether advice is true."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from skilldesk.skills.findings import Finding
from skilldesk.skills.frontmatter import Document
from skilldesk.store.records import Assessment, Criterion
from skilldesk.text.display import counted, estimated_tokens
from skilldesk.text.secrets import masked
from skilldesk.text.words import first_sentence, stems, telling_stems

RUBRIC = "local-1"
_WEIGHTS = {"description": 0.3, "knowledge": 0.3, "steps": 0.25, "concision": 0.15}
_WHEN = re.compile(r"\b(?:when|whenever|use (?:for|to|this|it)|trigger|cuando)|사용|使用|当|場合", re.IGNORECASE)
_SPECIFIC = re.compile(
    r"`[^`\n]{2,80}`|(?<=\s)--\w+|https?://|\w[_/.]\w|[a-z][A-Z]|\b\d+(?:\.\d+)? ?(?:%|ms|px|[KMG]B|s\b)"
)
_STEP = re.compile(r"^ {0,8}(?:\d{1,2}[.)] |- \[|#{2,4} (?:step|phase|\d))", re.IGNORECASE | re.MULTILINE)
_FAILURE = re.compile(
    r"\b(?:error|fail|pitfall|gotcha|troubleshoot|never|do not|don't|avoid|instead|otherwise|verify|unless)"
)
_FILLER = re.compile(
    r"best practices|as needed|as appropriate|high.quality|it is important|be (?:helpful|thorough|careful)|various"
    r"|world.class|cutting.edge|lorem ipsum|\btodo\b|do your best|step by step|carefully"
)
_DATED = re.compile(
    r"\b(?:claude-(?:instant|2|3)[\w.-]*|gpt-3\.5[\w-]*|gpt-4-(?:turbo|32k|vision|\d{4})|text-davinci[\w-]*|gemini-1\.[05]"
    r"|python ?(?:2\.7|3\.[5-8])\b|node(?:\.js)? ?v?1[0-6]\b|ubuntu[ :-]?1[68]\.04|actions/\w+@v[12]\b|create-react-app"
    r"|openai\.(?:chat)?completion\.create|setup\.py install)"
)
_KEYWORD_RUN = 25


def _rising(amount: float, half: float) -> float:
    """From 0 towards 1, passing a half at `half`: more always counts, but ever less."""
    return amount / (amount + half)


def _stuffing(text: str) -> float:
    """The share of words that stand in long runs with no grammar, as a list of keywords does."""
    words = re.findall(r"[a-z]{2,}|[^a-z\s,;#-]", text.lower())
    grammar = {word for word in set(words) if not word.isalpha() or not word.isascii() or not stems(word)}
    stuffed = run = 0
    for word in [*words, "."]:
        if word in grammar or word == ".":
            stuffed, run = stuffed + (run if run >= _KEYWORD_RUN else 0), 0
        else:
            run += 1
    return stuffed / (len(words) or 1)


def _description(text: str) -> tuple[float, str]:
    telling, says_when = len(telling_stems(text)), bool(_WHEN.search(text))
    counts = Counter(stems(text))
    repeats = sum(count - 3 for count in counts.values() if count > 3) / (counts.total() or 1)
    padding = max(_stuffing(text), repeats)
    level = (0.9 * _rising(min(telling, 30), 7) + 0.27 * says_when * min(1, telling / 6)) * (
        1 - min(0.9, 1.6 * padding)
    )
    reason = f"{counted(telling, 'telling word')}; it {'says' if says_when else 'does not say'} when to use it"
    return level * (0.8 if len(text) > 1024 else 1), reason + ("; padded with keywords." if padding > 0.15 else ".")


def judge_locally(document: Document, findings: Sequence[Finding]) -> tuple[int, int, Assessment]:
    """Quality and freshness from 0 to 100, and the details of a verdict."""
    body = document.body[:60_000]
    lowered, size = body.lower(), len(body.encode())
    specifics, examples = len(set(_SPECIFIC.findall(body))), body.count("```") // 2
    steps, failures = len(_STEP.findall(body)), len(_FAILURE.findall(lowered))
    broken = sum(finding.rule == "broken-reference" for finding in findings)
    tokens = estimated_tokens(document.body)
    # Prose compresses to about a third; repeated filler to far less.
    variety = min(1, len(zlib.compress(body.encode(), 1)) / (size or 1) / 0.28)
    filler = min(0.7, len(_FILLER.findall(lowered)) * 150 / (size + 300))
    stuffing = _stuffing(body)
    substance = variety * (1 - filler) * (1 - min(0.8, 0.1 * bool(stuffing) + 2 * stuffing))
    criteria = {
        "description": _description(document.description),
        "knowledge": (
            substance * (0.75 * _rising(specifics, 14) + 0.35 * _rising(examples, 2)) * (1 - 0.2 * _rising(broken, 2)),
            f"{counted(specifics, 'specific')}, such as commands and names; {counted(examples, 'code example')}.",
        ),
        "steps": (
            substance * (0.5 * _rising(steps, 3) + 0.62 * _rising(failures, 3)),
            f"{counted(steps, 'numbered step')}; {counted(failures, 'mention')} of checks or of what goes wrong.",
        ),
        "concision": (
            substance * min(1, tokens / 250) * min(1, (4000 / (tokens or 1)) ** 0.7),
            f"About {tokens:,} tokens{'; repetitive or padded' if substance < 0.8 else ''}.",
        ),
    }
    dated = sorted(set(_DATED.findall(lowered)))
    freshness = 1 - 0.8 * _rising(len(dated), 2)
    criteria["freshness"] = (
        freshness,
        f"It names {', '.join(dated[:6])}." if dated else "No known old version or model.",
    )
    details = Assessment(
        first_sentence(masked(document.description)),
        [Criterion(name, 1 + round(4 * min(level, 1)), reason) for name, (level, reason) in criteria.items()],
    )
    quality = sum(weight * min(criteria[name][0], 1) for name, weight in _WEIGHTS.items())
    return round(100 * quality), round(100 * freshness), details
