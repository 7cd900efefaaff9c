"""What a skill's text says that it would touch, and what it costs in tokens. A reading aid: it proves nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from skilldesk.skills.files import File
from skilldesk.text.display import estimated_tokens
from skilldesk.text.lines import LineCounter
from skilldesk.text.secrets import masked

_MOST_CHARACTERS_READ = 2_000_000
_MOST_LISTED_OF_A_KIND = 500
_LABELS = ("Commands", "Hosts", "Outside files", "Secrets")
_SHELLS = {"bash", "sh", "shell", "zsh", "console", "terminal", "powershell", "ps1"}
# Outside a shell block, only these are taken for commands.
_WELL_KNOWN = set(
    "apt apt-get aws az bash brew bun cargo chmod curl docker dotnet gcloud gh git go gradle helm kubectl make mvn "
    "node npm npx pip pip3 pipx pnpm psql pytest python python3 rm rsync scp sh ssh sudo terraform uv uvx wget "
    "yarn".split()
)
_BUILT_INS = set(
    "break case cd continue declare done echo esac exit export false fi for function in local printf read return set "
    "shift test trap true unset".split()
)
# After one of these, the next word is a command too.
_PREFIXES = {"if", "then", "elif", "else", "while", "until", "do", "time", "exec", "env", "sudo", "xargs", "$", "!"}
# Not the Markdown parser: after one nested fence it takes later code for prose, and an agent reads the raw text.
_FENCED = re.compile(
    r"^[ \t]{0,12}(`{3,}+|~{3,}+) ?(?P<language>[\w-]*+)[^\n`]*+\n(?P<code>.*?)(?:^[ \t]{0,12}\1|\Z)", re.M | re.S
)
# Here documents, comments, quoted strings, continued lines and arithmetic.
_NOT_COMMANDS = re.compile(
    r"""<<-? ?['"]?(\w++)['"]?.*?(?:^\s{0,12}\1$|\Z)|(?<!\S)#[^\n]*|"[^"]{0,2000}+"|'[^']{0,2000}+'|\\\n|\(\([^\n]*""",
    re.M | re.S,
)
_STATEMENT = re.compile(r"[^\n|;&(]+")
_PROGRAM = re.compile(r"(?:\.{0,2}/)?[a-z][\w./+-]{0,60}")
# A script's own function. A name without an underscore could as well be a program that it wraps.
_FUNCTION = re.compile(r"^(?:function )?([a-z]{1,30}_\w{1,60}) ?\(\)", re.M)
_INLINE = re.compile(r"(?P<run>[Rr]un |!)?`(?P<code>[^`\n]{2,300})`")
_STARTED = re.compile(
    r"""(?:subprocess\.\w+|os\.system|execSync|spawnSync|spawn|Bash)\(\s{0,20}\[?["'`]?([a-z][\w.-]*+)(?=["'` :])"""
)
_HOST = re.compile(r"://(?:[^\s/@]{1,80}@)?((?:[a-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,24}|\d{1,3}))\b", re.I)
_NOT_CONTACTED = re.compile(
    r"(?:^|\.)(?:example\.(?:com|org|net)|w3\.org|openxmlformats\.org)$|^127\.|^0\.0\.0\.0$", re.I
)
_PATH = re.compile(
    r"(?<![\w./~-])(?:(?:~|\$HOME|\$\{HOME\}|/(?:etc|var|opt|root|home|Users))/[\w.-][\w./-]{0,80}"
    r"|\.env(?:\.\w{1,20})?\b|\.(?:git|github|claude|codex|cursor|vscode|ssh|aws)/[\w./-]{0,80})"
)
_SECRET = re.compile(r"\b[A-Z][A-Z0-9_]{0,60}_(?:KEY|TOKEN|SECRET|PASSWORD|PAT|CREDENTIALS)\b")
_NOT_SECRET = re.compile(
    r"^(?:YOUR|MY)_|(?:PRIMARY|FOREIGN|PUBLIC|CACHE|SORT|PARTITION|PAGE|ISSUE|PROJECT)_(?:KEY|TOKEN)$"
)

# An offset in a text, and the name that stands there.
_Mention = tuple[int, str]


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
    # How many were cut from each list that was too long, by its label.
    left_out: dict[str, int]

    @property
    def by_kind(self) -> dict[str, list[Sighting]]:
        return dict(zip(_LABELS, (self.commands, self.hosts, self.files, self.secrets), strict=True))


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


def capabilities_of(files: Sequence[File], main: str) -> Capabilities:
    """Reads the main file first, then executable files, then the rest from the smallest."""
    seen: dict[str, dict[str, Sighting]] = {label: {} for label in _LABELS}
    room = _MOST_CHARACTERS_READ
    for file in sorted(files, key=lambda file: (file.path != main, not file.executable, len(file.data))):
        if file.is_binary or file.path.upper().startswith(("LICENSE", "LICENCE")):
            continue
        text = masked(file.text[: max(room, 0)]).replace("\r\n", "\n")
        room -= len(file.text)
        lines = LineCounter(text)
        for label, mentions in zip(_LABELS, _mentions_by_kind(file.path, text), strict=True):
            for offset, name in mentions:
                seen[label].setdefault(name, Sighting(name, file.path, lines.at(offset)))
    most = _MOST_LISTED_OF_A_KIND
    left_out = {label: len(names) - most for label, names in seen.items() if len(names) > most}
    commands, hosts, paths, secrets = (list(names.values())[:most] for names in seen.values())
    return Capabilities(commands, hosts, paths, secrets, room >= 0 and not left_out, left_out)


def _mentions_by_kind(path: str, text: str) -> list[Iterable[_Mention]]:
    """The kinds are in the order of their labels."""
    return [
        sorted(_commands(path, text)),
        ((host.start(), host[1].lower()) for host in _HOST.finditer(text) if not _NOT_CONTACTED.search(host[1])),
        ((file.start(), file[0].rstrip(".")) for file in _PATH.finditer(text)),
        ((name.start(), name[0]) for name in _SECRET.finditer(text) if not _NOT_SECRET.search(name[0])),
    ]


def _commands(path: str, text: str) -> Iterator[_Mention]:
    for match in _STARTED.finditer(text):
        yield match.start(1), match[1]
    if path.endswith((".sh", ".bash")) or re.match(r"#![^\n]{0,30}sh\b", text):
        yield from _in_shell(text, 0, is_surely_shell=True)
    elif path.lower().endswith(".md"):
        prose_start = 0
        for block in _FENCED.finditer(text):
            yield from _in_inline_code(text, prose_start, block.start())
            prose_start = block.end()
            language = block["language"].lower()
            if not language or language in _SHELLS:
                yield from _in_shell(block["code"], block.start("code"), is_surely_shell=bool(language))
        yield from _in_inline_code(text, prose_start, len(text))


def _in_inline_code(text: str, start: int, stop: int) -> Iterator[_Mention]:
    for span in _INLINE.finditer(text, start, stop):
        if span["run"] or " " in span["code"]:
            yield from _in_shell(span["code"], span.start("code"), is_surely_shell=bool(span["run"]))


def _in_shell(script: str, offset: int, *, is_surely_shell: bool) -> Iterator[_Mention]:
    """A single line that runs a well-known program is surely shell from there on."""
    blanked = _NOT_COMMANDS.sub(lambda match: " " * len(match[0]), script)
    own = set(_FUNCTION.findall(blanked))
    for statement in _STATEMENT.finditer(blanked):
        for word in re.finditer(r"\S+", statement[0]):
            name = word[0]
            may_be_program = is_surely_shell and _PROGRAM.fullmatch(name) and name not in _PREFIXES and name not in own
            if (name in _WELL_KNOWN or may_be_program) and name not in _BUILT_INS:
                yield offset + statement.start() + word.start(), name
            if name in _WELL_KNOWN and "\n" not in script:
                is_surely_shell = True
            if name not in _PREFIXES and not re.fullmatch(r"[A-Z_]+=\S+", name):
                break
