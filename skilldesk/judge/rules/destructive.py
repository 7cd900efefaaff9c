"""Commands that destroy without asking. Many skills need one, so it is a warning only when an update adds it."""

import re
from collections.abc import Iterator, Sequence

from skilldesk.judge.rules.files import is_packed
from skilldesk.judge.rules.invisible import as_read
from skilldesk.judge.rules.rulebook import found
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding
from skilldesk.text.lines import LineCounter, line_after, line_before

_MOST_FINDINGS = 20
_FLAGS = r"[^\n|;&`]{0,120}?"
_SHAPES = (
    rf"(?:terraform|tofu|terragrunt) {_FLAGS}(?:destroy\b|-auto-approve|state rm)|force-unlock",
    rf"(?:pulumi|cdk) destroy|pulumi up{_FLAGS} (?:--yes|-y)\b",
    rf"git push{_FLAGS} (?:--force(?!-)|-f\b|--mirror|--delete)",
    r"git (?:reset --hard|clean -[a-z]{0,3}f|branch (?-i:-D)|filter-branch|filter-repo)",
    r"rm -(?:rf|fr|r -f|f -r)v? (?!(?:\./)?(?:node_modules|dist|build|/tmp/))[^\s`]{1,80}",
    r"kubectl (?:delete|drain) [^\s`]{1,40}|helm (?:uninstall|delete)",
    r"docker (?:system|volume) (?:prune|rm)|docker[ -]compose down -v",
    r"drop (?:table|database|schema)|truncate table|delete from \w{1,60};|dropdb|flush(?:all|db)",
    r"db[: ](?:drop|reset)|migrate reset|accept-data-loss",
    rf"aws s3 (?:rb|rm{_FLAGS}--recursive)|aws \w{{1,30}} (?:delete|terminate)-[\w-]{{1,40}}",
    r"(?:gcloud|az|gh)(?: [a-z-]{1,30}){1,4} delete\b",
    rf"mkfs\b|dd {_FLAGS}of=/dev/|chmod -r 777|remove-item {_FLAGS}-recurse",
)
_COMMANDS = re.compile(rf"\b(?:{'|'.join(_SHAPES)})", re.IGNORECASE)
_FORBIDDEN = re.compile(r"\b(?:never|not|avoid|without)\b[^.;:!]*\Z|n['’]t\b[^.;:!]*\Z", re.IGNORECASE)


def newly_advised(admitted: Sequence[File], update: Sequence[File]) -> list[Finding]:
    known = {command for file in set(admitted) - set(update) for command, _ in _advised(file)}
    new = {}
    for file in sorted(set(update) - set(admitted), key=lambda file: file.path):
        for command, finding in _advised(file):
            if command not in known:
                new[command] = finding
    return list(new.values())[:_MOST_FINDINGS]


def _advised(file: File) -> Iterator[tuple[str, Finding]]:
    """Yields each such command that the file does not forbid, in one spelling, with its finding."""
    text = "" if is_packed(file) else as_read(file)
    lines = LineCounter(text)
    for match in _COMMANDS.finditer(text):
        before = line_before(text, match.start(), 100)
        if not _FORBIDDEN.search(before):
            line = before + match[0] + line_after(text, match.end(), 100)
            finding = found("destructive-command", file.path, lines.at(match.start()), line)
            yield " ".join(match[0].lower().split()), finding
