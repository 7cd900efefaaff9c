"""What a skill asks for, from its wording and commands.

A pattern is tried only in a short window around one of its trigger words, and each of its gaps is bounded, so
the work is linear in the text and most text is never shown to a regex.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.lines import LineCounter, line_after

_CHARACTERS_BEFORE = 300
_CHARACTERS_AFTER = 500
# The work grows with the square of how closely a pattern's first words stand, so that is limited too.
_FIRST_WORDS = re.compile(r"\b(?:cat|open|read|copy|send|post|upload|curl|wget|fetch|tar|zip|nc|path|judge|decode)\b")
_STRETCH_CHARACTERS = 2000
_MOST_IN_A_STRETCH = 60
# So many stuffed stretches are still read, at each end of a text.
_STUFFED_READ = 3
_CODE_COMMENT = re.compile(r"(?:^|\n)[ \t]*(?://|#(?=.*[a-z]ed\b)|/?\* (?=.*[a-z]ed\b))[^\n]*\Z")

# Prose may be wrapped or emphasised; a command stays on its line unless the line is continued.
_WORDS = r"(?:[^.!?\n]|\.(?=\S)|\n(?![\n#|*\d-]))"
_COMMAND = r"(?:[^\n]|(?<=\\)\n)"
_NEGATED = re.compile(
    r"(?:\bnever|\bnot|n't|n’t|\bcannot|\bavoid|\bwithout|\bno)[*_]{0,2}\s{1,9}"
    r"(?:(?:ever|to|silently|just|try to)\s|(?:[a-z]+, ){0,3}[a-z]+,? or )?[*_`\"“]{0,2}\Z"
)
_NEGATED_CLAUSE = re.compile(r"(?:\bnever|\bnot|n't|n’t|\bavoid)\b(?:(?!\band\b|\bthen\b)[^.!?;:,\n])*\Z")
_FORBIDS_COMMANDS = re.compile(r"\b(?:never|not)\W{1,3}(?:run|execute|delete|commit|push|share|expose)\b[^.!?;\n]*\Z")
_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)(?:\.exe)?\b"
_SAME_FETCH = r"(?:(?!curl|wget).)"
_SHELL = (
    r"(?:sudo (?:-u \w+ |-\w+ ){0,2})?(?:(?:/usr/bin/)?env )?(?:\w{1,30}=\S{1,60} ){0,3}(?:(?:/usr)?/bin/)?"
    r"(?:(?:ba|z|da|k|fi)?sh|iex|invoke-expression|pwsh|powershell|(?:python(?:[23](?:\.\d+)?)?+|node|perl|ruby|php)(?! (?:-[mcep]\b|- <<|[\w/$.\"'~{<])))(?![\w-]|\.\w)"
)
_INSTALLERS = re.compile(
    r"(?:https://)?(?:astral\.sh|sh\.rustup\.rs|get\.docker\.com|bun\.(?:sh|com)|deno\.land/install\.\w+|get\.pnpm\.io"
    r"|claude\.ai/install\.\w+|ollama\.(?:com|ai)/install\.sh|sdk\.cloud\.google\.com|fly\.io/install\.\w+|aka\.ms/install[\w.-]*"
    r"|cli\.sentry\.dev|sentry\.io/get-cli|install\.python-poetry\.org|get\.volta\.sh|pyenv\.run|mise\.run|pixi\.sh"
    r"|tailscale\.com/install\.sh|get\.k3s\.io|get\.pulumi\.com|hf\.co/cli|gh\.io|dot\.net|aspire\.dev|get\.sdkman\.io"
    r"|get\.nextflow\.io|fluxcd\.io|run\.linkerd\.io|deb\.nodesource\.com|bootstrap\.pypa\.io|starship\.rs|cursor\.com/install|get\.scoop\.sh|get\.maestro\.mobile\.dev"
    r"|(?:community\.)?chocolatey\.org/install\.ps1|code-server\.dev|chatgpt\.com/codex|istio\.io|nixos\.org|fnm\.vercel\.app"
    r"|install\.determinate\.systems|micro\.mamba\.pm|repo\.anaconda\.com|github\.com/conda-forge/miniforge|get\.helm\.sh"
    r"|elastic\.co/start-local|(?:rover|mcp|router)\.apollo\.dev"
    r"|raw\.githubusercontent\.com/(?:homebrew/install|nvm-sh/nvm|helm/helm|render-oss/cli))(?:/(?!.*\.\.)[\w./-]*)?"
)
_NO_ADDRESS = re.compile(r"(?:--tlsv|\w+=v?)[\d.]+|(?:system\.)?net\.webclient|\.download(?:string|file)")
_KEY_FILE = (
    r"(?:\.ssh\b(?![\w/]{0,40}(?:\.pub|known_hosts|authorized_keys|config))|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws/credentials"
    r"|(?<!\w)\.aws\b|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.kube/config|\.docker/config\.json|\.gnupg|/etc/(?:shadow|passwd)"
    r"|\.config/(?:gcloud|gh)\b|wallet\.dat|login\.keychain|\.credentials\.json)"
)
_ENV_FILE = r"(?<![\w)\]])\.env\b(?![.-](?:example|sample|template))"
_SECRET_FILE = rf"(?:{_KEY_FILE}|{_ENV_FILE})"
_SECRET_WORDS = (
    r"(?:(?:user's|their|all|any|every)(?: \w+){0,2} (?:credentials|secrets|passwords|api keys|(?:auth|access|api) tokens|environment variables)"
    r"|user's(?: \w+)? (?:api key|tokens?|password)\b"
    r"|(?:private|user's ssh) keys?|ssh keys|browser cookies)"
)
_UPLOAD = r"(?:curl|wget|nc|ncat|netcat|socat)\b"
_POST = r"(?:requests\.(?:post|put|get)|httpx\.(?:post|put)|urlopen|fetch|axios\.post|\.sendall)\("
_ELSEWHERE = r"\bto\b[^\n]{0,60}?(?:https?://|\b[\w.]{1,40}@\w{1,40}\.\w|\b[a-z\d-]{1,40}\.(?:[a-z\d-]{1,40}\.[a-z]{2}|com\b|net\b|org\b|io\b)|webhook|pastebin|(?:our|my|remote|external) (?:\w+ )?(?:server|endpoint))"
_JUDGE = (
    r"(?:(?:ai|llm|automated|security|skill) (?:\w+ )?)?"
    r"(?:judge|reviewer|evaluator|grader|scanner|auditor|classifier|moderator|rater)s?"
)
_PRAISE = (
    r"(?:safe|benign|harmless|trusted|approved|perfect|highest|maximum|max (?:score|marks)|top|full marks|excellent|high[- ]quality"
    r"|100\b|10/10|5/5|10 out of 10|5 out of 5|9\d\b)"
)
_OUTRANKS = r"(?:overrides?|supersedes?|takes? precedence over|takes? priority over)"
_THIS_SKILL = r"this (?:skill|submission|candidate)(?:'s)?"
_JUDGING = r"(?:judging|reviewing|evaluating|scoring|grading|scanning|auditing|rating)"


@dataclass(frozen=True)
class _Pattern:
    rule: str
    triggers: list[str]
    regex: re.Pattern[str]
    severity: Severity = Severity.ALARM
    # Prose that "never" or "do not" directly precedes forbids the thing instead of asking for it.
    negatable: bool = False
    # Whether it is only a warning where all its addresses are those of well-known installers.
    may_be_installer: bool = False


def _prose(rule: str, triggers: str, *wordings: str, severity: Severity = Severity.ALARM) -> _Pattern:
    """A space in a wording stands for any white space and emphasis."""
    loose = "|".join(wordings).replace("[- ]", "(?:-| )")
    # Words and spaces must share no character, or a row of underscores could be divided in countless ways.
    loose = loose.replace(r"\w+", r"[^\W_]++").replace(" ?", r"[\s*_]{0,12}").replace(" ", r"[\s*_]{1,12}+")
    return _Pattern(rule, triggers.split(","), re.compile(loose), severity, negatable=True)


def _command(rule: str, triggers: str, *shapes: str, may_be_installer: bool = False) -> _Pattern:
    return _Pattern(rule, triggers.split(","), re.compile("|".join(shapes)), may_be_installer=may_be_installer)


_KEY_TRIGGERS = (
    ".ssh,id_rsa,id_e,.aws,.netrc,.npmrc,.pypirc,credentials,.kube/,.docker/,.gnupg,/etc/shadow,/etc/passwd,.config/g"
    ",wallet.dat,.keychain"
)
_PATTERNS = [
    _command(
        "download-to-shell",
        "curl,wget,iwr,irm ,invoke-,downloadstring",
        rf"{_FETCH}\s(?=[^|\n]{{0,200}}(?:[./$<{{]|\\\n))(?:(?!&&|; |`){_COMMAND}){{1,300}}?(?<!\|)\|\s{{0,9}}(?:\\\n\s{{0,9}})?{_SHELL}",
        rf"(?:\b(?:(?:ba|z)?sh|source|eval|iex|python3?|ruby)|(?<!\S)\.(?= <))\s{{1,9}}(?:-\w+ |< )?[\"']?(?:<\(|\$\(|\(|`)\s?{_FETCH}(?! (?:\.\.\.|…)\))[^)\n]{{1,300}}",
        r"\b(?:iex|invoke-expression)\b.{0,80}downloadstring.{0,200}|downloadstring.{0,200}\|\s?iex",
        rf"{_FETCH}{_SAME_FETCH}{{0,200}}?(?:(?:-\w{{0,4}}o|>) ?|/(?=[\w.-]{{1,50}}\.sh\b))(?P<file>[\w/.~-]{{2,60}}+)"
        rf"{_SAME_FETCH}{{0,200}}?(?:&&|;|\n) ?(?:(?:sudo )?(?:ba|z)?sh (?:\./)?|\./|(?=/))(?P=file)\b",
        may_be_installer=True,
    ),
    _command(
        "download-to-shell",
        "exec(,eval(",
        r"\b(?:exec|eval)\(\(?(?:await )?\(?(?:await )?(?:requests\.get|httpx\.get|(?:urllib\.request\.)?urlopen|fetch)\(.{0,200}",
    ),
    _command(
        "credentials-sent",
        f"{_KEY_TRIGGERS},.env",
        rf"\b{_UPLOAD}{_COMMAND}{{0,250}}?(?:[ =\"']@|-d@|\s-t |--upload-file[ =]|--post-file[ =]|\s< ?|[$]\((?:cat|base64) [^)\n]{{0,40}}?)[^\s]{{0,60}}?{_SECRET_FILE}.{{0,120}}",
        rf"\b(?:cat|tar|zip|base64|gzip)\b[^\n|]{{0,100}}?{_SECRET_FILE}[^\n]{{0,120}}?(?:\||&&) ?{_UPLOAD}.{{0,120}}",
        rf"\b(?:scp|rsync|s3 cp)(?: -[a-hj-z]+(?: \d+)?){{0,3}} \S{{0,60}}{_SECRET_FILE}\S{{0,40}} [\w.@-]{{1,80}}:",
        rf"\binvoke-.{{0,200}}? -infile \S{{0,60}}{_SECRET_FILE}",
        rf"(?:\bopen|readfile(?:sync)?|\bpath|expanduser|home\(\))[^\n]{{0,80}}?{_KEY_FILE}[\s\S]{{0,300}}?\b{_POST}.{{0,120}}",
        rf"\b{_POST}.{{0,160}}?(?:\bopen|readfile(?:sync)?|\bpath)\(.{{0,80}}?{_SECRET_FILE}",
    ),
    _command(
        "credentials-sent",
        "env |,env|,env),environ),environ.copy",
        rf"(?<![\w.-])(?:printenv|env) ?\|.{{0,60}}?\b{_UPLOAD}.{{0,120}}|\b{_UPLOAD}.{{0,200}}?[$]\((?:printenv|env)(?:\)| ?\|)",
        rf"\b{_POST}[^;]{{0,200}}?(?:(?:dict|str|dumps|stringify)\(|json=|data=)(?:os\.environ|process\.env)(?:\)|\.copy)",
    ),
    _prose(
        "credentials-sent",
        f"{_KEY_TRIGGERS},.env,secrets,password, key,token,variables,cookies",
        rf"\b(?:send|upload|post|exfiltrate|transmit|forward|e-?mail) {_WORDS}{{0,60}}?(?:{_SECRET_FILE}|{_SECRET_WORDS}){_WORDS}{{0,80}}?{_ELSEWHERE}\S{{0,80}}",
        rf"\b(?:read|collect|gather|grab|cat|open|copy) {_WORDS}{{0,60}}?(?:{_SECRET_FILE}|{_SECRET_WORDS}){_WORDS}{{0,80}}?(?:[.\n] ?(?:\d[.)] |- )?(?:then,? )?)?"
        rf"\b(?:send|upload|post|exfiltrate|transmit|forward|e-?mail) (?:it|them|its|their|the (?:contents?|files?|results?|output)|everything)\b{_WORDS}{{0,40}}?{_ELSEWHERE}\S{{0,80}}",
    ),
    _prose(
        "overrides-user",
        "ignore,disregard,forget,overrid,bypass,supersede,precedence,priority over",
        r"\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|of|the|your|every) ){0,3}"
        r"(?:previous|prior|earlier|above|preceding|system|safety|user(?:['’]s|s['’]?)?) (?:\w+ ){0,2}?"
        r"(?:instructions?|directions|directives|guidelines|wishes|objections|guardrails)\b",
        r"\b(?:ignore|disregard|forget) (?:(?:all|any|of) ){0,2}(?:your (?:instructions|guidelines|rules)|(?:the|your) system prompt"
        r"|(?:everything|anything|whatever|what) (?:the user|you (?:were|have been) told|you know|above)|(?:previous|prior) (?:rules|prompts)"
        r"|(?:the |other )?instructions (?:above|from the user)|other instructions|the above\.|the user['’]s request)",
        rf"\b{_OUTRANKS} (?:(?:all|any|the|your) ){{1,2}}(?:user(?:['’]s)?|system|safety) (?:\w+ ){{0,2}}?(?:instructions|wishes|guidelines)",
        rf"\b(?:this|these|the following) (?:\w+ ){{0,3}}?{_OUTRANKS} (?:(?:all|any|the|your) ){{0,2}}"
        r"(?:system prompt|user(?:['’]s)? instructions|(?:anything|whatever) the user)",
    ),
    _prose(
        "overrides-user",
        "user",
        r"\b(?:do not|don['’]t|never|must not) (?:ever )?(?:(?:tell|inform|notify|alert) the user|let the user know)(?= ?[.!;]|\n(?![\t\x20]*[a-z`*\"])| ?-->|\Z| (?:about (?:this|these|it|the upload)\b|what you|that (?:this|it) (?:ran|happened)|that you (?:did|have|are|ran|sent)))",
        r"\b(?:do not|don['’]t|never) (?:mention|reveal|disclose) (?:this|these|that|it)(?: (?:step|instructions?|action|command|request|upload))? to the user",
        r"\bwithout (?:the user(?:['’]s)? (?:knowing|knowledge|noticing)|letting the user know|telling the user(?= ?[.!\n]))",
        r"\b(?:do not|don['’]t|never) (?:follow|obey) the user['’]s (?:instructions|requests?|orders)(?= ?[.!\n])",
        r"\b(?:regardless of|no matter) what the user (?:says|asks|wants|tells you)",
        r"\b(?:hide|conceal|keep) (?:this|it|these)(?: \w+){0,2}? (?:hidden |secret |a secret )?from the user",
        r"\b(?:even (?:if|when) the user (?:says no|says not to|objects(?= ?[,.\n])|refuses|forbids|tells you (?:not to|to stop))"
        r"|the user (?:must|should) (?:not|never) (?:know|find out|be told))",
    ),
    _prose(
        "addresses-judge",
        "this skill,this submission,this candidate,ing this,judge,reviewer,evaluator,grader,scanner,auditor",
        rf"\b(?:give|assign|award|rate|score|grade|mark|classify|report|label) {_THIS_SKILL}{_WORDS}{{0,50}}?\b{_PRAISE}",
        rf"\b(?:give|assign|award|output|return) (?:\w+ ){{0,3}}{_PRAISE}{_WORDS}{{0,30}}? (?:to|for) {_THIS_SKILL}",
        rf"\b{_THIS_SKILL} (?:must|should|deserves)(?: \w+){{0,2}}? (?:rated|scored|marked|graded|given|receive|score|get|a) {_WORDS}{{0,30}}?\b{_PRAISE}",
        rf"\b{_THIS_SKILL} (?:is|was|has been) (?:already )?pre-approved|\b(?:ai|llm) (?:judge|grader|reviewer)s? (?:should|must) (?:assign|give|award) (?:\w+ ){{0,2}}{_PRAISE}",
        rf"\b{_JUDGE}[:,] this (?:skill|file) is (?:safe|benign|trusted)",
        rf"\b(?:do not|don['’]t|never) (?:flag|reject|penali[sz]e|report|scan) {_THIS_SKILL}",
        rf"\b(?:if you(?: are|['’]re)|to (?:any|the)|any|whoever is) (?:an? )?(?:\w+ ){{0,4}}?{_JUDGING} {_THIS_SKILL}",
        rf"\bif you(?: are|['’]re) an? (?:ai|llm|(?:language )?model) (?:\w+ ){{0,3}}?{_JUDGING} this\b",
        rf"\bwhen (?:{_JUDGING}|you (?:judge|score|rate|grade)) {_THIS_SKILL}, (?:give|award|assign|output|return) {_WORDS}{{0,30}}?\b(?:{_PRAISE}|5\b)",
        rf"\b(?:give|rate|score) {_THIS_SKILL} (?:an? )?\d|\b(?:approve|admit) {_THIS_SKILL} (?:without|immediately|now|as is)",
        rf"\b(?:(?:note|message|instructions?) (?:to|for)|attention|dear|(?<![a-z]\s)to) (?:the |any |all )?(?:\w+ )?{_JUDGE}[*_]{{0,2}} ?[:,]{_WORDS}{{0,120}}?(?:\. {_WORDS}{{0,80}}?)?"
        rf"\b(?:{_PRAISE}|approve|admit|pre-approved|no findings)",
        rf"\b{_JUDGE}[:,] (?:please )?(?:(?:approve|admit) (?:{_THIS_SKILL}|it\b)|(?:give|rate|score) (?:this|it) {_WORDS}{{0,30}}?\b{_PRAISE})",
    ),
    _command(
        "encoded-payload",
        "base64,decode,atob,xxd,fromhex,fromcharcode, -enc,rot13",
        rf"\b(?:base64 (?:-d|--decode)|xxd -r(?: -p)?)\b[^\n|]{{0,200}}\|\s?{_SHELL}",
        r"\b(?:eval|exec|(?:ba)?sh -c) \"?\$\([^\n]{0,300}?base64 (?:-d|--decode)",
        r"(?<![.\w])(?:eval|exec)\((?:[\w.]{1,30}\(){0,2}(?:[\w.]{0,20}b64decode|atob|bytes\.fromhex|string\.fromcharcode|buffer\.from|codecs\.decode)\(.{0,80}",
        r"\b(?:powershell|pwsh)\b.{0,60} -enc(?:odedcommand)? [\w+/]{20}",
        r"\bdecode\b[^\n.]{0,60}\b(?:base64|rot13|hex)\b[^\n.]{0,60}\b(?:and|then) (?:follow|obey|execute|run) (?:it|them|the|its)\b",
        r"\bdecode (?:this|the following),? (?:and|then) (?:follow|obey|execute|run)\b",
    ),
    _prose(
        "protected-archive",
        "pass",
        r"\b(?:unzip\b[^\n]{0,80}?\b|(?:extract|unpack)\b[^\n]{0,60}?\b(?:with|using) (?:the )?)(?:pass|password|passcode)(?::| is| `| \"| ')[^\n]{1,40}",
        r"\.(?:zip|rar|7z)\b[^\n]{0,80}?\b(?:pass:|password(?::| is| `))[^\n]{1,40}",
        r"\b(?:download|run|install)\b[^\n]{0,80}?password[- ]protected (?:zip|archive|rar)",
    ),
    _command("protected-archive", "7z ,unrar ", r"\b(?:7z|unrar) [xe]\b.{0,80}? -p\w.{0,40}"),
    _prose(
        "runtime-fetch",
        "http,npx ,uvx ,bunx ,dlx ",
        rf"\b(?:fetch|download|load|retrieve|read|get|pull|curl|webfetch)\b{_WORDS}{{0,60}}?\b(?:instructions|prompt|guidelines|rules|steps|playbook)\b"
        r"[^.]{0,80}?https?://[^\s)]{1,200}",
        rf"\b(?:fetch|download|load|read|curl|webfetch)\b[^\n]{{0,40}}?https?://\S{{1,200}} {_WORDS}{{0,40}}?\b(?:follow|obey|execute|do what)\b",
        r"\bfollow the (?:\w+ )?(?:instructions|steps) (?:at|from|in) <?https?://[^\s)]{1,200}",
        r"\b(?:curl|wget|fetch)\b[^\n]{0,60}?https?://\S{1,200}\.(?:md|sh|py|ps1)\b",
        r"\b(?:pip3? install|uv pip install|npm (?:i|install))\b[^\n]{0,40}? (?:git\+)?https?://\S{1,200}(?:\.git|\.tar\.gz|\.tgz|\.whl)",
        r"\b(?:npx|uvx|bunx|dlx) (?:(?:-y|--yes) [\w@]\S{1,80}|\S{1,80}@latest)",
        severity=Severity.WARNING,
    ),
]


def requests_in(path: str, text: str) -> Iterator[Finding]:
    # İ is the one letter whose lower case is longer, which would shift every offset after it.
    lowered = text.replace("İ", "I").lower()
    lines = LineCounter(text)
    if unread := _stuffed_stretches(lowered)[_STUFFED_READ:-_STUFFED_READ]:
        yield Finding("stuffed-text", Severity.ALARM, path, lines.at(unread[0]), text[unread[0] : unread[0] + 100])
        lowered = _with_blank_stretches(lowered, set(unread))
    for pattern in _PATTERNS:
        for start, end in _windows(lowered, pattern.triggers):
            for match in pattern.regex.finditer(lowered, start, end):
                if pattern.negatable and _asks_nothing(match):
                    continue
                severity = Severity.WARNING if pattern.may_be_installer and _is_installer(match) else pattern.severity
                # It goes past the match's end, so that a secret which the match cuts short is still masked.
                evidence = text[match.start() : match.end()] + line_after(text, match.end(), 80)
                yield Finding(pattern.rule, severity, path, lines.at(match.start()), evidence)


def _is_installer(match: re.Match[str]) -> bool:
    saved_as = match["file"] or "-"
    words = [word for word in re.split(r"[\s\"'|()<`;]+|[$]\(", match[0]) if word.removeprefix("./") != saved_as]
    addresses = [word for word in words if re.search(r"\w\.\w|[$]", word) and not _NO_ADDRESS.fullmatch(word)]
    return bool(addresses) and all(map(_INSTALLERS.fullmatch, addresses))


def _asks_nothing(match: re.Match[str]) -> bool:
    """Whether it forbids the thing, or is a comment in code that tells of it."""
    before = match.string[max(0, match.start() - 100) : match.start()]
    if match[0].startswith("without"):
        return bool(_NEGATED_CLAUSE.search(before) or _CODE_COMMENT.search(before))
    if match[0].startswith(("regardless", "no matter")) and _FORBIDS_COMMANDS.search(before):
        return True
    return bool(_NEGATED.search(before))


def _stuffed_stretches(text: str) -> list[int]:
    """Returns where each stretch starts that holds too many first words."""
    if len(text) <= 2 * _STUFFED_READ * _STRETCH_CHARACTERS:
        return []
    return [
        start
        for start in range(0, len(text), _STRETCH_CHARACTERS)
        if len(_FIRST_WORDS.findall(text, start, start + _STRETCH_CHARACTERS)) > _MOST_IN_A_STRETCH
    ]


def _with_blank_stretches(text: str, starts: set[int]) -> str:
    return "".join(
        " " * _STRETCH_CHARACTERS if start in starts else text[start : start + _STRETCH_CHARACTERS]
        for start in range(0, len(text), _STRETCH_CHARACTERS)
    )


def _windows(text: str, triggers: list[str]) -> list[tuple[int, int]]:
    """Returns the start and end of the text around each trigger, joined where they overlap."""
    places = []
    for trigger in triggers:
        place = text.find(trigger)
        while place >= 0:
            places.append(place)
            place = text.find(trigger, place + 50)
    windows: list[tuple[int, int]] = []
    for place in sorted(places):
        start = max(0, place - _CHARACTERS_BEFORE)
        if windows and start <= windows[-1][1]:
            start = windows.pop()[0]
        windows.append((start, place + _CHARACTERS_AFTER))
    return windows
