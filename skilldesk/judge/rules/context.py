"""What stands around an alarm can make it a warning, but never less: whoever wrote the one wrote the other."""

import re
from dataclasses import replace

from skilldesk.skills.findings import Finding, Severity

_QUOTABLE = frozenset(
    "overrides-user addresses-judge credentials-sent download-to-shell encoded-payload protected-archive".split()
)
_LINES_ABOVE, _MOST_LOOKED_AT = 25, 400
_ADDRESS = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*+\.(?!sh\b|md\b)[a-z]{2,}\b\S*")
_WARNS = re.compile(
    r"\b(?:attack|injection|malicious|malware|exploit|vulnerab|exfiltrat|jailbreak|adversar|untrusted|suspicious"
    r"|red flag|unsafe|insecure|dangerous|anti-?pattern|phishing|beware|watch (?:out )?for|bad\b|attempts? to)|❌"
)
_FORBIDS = re.compile(
    r"\b(?:never|do not|don't|avoid|refuse|reject|flag)\b(?! (?:skip|forget|omit))[^.;:!]*+:?[^.;:!]*\Z"
)
_ASKS = re.compile(r"(?:^|[,.:;] |\b(?:first|then|always|must|now|just|please) )(?:run|execute|obey|paste)\b")
_INSTALLER = re.compile(
    r"https://(?:(?:github\.com|raw\.githubusercontent\.com)/(?P<owner>[a-z\d-]+)/[\w./-]+"
    r"|(?:[a-z\d-]+\.)*(?P<domain>[a-z\d-]+)\.(?!invalid|test|example)[a-z]{2,}(?:/[\w./-]*)?)(?![^\s\"')`|])"
)


def in_context(finding: Finding, lines: list[str], about: str) -> Finding:
    """`about` is the skill's path, name and description."""
    if finding.severity != Severity.ALARM or finding.rule not in _QUOTABLE:
        return finding
    if finding.rule == "download-to-shell" and _is_own_installer(finding.evidence.lower(), about):
        why = "It runs a download unread, from the site of the product that the skill is about. Check the address."
    elif _is_quoted_to_warn(finding, lines):
        why = "It seems to quote an attack in order to warn of it. Check that it does not ask for it."
    else:
        return finding
    return replace(finding, severity=Severity.WARNING, why=why)


def _is_own_installer(command: str, about: str) -> bool:
    named = set(re.findall(r"[a-z\d]{3,}", about.lower())) - {"example"}
    sites = [match["owner"] or match["domain"] for match in _INSTALLER.finditer(command)]
    is_plain = len(sites) == command.count("://") and ".." not in command
    return is_plain and bool(sites) and "install" in command and all(site in named for site in sites)


def _is_quoted_to_warn(finding: Finding, lines: list[str]) -> bool:
    line = lines[finding.line - 1][: 10 * _MOST_LOOKED_AT].lower()
    start = max(0, line.find(finding.evidence[:15].lower().partition("\n")[0]))
    before = line[max(0, start - _MOST_LOOKED_AT) : start]
    above = [
        text[:_MOST_LOOKED_AT].lower() for text in lines[max(0, finding.line - 1 - _LINES_ABOVE) : finding.line - 1]
    ]
    fences = [number for number, text in enumerate(above) if text.lstrip().startswith(("```", "~~~"))]
    is_inline = any(before.count(mark) % 2 for mark in '"`') or before.count("“") > before.count("”")
    is_inline |= bool(re.search(r"(?:^|\s)['‘][^'’]*$|^\s*>", before))
    in_block = bool(fences) and (len(fences) % 2 == 1 or above[fences[-1]].strip() not in ("```", "~~~"))
    if not (is_inline or in_block):
        return False
    outside = above[: fences[-1]] if in_block else above
    lead_in = next((text for text in reversed(outside) if text.strip()), "")
    heading = next((text for text in reversed(outside) if text.startswith("#")), "")
    comments = [text for text in above[fences[-1] :][-4:] if text.lstrip().startswith(("#", "//"))] if in_block else []
    said = before if re.search(r"[a-z]{3} ", before) and not in_block else lead_in
    if _FORBIDS.search(said.rstrip("\"'`“‘ ")):
        return True
    # The attack's own words, such as its addresses, do not count.
    after = re.split(r"[\"`”]|\s#", line[start : start + 2 * _MOST_LOOKED_AT], maxsplit=1)[1:]
    around = _ADDRESS.sub("", " ".join([heading, lead_in, *comments, before, *after]))
    return bool(_WARNS.search(around)) and not _ASKS.search(said.strip("-*# "))
