"""Recognising and masking real-looking secrets.

The patterns and the names of credentials come from detect-secrets. Its scanner is never run, because that obeys
comments in the text, and can send a secret to its service to verify it.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from skilldesk.text.placeholders import (
    encodes_a_sample,
    is_generated,
    is_passphrase,
    is_real_password,
    is_real_token,
    reads_as_sample,
)

# The name of the rule in stored findings.
SECRET_RULE = "secret"

# The library's patterns are slow, and some are quadratic, so they see only long words and the text just before each.
_WORD_CHARACTERS = (string.ascii_letters + string.digits + "_-+/=.").encode()
_AS_WORDS = bytes(ord("w") if byte in _WORD_CHARACTERS else ord(" ") for byte in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"w{0,4000}")
_DIGIT_OR_CAPITALS = re.compile(r"[0-9]|[A-Z]{20}")
# So many characters before a secret may say what it is.
_LEAD = 60
# This part of a token stays readable, so that a reviewer can tell whose it is.
_PREFIX = re.compile(r"(?:https://)?hooks.*/|[a-z]{2,4}[_-](?:live_)?|SG\.|.{4}")
_REST_OF_TOKEN = re.compile(r"[\w-]{0,255}", re.ASCII)

# What the library lacks. Each starts with a literal, which the regex engine finds at the speed of a substring search.
_OTHER_TOKENS = [
    re.compile(shape)
    for shape in (
        r"sk-(?<![\w-]sk-)(?:ant-\w{3,8}-|proj-|or-v1-)?(?P<secret>[\w-]{32,255})",
        r"github_pat_(?P<secret>\w{40,255})",
        r"glpat-(?P<secret>[\w-]{20,60})",
        r"AIza(?P<secret>[\w-]{35})",
        r"hf_(?P<secret>[A-Za-z0-9]{34})\b",
        r"whsec_(?P<secret>[A-Za-z0-9+/]{32,64})",
        r"pypi-(?P<secret>AgE[\w-]{50,255})",
        r"sig=(?<=[?&]sig=)(?P<secret>[A-Za-z0-9%+/]{43,80})",
        r"://(?P<secret>\w{32,100})@",
        r"Authorization: Basic (?P<secret>[A-Za-z0-9+/]{20,255}=*)",
        r"-key [\"']?(?P<secret>[A-Za-z0-9+/]{86}==)",
        r"Bearer (?P<secret>[A-Za-z0-9]{32,255})(?![\w.-])",
        # The library finds only a key's first line. Take whole lines of base64, to hide no prose from the reviewer.
        r"PRIVATE KEY-----(?:\s|\\n){1,40}(?P<secret>[A-Za-z0-9+/]{40,80}"
        r"(?:(?:\s|\\n){0,40}+[A-Za-z0-9+/=]{40,80}){0,200}+"
        r"(?:(?:\s|\\n){0,40}+[A-Za-z0-9+/=]{1,40}(?=(?:\s|\\n){0,40}-----END))?)",
    )
]
# The library knows these only when they are whole, but most of a token is still too much to show.
_PART_OF_A_TOKEN = re.compile(
    r"gh[pousr]_[A-Za-z0-9]{30}|[rs]k_live_[A-Za-z0-9]{20}|xox[abprs]-[\w-]{20}|hooks\.slack\.com/services/[\w/]{40}"
)
# The library's pattern for an address misses a password that holds punctuation.
_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,80}:(?P<secret>[^\s/\"'`]{1,200})@")
_CURL_USER = re.compile(r"-(?<=\s-)(?:u ?|-user[ =])[\"']?[^\s:\"']{1,80}:(?P<secret>[^\s\"'`]{1,200})")
_MYSQL_PASSWORD = re.compile(
    r"(?:mysql|mariadb)[\w-]{0,10} (?:(?:[^\n|;&`]|(?<=\\)\n){0,200}? )?-p[\"']?(?P<secret>[^\s\"'`]{1,200})"
)
# A whole line of an environment file or a shell script.
_ENVIRONMENT_PASSWORD = re.compile(r"(?:_PASS|PASSWORD|PASSWD)=[\"']?(?P<secret>[\w-]{1,200})[\"']?\r?$", re.MULTILINE)
# Both are in characters.
_LONGEST_COMMAND = 500
_SHORTEST_KEY = 20
# The value is in a lookahead because it may hold the next assignment, as a query string does.
_ASSIGNED = re.compile(
    r"(?:[:=]|(?<=--password) )(?=(?:>|\*\* )? {0,20}"
    r"(?:(?P<quote>[\"'`])(?P<quoted>\S{7,200}?)(?P=quote)|[\"'`]?(?P<bare>[^\s\"'`,;\\]{7,200})))"
)
# Every name of a credential holds one of these, which are quicker to look for.
_PART_OF_A_NAME = re.compile("pass|pwd|key|secret|token|auth|contrase")
_OTHER_NAMES = (
    r"(?:api|access|secret|subscription)[_-]?key",
    r"(?:api|auth|access|bot)[_-]?token",
    r"azure\w{0,30}key",
    r"_(?:pass|auth)",
)
_NAME_SUFFIX = r"(?:[_-](?:prod|production|live|staging|dev|base))?"
_CALL = re.compile(r"[a-z)]\.[a-z_]+\(\d*\)")
_ETHEREUM_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")
_TEST_NAME = re.compile(r"\b(?:TEST_|test_|test(?=[A-Z]))\w{1,40} *\Z")
_PASSWORD_NAME = re.compile("pass|pwd|contrase", re.IGNORECASE)
_TOKEN = re.compile(r"[\w+/~-][\w+/~.-]{18,}[\w+/~-]={0,2}(?![\w(]|\.[\w.])", re.ASCII)


@dataclass(frozen=True, order=True)
class Secret:
    start: int
    stop: int
    # The text before it that says what it is.
    label: str
    # Whether it reads as an example's or a test's. It is masked all the same.
    is_sample: bool = False


def find_secrets(text: str) -> list[Secret]:
    """Returns them in order, and joins those that overlap."""
    secrets: list[Secret] = []
    for secret in sorted([*_known_tokens(text), *_other_tokens(text), *_logins(text), *_assignments(text)]):
        if not secrets or secret.start >= secrets[-1].stop:
            secrets.append(secret)
        else:
            # A service's own token is real, whatever its variable is called.
            last = secrets[-1]
            secrets[-1] = replace(last, stop=max(last.stop, secret.stop), is_sample=last.is_sample and secret.is_sample)
    return [replace(one, is_sample=True) if encodes_a_sample(text[one.start : one.stop]) else one for one in secrets]


def masked(text: str) -> str:
    """Keeps the text's length and lines, so that findings still point to the right place."""
    parts = []
    end = 0
    for secret in find_secrets(text):
        parts.append(text[end : secret.start])
        parts.append(re.sub(r"\S", "*", text[secret.start : secret.stop]))
        end = secret.stop
    return "".join(parts) + text[end:]


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    # Importing the library takes a tenth of a second, which most commands need not spend.
    from detect_secrets.plugins import (
        artifactory,
        aws,
        discord,
        github_token,
        jwt,
        mailchimp,
        npm,
        sendgrid,
        slack,
        square_oauth,
        stripe,
    )

    detectors = (
        artifactory.ArtifactoryDetector,
        aws.AWSKeyDetector,
        discord.DiscordBotTokenDetector,
        github_token.GitHubTokenDetector,
        jwt.JwtTokenDetector,
        mailchimp.MailchimpDetector,
        npm.NpmDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        square_oauth.SquareOAuthDetector,
        stripe.StripeDetector,
    )
    return [_PART_OF_A_TOKEN, *(pattern for detector in detectors for pattern in detector().denylist)]


@cache
def _credential_name() -> re.Pattern[str]:
    from detect_secrets.plugins.keyword import DENYLIST

    names = "|".join([*DENYLIST, *_OTHER_NAMES])
    return re.compile(rf"(?:{names}){_NAME_SUFFIX}[\"'\]]{{0,2}} *:?$", re.IGNORECASE)


def _known_tokens(text: str) -> Iterator[Secret]:
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_AS_WORDS)):
        if not _DIGIT_OR_CAPITALS.search(text, *word.span()):
            continue
        for pattern in _token_patterns():
            for match in pattern.finditer(text, max(0, word.start() - _LEAD), word.end()):
                secret = _token_in(text, match)
                if secret.stop > word.start() and is_real_token(text[secret.start : secret.stop]):
                    yield secret


def _token_in(text: str, match: re.Match[str]) -> Secret:
    """Some of the library's patterns capture the token, some only its prefix, and some stop before its end."""
    if match.lastindex and len(match[match.lastindex]) >= 10:
        start, stop = match.span(match.lastindex)
    else:
        start, stop = match.span()
        if prefix := _PREFIX.match(text, start, stop):
            start = prefix.end()
    if rest := _REST_OF_TOKEN.match(text, stop):
        stop = rest.end()
    return Secret(start, stop, text[match.start() : start])


def _other_tokens(text: str) -> Iterator[Secret]:
    for pattern in _OTHER_TOKENS:
        for match in pattern.finditer(text):
            if is_real_token(match["secret"]):
                yield _captured(match)


def _logins(text: str) -> Iterator[Secret]:
    for match in _ENVIRONMENT_PASSWORD.finditer(text):
        if is_passphrase(match["secret"]):
            yield _captured(match)
    matches = [*_IN_ADDRESS.finditer(text), *_MYSQL_PASSWORD.finditer(text)]
    for match in _CURL_USER.finditer(text):
        if "curl" in text[max(0, match.start() - _LONGEST_COMMAND) : match.start()]:
            matches.append(match)
    for match in matches:
        password = match["secret"]
        if is_real_password(password) or is_real_token(password) or is_passphrase(password):
            yield _captured(match)


def _captured(match: re.Match[str]) -> Secret:
    start, stop = match.span("secret")
    return Secret(start, stop, match.string[match.start() : start])


def _assignments(text: str) -> Iterator[Secret]:
    for match in _ASSIGNED.finditer(text):
        lead = max(0, match.start() - _LEAD)
        if not _PART_OF_A_NAME.search(text[lead : match.start()].lower()):
            continue
        name = _credential_name().search(text, lead, match.start())
        if not name:
            continue
        group = "quoted" if match["quoted"] else "bare"
        value = match[group]
        if match["bare"] and not name[0].isupper() and _CALL.search(value):
            continue
        start = match.start(group)
        label = text[name.start() : start]
        token = _TOKEN.match(value)
        is_password = _PASSWORD_NAME.search(name[0]) and is_real_password(value)
        is_key = match["quoted"] and len(value) >= _SHORTEST_KEY and is_generated(value)
        is_in_example = match["quoted"] and reads_as_sample(value) and not name[0].isupper()
        is_address = name[0].startswith("token") and _ETHEREUM_ADDRESS.fullmatch(value)
        is_sample = bool(is_in_example or is_address or _TEST_NAME.search(text, lead, match.start()))
        if is_password or is_key:
            yield Secret(start, start + len(value), label, is_sample)
        elif token and is_real_token(token[0]):
            yield Secret(start, start + token.end(), label, is_sample)
