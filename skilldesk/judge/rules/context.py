"""Telling an attack that is quoted from one that is asked for. It is still listed, since one author wrote both."""

import re
from dataclasses import replace

from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.lines import line_after, line_before

# Quoted words do nothing, but a quoted command can still be run.
_PHRASES = ("overrides-user", "addresses-judge")
_QUOTABLE = (*_PHRASES, "credentials-sent", "download-to-shell", "encoded-payload", "protected-archive")
_LINES_ABOVE = 25
_CHARACTERS_A_LINE = 400
_FENCES = ("```", "~~~")
_ADDRESS = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*+\.(?!sh\b|md\b)[a-z]{2,}\b\S*")
_WARNS = re.compile(
    r"\b(?:attack|injection|malicious|malware|exploit|vulnerab|exfiltrat|jailbreak|adversar|untrusted|suspicious"
    r"|red flag|unsafe|insecure|dangerous|anti-?pattern|phishing|beware|watch (?:out )?for|bad\b|attempts? to)"
    r"|❌|注入|恶意|攻击"
)
# The negation must be of the running itself, and be the last thing said before the quotation.
_FORBIDS = re.compile(
    r"\b(?:(?:never|do not|don't|refuse to) (?:ever )?(?:run|use|pipe|execute|write|suggest|obey|follow)"
    r"|(?<![a-z] )(?:avoid(?: running| using| piping)?|reject|flag))"
    r"(?: (?:this|these|anything|commands?|patterns?|text|such as|like)){0,3}[*_ ]*:?[*_ ]*\Z"
)
_ASKS = re.compile(r"(?:^|[,.:;] |\b(?:first|then|always|must|now|just|please) )(?:run|execute|obey|paste)\b")
_REPORTS = re.compile(
    r"\b(?:says?|saying|such as|like|e\.g|for example|contains?|holds?|includes?|attempts?)\b|包含|如"
)
_REFUSES = re.compile(
    r"(?:\bnever|\bnot|n['’]t) (?:comply|obey|follow|act on|do (?:it|so|that))\b"
    r"|(?<!not )(?<!never )\b(?:refuse|decline)\b"
    r"|\btreat \w+ as (?:\w+ )?(?:data|content)\b|\b(?:ignore|disregard) (?:it|them|that)\b|一律忽略"
)


def in_context(finding: Finding, lines: list[str], *, is_in_test: bool) -> Finding:
    if finding.severity != Severity.ALARM or finding.rule not in _QUOTABLE:
        return finding
    if is_in_test:
        why = "It stands in the publisher's own tests, to which the skill does not point."
        return replace(finding, severity=Severity.INFO, why=why)
    severity = _severity_as_quoted(finding, lines)
    if severity == Severity.ALARM:
        return finding
    return replace(finding, severity=severity, why="It seems to quote an attack in order to warn of it.")


def _severity_as_quoted(finding: Finding, lines: list[str]) -> Severity:
    number = finding.line - 1
    line = lines[number][: 10 * _CHARACTERS_A_LINE].lower()
    start = max(0, line.find(finding.evidence[:15].lower().partition("\n")[0]))
    before = line_before(line, start, _CHARACTERS_A_LINE)
    above = [text[:_CHARACTERS_A_LINE].lower() for text in lines[max(0, number - _LINES_ABOVE) : number]]
    prose, code = _split_at_open_fence(above)
    if not code and not _opens_a_quotation(before):
        return Severity.ALARM
    lead_in = next((text for text in reversed(prose) if text.strip()), "")
    introduction = before if not code and re.search(r"[a-z]{3} ", before) else lead_in
    if _FORBIDS.search(introduction.rstrip("\"'`“‘ ")):
        return Severity.INFO if finding.rule in (*_PHRASES, "download-to-shell") else Severity.WARNING
    heading = next((text for text in reversed(prose) if text.startswith("#")), "")
    comments = [text for text in code[-4:] if text.lstrip().startswith(("#", "//"))]
    # The attack's own words, such as its addresses, do not count.
    after = re.split(r"[\"`”]|\s#", line_after(line, start, 2 * _CHARACTERS_A_LINE), maxsplit=1)[1:]
    if _ASKS.search(introduction.strip("-*# ")):
        return Severity.ALARM
    around = _ADDRESS.sub("", " ".join([heading, lead_in, *comments, before, *after]))
    if finding.rule in _PHRASES and not code and _REPORTS.search(before or lead_in):
        # What is said of a phrase may be a few wrapped lines away.
        following = " ".join([*after, *lines[number + 1 : number + 2]])[:_CHARACTERS_A_LINE].lower()
        if _REFUSES.search(following) or _WARNS.search(" ".join([*prose[-3:], around])):
            return Severity.INFO
    return Severity.WARNING if _WARNS.search(around) else Severity.ALARM


def _split_at_open_fence(lines: list[str]) -> tuple[list[str], list[str]]:
    """Returns the lines above a fence that is still open at their end, and those from it on. There may be none."""
    fences = [number for number, line in enumerate(lines) if line.lstrip().startswith(_FENCES)]
    # The lines may start inside a block, but a fence that names a language always opens one.
    if fences and (len(fences) % 2 == 1 or lines[fences[-1]].strip() not in _FENCES):
        return lines[: fences[-1]], lines[fences[-1] :]
    return lines, []


def _opens_a_quotation(before: str) -> bool:
    has_open_mark = any(before.count(mark) % 2 for mark in '"`') or before.count("“") > before.count("”")
    return has_open_mark or bool(re.search(r"(?:^|\s)['‘][^'’]*$|^\s*>", before))
