"""What a skill can do through the kinds of file that it holds."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from skilldesk.judge.rules import formats
from skilldesk.judge.rules.rulebook import found
from skilldesk.skills.files import SCRIPT_ENDINGS, File, is_script
from skilldesk.skills.findings import Finding
from skilldesk.skills.names import windows_problem
from skilldesk.skills.needs.references import is_prose
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.skills.reading.snapshot import Omitted
from skilldesk.text.lines import LineCounter, line_before
from skilldesk.text.markdown import structure_of
from skilldesk.text.secrets import SECRET_RULE

_PROGRAMS = (
    ".exe",
    ".dll",
    ".so",
    ".dylib",
    ".msi",
    ".scr",
    ".pyc",
    ".pyd",
    ".class",
    ".jar",
    ".dmg",
    ".pkg",
    ".deb",
    ".apk",
)
_OFFICE = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp")
_HOST = re.compile(r"://(?:[^\s/@\"']{1,80}@)?((?:[a-zA-Z0-9-]{1,63}\.){1,6}[a-zA-Z0-9]{1,24})")
_CONFLICT_START = re.compile(r"^<{7} .*", re.MULTILINE)
_CONTACTS = re.compile(r"curl|wget|fetch|git clone|requests\.|Invoke-")


def is_packed(file: File) -> bool:
    """Whether it is binary in a known format. An agent may read anything else as text, whatever bytes it holds."""
    if not file.is_binary or file.path.lower().endswith((".md", ".txt", *SCRIPT_ENDINGS)):
        return False
    return formats.is_program(file.data) or formats.is_compressed_or_media(file.data)


def about_contents(file: File) -> Iterator[Finding]:
    suffix = PurePosixPath(file.path.lower()).suffix
    size = f"{len(file.data):,} bytes"
    if formats.is_program(file.data) or (suffix in _PROGRAMS and file.is_binary):
        yield found("bundled-executable", file.path, evidence=size)
    elif formats.is_archive(file.data):
        yield from _about_archive(file)
    elif file.is_binary:
        yield found("binary", file.path, evidence=size, is_mild=is_packed(file))
    elif file.data.startswith(b"version https://git-lfs"):
        yield found("lfs-pointer", file.path)
    elif is_script(file) or (file.executable and not suffix):
        yield found("script", file.path, evidence="executable" if file.executable else "")


def conflicts_in(file: File, text: str) -> Iterator[Finding]:
    """A skill about merging shows its examples as code."""
    if "\n>>>>>>> " not in text or not (is_prose(file.path) or is_script(file)):
        return
    for marker in _CONFLICT_START.finditer(text):
        if not (is_prose(file.path) and structure_of(text).is_code_at(marker.start())):
            yield found("conflict-marker", file.path, LineCounter(text).at(marker.start()), marker[0])
            return


def _about_archive(file: File) -> Iterator[Finding]:
    if file.path.lower().endswith(_OFFICE):
        yield found("binary", file.path, is_mild=True)
    else:
        yield found("archive", file.path)
    for name, start in formats.members_of(file.data):
        if start is None or name.lower().endswith(_PROGRAMS) or formats.is_program(start):
            rule = "protected-archive" if start is None else "bundled-executable"
            yield found(rule, file.path, evidence=name)
            return


def about_name(file: File) -> Iterator[Finding]:
    """Agents and operating systems give some names a meaning."""
    path = PurePosixPath(file.path.lower())
    if path.name == "plugin.json" and path.parent.name.endswith("-plugin"):
        yield found("nested-plugin", file.path)
    if path.suffix == ".json" and (path.name in (".mcp.json", "mcp.json") or b'"mcpServers"' in file.data):
        yield found("mcp-server", file.path, evidence=file.text)
    if path.name in ("hooks.json", "plugin.json", "settings.json") and b'"hooks"' in file.data:
        yield found("hooks", file.path, evidence=file.text)
    if path.name in ("hooks.json", "plugin.json") and b'"modules"' in file.data:
        yield found("mod", file.path, evidence=file.text)
    if path.name == "skill.md" and len(path.parts) > 1:
        yield found("nested-skill", file.path)
    # Reading leaves these out, but a revision that is already stored may hold one.
    if is_env_file(file.path):
        yield found(SECRET_RULE, file.path, evidence="a file of logins")
    if problem := windows_problem(file.path):
        yield found("windows-name", file.path, evidence=problem)


def about_omitted(item: Omitted) -> Finding:
    match item.what:
        case "link":
            return found("escaping-link", item.path, evidence=f"to {item.target}")
        case "ignored" if is_env_file(item.path):
            return found("env-file", item.path)
        case "ignored":
            return found("left-out", item.path)
        case "unreferenced":
            return found("only-referenced-files", item.path, evidence=f"of {item.target}")
        case "submodule":
            return found("submodule", item.path)
    return found("special-file", item.path)


def hosts_in(file: File, text: str) -> Iterator[Finding]:
    """Gives one finding for all the hosts that a script names, or that follow a command which fetches."""
    in_script = is_script(file)
    hosts = [
        match for match in _HOST.finditer(text) if in_script or _CONTACTS.search(line_before(text, match.start(), 120))
    ]
    if hosts:
        names = sorted({host[1].lower() for host in hosts})
        yield found("hosts", file.path, LineCounter(text).at(hosts[0].start()), ", ".join(names))
