"""Telling a secret from what documentation puts in its place."""

import base64
import re

_MADE_UP = re.compile(
    r"example|sample|your|dummy|fake|placeholder|redacted|xxxx|12345|abcde|0000|\benv\.|\.\.\.|^--[a-z]+-",
    re.IGNORECASE,
)
_PUBLISHED = (
    # The subject and the signature of jwt.io's token.
    ".eyJzdWIiOiIxMjM0NTY3ODkw",
    "SflKxwRJSMeKKF2QT4fw",
    # The key of Azure's storage emulator.
    "Eby8vdM02xNOcqFlqUwJ",
    # The first accounts of Hardhat and Anvil.
    "0xac0974bec39a17e36ba4",
    "0x59c6995e998f97a5a004",
)
_ENCODED = re.compile(r"[A-Za-z0-9+/]{7,200}(?==*$)")
_UNSIGNED = (".SIGNATURE", ".signature")
# In characters. The longer a real secret is, the likelier it is to spell a placeholder by chance.
_HEAD = 60
_CODE = re.compile(r"^[$%/~.!]|[(){}\[\]<>|]|\*\*|://|^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$|^[A-Z]+[0-9]*(_[A-Z]+[0-9]*)+$")
_SAMPLE_WORDS = frozenset("pass password secret secure demo temp test welcome".split())
_WELL_KNOWN_SAMPLE = re.compile(r"(?:s3cr3t|hunter2)\W?", re.IGNORECASE)
_TEMPLATE = re.compile(r"^\W?(\$[({]|\{\{|%\()|\.\*|\[A-Z|\[a-z|://")
# Three or more letters in one case, with a vowel among them.
_WORD = re.compile(r"[A-Z]?(?=[a-z]*[aeiou])[a-z]{3,}|(?=[A-Z]*[AEIOU])[A-Z]{3,}(?![a-z])")
_STOCK_WORDS = (
    "p[a@]ssw[o0]rd|passwd|pass|word|pwd|secret|secure|strong|super|very|change|me|my|new|old|wrong|valid|invalid|"
    "test|demo|dev|local|temp|admin|root|user|app|db|postgres|mysql|redis|token|key|abc|foo|bar"
)
# Documentation's passwords nearly always say what they are, or what to do with them.
_SELF_DESCRIBING = re.compile("pass|pwd|secret|token|key|credential|change|replace|here", re.IGNORECASE)
_SHORTEST_PASSPHRASE = 14
_LONG_PART = 16
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
# Such as settings, AUTH0, S3 and k8s.
_SIMPLE_NAME = re.compile(r"[A-Z]?[a-z]*\d{0,4}[a-z]*|[A-Z]*\d{0,4}[A-Z]*")
_STOCK_PASSWORD = re.compile(rf"(?:{_STOCK_WORDS}|[^a-z])*+", re.IGNORECASE)


def is_real_token(token: str) -> bool:
    """Whether it looks as random as what a service issues."""
    head = token[:_HEAD]
    if len(set(head)) < 10 or _is_known_to_be_no_secret(token) or _CODE.search(head.lstrip("/").replace(".", "")):
        return False
    if head.isupper() and head.isalnum():
        return True
    switches = len(re.findall(r"\d+|[A-Z]+|[^\dA-Z]+", head)) - 1
    return switches >= len(head) / 5 and any(map(str.isdigit, head))


def is_real_password(password: str) -> bool:
    """People choose passwords, so one need not look random. A word with no digit cannot be told from a variable."""
    if is_generated(password):
        return True
    return len(password) >= 7 and any(map(str.isdigit, password)) and _may_be_chosen(password)


def is_generated(value: str) -> bool:
    """Whether it looks like a password generator's work, which may hold any punctuation and no digit."""
    head = value[:_HEAD]
    if len(head) < 11 or not head.isascii() or len(set(head)) < min(20, len(head) * 0.6):
        return False
    if _is_known_to_be_no_secret(value) or _TEMPLATE.search(head) or _STOCK_PASSWORD.fullmatch(head):
        return False
    return len(re.findall(r"[A-Za-z]", head)) >= len(head) / 3 and not _is_mostly_words(head)


def reads_as_sample(password: str) -> bool:
    """Whether it is made of words, and ends in 123 or has one such as "demo"."""
    spelt = password.replace("@", "a")
    has_sign = re.search(r"123\W?$", spelt) or _SAMPLE_WORDS.intersection(map(str.lower, _WORD.findall(spelt)))
    return bool((has_sign and _is_mostly_words(spelt)) or _WELL_KNOWN_SAMPLE.fullmatch(password))


def encodes_a_sample(value: str) -> bool:
    """Whether it is base64 for words such as "your_password"."""
    encoded = _ENCODED.search(value[-200:])
    # No bytes are encoded in such a length.
    if not encoded or len(encoded[0]) % 4 == 1:
        return False
    text = base64.b64decode(encoded[0] + "==").decode("ascii", "replace")
    is_text = text.isascii() and text.isprintable()
    return is_text and bool(_STOCK_PASSWORD.fullmatch(text) or re.search("test|your|example|_pass", text))


def is_passphrase(value: str) -> bool:
    """Whether it is long and no placeholder. That is enough where a variable would need a sigil, as in an address."""
    is_long = len(value) >= _SHORTEST_PASSPHRASE and len(set(value)) >= 7
    return is_long and not _SELF_DESCRIBING.search(value) and _may_be_chosen(value)


def _may_be_chosen(password: str) -> bool:
    is_stand_in = _MADE_UP.search(password) or _CODE.search(password) or _STOCK_PASSWORD.fullmatch(password)
    return password.isascii() and not is_stand_in


def _is_known_to_be_no_secret(value: str) -> bool:
    head = value[:_HEAD]
    is_public = value.endswith(_UNSIGNED) or any(part in value for part in _PUBLISHED)
    return bool(is_public or _MADE_UP.search(head)) or _is_dotted_name(head)


def _is_mostly_words(text: str) -> bool:
    return sum(len(word) for word in _WORD.findall(text)) >= len(text) / 2


def _is_dotted_name(text: str) -> bool:
    """Whether it reads as `settings.AUTH0_API_KEY` does. Some tokens hold dots too, but between random parts."""
    if not _DOTTED.fullmatch(text):
        return False
    return all(_is_name(part) for part in re.split("[._]", text))


def _is_name(part: str) -> bool:
    # A long random part can spell words by chance.
    if len(part) >= _LONG_PART and is_real_token(part):
        return False
    return bool(_SIMPLE_NAME.fullmatch(part)) or _is_mostly_words(part)
