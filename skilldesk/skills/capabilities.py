"""What a skill's text says that it would touch, and what it costs in tokens. A reading aid: it proves nothing."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skilldesk.skills.files import File
from skilldesk.text.display import estimated_tokens
from skilldesk.text.secrets import masked

_MOST_READ, _MOST_LISTED = 2_000_000, 60
_SHELLS = {"bash", "sh", "shell", "zsh", "console", "terminal", "powershell", "ps1"}
# Outside a shell block, only these are taken for commands.
_WELL_KNOWN = set(
    "apt apt-get aws az bash brew bun cargo chmod curl docker dotnet gcloud gh git go gradle helm kubectl make mvn "
    "node npm npx pip pip3 pipx pnpm psql pytest python python3 rm rsync scp sh ssh sudo terraform uv uvx wget "
    "yarn".split()
)
_OF_THE_SHELL = set(
    "break case cd continue declare done echo esac exit export false fi for function in local printf read return set "
    "shift test trap true unset".split()
)
_LEADS_ON = {"if", "then", "elif", "else", "while", "until", "do", "time", "exec", "env", "sudo", "xargs", "$", "!"}
_FENCED = re.compile(r"^[ \t]{0,12}(`{3,}+|~{3,}+) ?([\w-]*+)[^\n`]*+\n(.*?)(?:^[ \t]{0,12}\1|\Z)", re.M | re.S)
_NOT_COMMANDS = re.compile(
    r"""<<-? ?['"]?(\w++)['"]?.*?(?:^\s{0,12}\1$|\Z)|(?<!\S)#[^\n]*|"[^"]{0,2000}+"|'[^']{0,2000}+'|\\\n|\(\([^\n]*""",
    re.M | re.S,
)
_STATEMENT = re.compile(r"[^\n|;&(]+")
_PROGRAM = re.compile(r"(?:\.{0,2}/)?[a-z][\w./+-]{0,60}")
_INLINE = re.compile(r"([Rr]un |!)?`([^`\n]{2,300})`")
_STARTED = re.compile(
    r"""(?:subprocess\.\w+|os\.system|execSync|spawnSync|spawn|Bash)\(\s{0,20}\[?["'`]?([a-z][\w.-]*+)(?=["'` :])"""
)
_HOST = re.compile(r"://(?:[^\s/@]{1,80}@)?((?:[a-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,24}|\d{1,3}))\b", re.I)
_NOT_CONTACTED = re.compile(r"(?:^|\.)(?:example\.(?:com|org|net)|w3\.org|openxmlformats\.org)$|^127\.|^0\.0\.0\.0$")
_PATH = re.compile(
    r"(?<![\w./~-])(?:(?:~|\$HOME|\$\{HOME\}|/(?:etc|var|opt|root|home|Users))/[\w.-][\w./-]{0,80}"
    r"|\.env(?:\.\w{1,20})?\b|\.(?:git|github|claude|codex|cursor|vscode|ssh|aws)/[\w./-]{0,80})"
)
_SECRET = re.compile(r"\b[A-Z][A-Z0-9_]{0,60}_(?:KEY|TOKEN|SECRET|PASSWORD|PAT|CREDENTIALS)\b")
_NOT_SECRET = re.compile(
    r"^(?:YOUR|MY)_|(?:PRIMARY|FOREIGN|PUBLIC|CACHE|SORT|PARTITION|PAGE|ISSUE|PROJECT)_(?:KEY|TOKEN)$"
)


@dataclass(frozen=True)
class Sighting:
    """The first place that names something."""

    text: str
    file: str
    line: int


@dataclass(frozen=True)
class Capabilities:
    commands: list[Sighting]
    hosts: list[Sighting]
    # Outside its own folder.
    files: list[Sighting]
    secrets: list[Sighting]
    # False if there was too much text to read, or too much to list.
    is_complete: bool

    @property
    def by_kind(self) -> dict[str, list[Sighting]]:
        return {"Commands": self.commands, "Hosts": self.hosts, "Outside files": self.files, "Secrets": self.secrets}


@dataclass(frozen=True)
class TokenCost:
    every_prompt: int
    when_used: int
    other_files: int

    def __str__(self) -> str:
        others = f", up to {self.other_files:,} more from its other files" if self.other_files else ""
        return f"About {self.every_prompt:,} in every prompt, {self.when_used:,} when used{others}"


def token_cost(files: Sequence[File], main: str, name: str, description: str) -> TokenCost:
    sizes = {file.path: estimated_tokens(file.text) for file in files if not file.is_binary}
    return TokenCost(estimated_tokens(f"{name}: {description}"), sizes.pop(main, 0), sum(sizes.values()))


def reach_of(files: Sequence[File], main: str) -> Capabilities:
    found: list[dict[str, Sighting]] = [{}, {}, {}, {}]
    room = _MOST_READ
    for file in sorted(files, key=lambda file: (file.path != main, not file.executable, len(file.data))):
        if file.is_binary or file.path.upper().startswith(("LICENSE", "LICENCE")):
            continue
        text = masked(file.text[: max(room, 0)]).replace("\r\n", "\n")
        room -= len(file.text)
        ends = [match.start() for match in re.finditer("\n", text)]
        kinds = (
            sorted(_commands(file.path, text)),
            ((m.start(), m[1].lower()) for m in _HOST.finditer(text) if not _NOT_CONTACTED.search(m[1].lower())),
            ((m.start(), m[0].rstrip(".")) for m in _PATH.finditer(text)),
            ((m.start(), m[0]) for m in _SECRET.finditer(text) if not _NOT_SECRET.search(m[0])),
        )
        for seen, places in zip(found, kinds, strict=True):
            for at, name in places:
                seen.setdefault(name, Sighting(name, file.path, bisect(ends, at - 1) + 1))
    commands, hosts, paths, secrets = (list(seen.values())[:_MOST_LISTED] for seen in found)
    return Capabilities(commands, hosts, paths, secrets, room >= 0 and max(map(len, found)) <= _MOST_LISTED)


def _commands(path: str, text: str) -> Iterator[tuple[int, str]]:
    yield from ((match.start(1), match[1]) for match in _STARTED.finditer(text))
    if path.endswith((".sh", ".bash")) or re.match(r"#![^\n]{0,30}sh\b", text):
        yield from _in_shell(text, 0, is_sure=True)
    elif path.lower().endswith(".md"):
        for block in _FENCED.finditer(text):
            if not block[2] or block[2].lower() in _SHELLS:
                yield from _in_shell(block[3], block.start(3), is_sure=bool(block[2]))
        for span in _INLINE.finditer(_FENCED.sub(_blank, text)):
            if span[1] or " " in span[2]:
                yield from _in_shell(span[2], span.start(2), is_sure=bool(span[1]))


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _in_shell(script: str, offset: int, *, is_sure: bool) -> Iterator[tuple[int, str]]:
    for statement in _STATEMENT.finditer(_NOT_COMMANDS.sub(_blank, script)):
        for word in re.finditer(r"\S+", statement[0]):
            name = word[0]
            is_program = name in _WELL_KNOWN or (is_sure and _PROGRAM.fullmatch(name) and name not in _LEADS_ON)
            if is_program and name not in _OF_THE_SHELL:
                yield offset + statement.start() + word.start(), name
            is_sure = is_sure or name in _WELL_KNOWN and "\n" not in script
            if name not in _LEADS_ON and not re.fullmatch(r"[A-Z_]+=\S+", name):
                break
