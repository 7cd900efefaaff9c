"""The local judge: a reading of the text's form, without a model. It cannot tell whether advice is true."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from skilldesk.skills.findings import Finding
from skilldesk.skills.frontmatter import Document
from skilldesk.store.records import Assessment, Criterion
from skilldesk.text.display import counted, estimated_tokens
from skilldesk.text.secrets import masked
from skilldesk.text.sentences import first_sentence
from skilldesk.text.words import stems, telling_stems

RUBRIC = "local-2"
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
_MOST_CHARACTERS_READ = 60_000
_WORDS_IN_A_KEYWORD_RUN = 25


class _Rating(NamedTuple):
    # From 0 to about 1.
    level: float
    reason: str


def judge_locally(document: Document, findings: Sequence[Finding]) -> tuple[int, int, Assessment]:
    """Returns quality and freshness from 0 to 100, and the details of a verdict."""
    body = document.body[:_MOST_CHARACTERS_READ]
    substance = _substance(body)
    ratings = {
        "description": _description(document.description),
        "knowledge": _knowledge(body, substance, findings),
        "steps": _steps(body, substance),
        "concision": _concision(estimated_tokens(document.body), substance),
        "freshness": _freshness(body),
    }
    criteria = [Criterion(name, 1 + round(4 * min(level, 1)), reason) for name, (level, reason) in ratings.items()]
    quality = sum(weight * min(ratings[name].level, 1) for name, weight in _WEIGHTS.items())
    details = Assessment(first_sentence(masked(document.description)), criteria)
    return round(100 * quality), round(100 * ratings["freshness"].level), details


def _description(text: str) -> _Rating:
    telling = len(telling_stems(text))
    level = 0.9 * _rising(min(telling, 30), 7)
    reason = counted(telling, "telling word")
    if _WHEN.search(text):
        level += 0.27 * min(1, telling / 6)
        reason += "; it says when to use it"
    else:
        reason += "; it does not say when to use it"
    counts = Counter(stems(text))
    repeats = sum(count - 3 for count in counts.values() if count > 3) / (counts.total() or 1)
    padding = max(_stuffing(text), repeats)
    level *= 1 - min(0.9, 1.6 * padding)
    if padding > 0.15:
        reason += "; padded with keywords"
    if len(text) > 1024:
        level *= 0.8
    return _Rating(level, f"{reason}.")


def _knowledge(body: str, substance: float, findings: Sequence[Finding]) -> _Rating:
    specifics = len(set(_SPECIFIC.findall(body)))
    # An estimate will do, and parsing every skill would make this judge a third slower.
    examples = body.count("```") // 2
    broken = [finding.rule for finding in findings].count("broken-reference")
    return _Rating(
        substance * (0.75 * _rising(specifics, 14) + 0.35 * _rising(examples, 2)) * (1 - 0.2 * _rising(broken, 2)),
        f"{counted(specifics, 'specific')}, such as commands and names; {counted(examples, 'code example')}.",
    )


def _steps(body: str, substance: float) -> _Rating:
    steps = len(_STEP.findall(body))
    failures = len(_FAILURE.findall(body.lower()))
    return _Rating(
        substance * (0.5 * _rising(steps, 3) + 0.62 * _rising(failures, 3)),
        f"{counted(steps, 'numbered step')}; {counted(failures, 'mention')} of checks or of what goes wrong.",
    )


def _concision(tokens: int, substance: float) -> _Rating:
    return _Rating(
        substance * min(1, tokens / 250) * min(1, (4000 / (tokens or 1)) ** 0.7),
        f"About {tokens:,} tokens{'; repetitive or padded' if substance < 0.8 else ''}.",
    )


def _freshness(body: str) -> _Rating:
    dated = sorted(set(_DATED.findall(body.lower())))
    reason = f"It names {', '.join(dated[:6])}." if dated else "No known old version or model."
    return _Rating(1 - 0.8 * _rising(len(dated), 2), reason)


def _substance(body: str) -> float:
    """Rates from 0 to 1 how free the text is of repetition, filler and lists of keywords."""
    data = body.encode()
    # Prose compresses to about a third; repeated filler to far less.
    variety = min(1, len(zlib.compress(data, 1)) / (len(data) or 1) / 0.28)
    filler = min(0.7, len(_FILLER.findall(body.lower())) * 150 / (len(data) + 300))
    stuffing = _stuffing(body)
    penalty = min(0.8, 0.1 + 2 * stuffing) if stuffing else 0
    return variety * (1 - filler) * (1 - penalty)


def _stuffing(text: str) -> float:
    """Returns the share of words that stand in long runs with no grammar, as a list of keywords does."""
    words = re.findall(r"[a-z]{2,}|[^a-z\s,;#-]", text.lower())
    keywords = {word for word in set(words) if word.isalpha() and word.isascii() and stems(word)}
    runs = (len(list(run)) for is_keyword, run in groupby(words, keywords.__contains__) if is_keyword)
    return sum(run for run in runs if run >= _WORDS_IN_A_KEYWORD_RUN) / (len(words) or 1)


def _rising(amount: float, half: float) -> float:
    """Goes from 0 towards 1, passing a half at `half`: more always counts, but ever less."""
    return amount / (amount + half)
