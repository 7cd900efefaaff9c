"""What a skill can do through the kinds of file that it holds and the fields of its front matter."""

import gzip
import io
import json
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding, Severity
from skilldesk.skills.frontmatter import Document
from skilldesk.text.lines import LineCounter

_PROGRAM_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa", b"\xca\xfe\xba\xbe", b"\0asm")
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
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ", b"BZh9", b"\x28\xb5\x2f\xfd")
_MEDIA_MAGIC = (
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"RIFF",
    b"%PDF",
    b"wOF",
    b"OTTO",
    b"\0\1\0\0",
    b"\0\0\1\0",
    b"ID3",
)
_OFFICE = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp")
_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".cmd", ".php")
_LOAD_TIME = re.compile(r"!(?:(?<!\S!)`[^`\n]{1,500}`|(?<=```!)\s[^`]{1,300})")
_HOST = re.compile(r"://(?:[^\s/@\"']{1,80}@)?((?:[a-zA-Z0-9-]{1,63}\.){1,6}[a-zA-Z0-9]{1,24})")
_CONTACTS = re.compile(r"curl|wget|fetch|git clone|requests\.|Invoke-")
_BROAD_GRANT = re.compile(
    r"\*(?<![^\s,\"\[]\*)|\b(?:Bash|Write|Edit|WebFetch|PowerShell)\b(?!\((?!\*|:\*|(?:ba)?sh\b|curl|python|sudo|rm))"
)


def is_executable(data: bytes) -> bool:
    return data.startswith(_PROGRAM_MAGIC) or (data.startswith(b"MZ") and b"\0" in data[:64])


def is_packed(file: File) -> bool:
    """Media, archives and programs. Anything else may be read as text by an agent, whatever bytes it holds."""
    has_magic = file.data.startswith(_MEDIA_MAGIC + _ARCHIVE_MAGIC) or is_executable(file.data)
    return has_magic and file.is_binary and not file.path.lower().endswith((".md", ".txt", *_SCRIPTS))


def is_prose(file: File) -> bool:
    return file.path.lower().endswith((".md", ".mdx", ".markdown", ".txt"))


def is_script(file: File) -> bool:
    return file.path.lower().endswith(_SCRIPTS) or file.data.startswith(b"#!")


def kind_of(file: File) -> Iterator[Finding]:
    path, size = PurePosixPath(file.path.lower()), f"{len(file.data):,} bytes"
    if is_executable(file.data) or (path.suffix in _PROGRAMS and file.is_binary):
        yield Finding("bundled-executable", Severity.ALARM, file.path, evidence=size)
    elif file.data.startswith(_ARCHIVE_MAGIC) or file.data[257:262] == b"ustar":
        yield from _archive(file)
    elif file.is_binary:
        yield Finding("binary", Severity.INFO if is_packed(file) else Severity.WARNING, file.path, evidence=size)
    elif file.data.startswith(b"version https://git-lfs"):
        yield Finding("lfs-pointer", Severity.WARNING, file.path)
    elif is_script(file) or (file.executable and not path.suffix):
        yield Finding("script", Severity.INFO, file.path, evidence="executable" if file.executable else "")
    if path.name == "plugin.json" and path.parent.name.endswith("-plugin"):
        yield Finding("nested-plugin", Severity.WARNING, file.path)
    if path.suffix == ".json" and (path.name in (".mcp.json", "mcp.json") or b'"mcpServers"' in file.data):
        yield Finding("mcp-server", Severity.WARNING, file.path, evidence=file.text)
    if path.name in ("hooks.json", "plugin.json", "settings.json") and b'"hooks"' in file.data:
        yield Finding("hooks", Severity.WARNING, file.path, evidence=file.text)
    if path.name in ("hooks.json", "plugin.json") and b'"modules"' in file.data:
        yield Finding("mod", Severity.WARNING, file.path, evidence=file.text)
    if path.name == "skill.md" and len(path.parts) > 1:
        yield Finding("nested-skill", Severity.WARNING, file.path)


def _archive(file: File) -> Iterator[Finding]:
    is_office = file.path.lower().endswith(_OFFICE)
    yield Finding("binary" if is_office else "archive", Severity.INFO if is_office else Severity.WARNING, file.path)
    try:
        for name, head in _in_zip(file.data) if file.data.startswith(b"PK") else _in_tar(file.data):
            if head is None or name.lower().endswith(_PROGRAMS) or is_executable(head):
                rule = "protected-archive" if head is None else "bundled-executable"
                yield Finding(rule, Severity.ALARM, file.path, evidence=name)
                return
    except Exception:  # Another format, or damaged in one of many ways; it is already reported as unreviewed.
        return


def _in_zip(data: bytes) -> Iterator[tuple[str, bytes | None]]:
    """Each member's name and first bytes, or None for those where it needs a password."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                yield member.filename, None
            with archive.open(member) as opened:
                # Only deflate is unpacked a little at a time; the others could fill the memory.
                yield member.filename, opened.read(64) if member.compress_type <= zipfile.ZIP_DEFLATED else b""


def _in_tar(data: bytes) -> Iterator[tuple[str, bytes]]:
    if data.startswith(b"\x1f\x8b"):
        # A small file may unpack to any size, so only its start is read.
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(min(50 * len(data), 100 * 1024**2))
        yield "", data[:64]
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        yield from ((member.name, data[member.offset_data : member.offset_data + 64]) for member in archive)


def hosts_in(file: File, text: str) -> Iterator[Finding]:
    hosts: dict[str, int] = {}
    in_script = is_script(file)
    for match in _HOST.finditer(text):
        if in_script or _CONTACTS.search(text[max(0, match.start() - 120) : match.start()].rpartition("\n")[2]):
            hosts.setdefault(match[1].lower(), match.start())
    if hosts:
        line = text.count("\n", 0, min(hosts.values())) + 1
        yield Finding("hosts", Severity.INFO, file.path, line, ", ".join(sorted(hosts)))


def line_of_field(text: str, key: str) -> int:
    return text.count("\n", 0, text.find(f"\n{key}") + 1) + 1


def granted_by(main: File, text: str, document: Document, kind: Kind) -> Iterator[Finding]:
    def field(rule: str, key: str, is_wide: bool = True) -> Iterator[Finding]:
        if value := document.fields.get(key):
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield Finding(
                rule,
                Severity.WARNING if is_wide else Severity.INFO,
                main.path,
                line_of_field(text, key),
                f"{key}: {shown}",
            )

    yield from field("hooks", "hooks")
    yield from field("mcp-server", "mcpServers")
    yield from field("mcp-server", "mcp-servers")
    yield from field(
        "tool-grant", "allowed-tools", bool(_BROAD_GRANT.search(json.dumps(document.fields.get("allowed-tools"))))
    )
    if kind == "agent":
        yield from field("tool-grant", "permissionMode", document.text("permissionMode") not in ("default", "plan"))
    lines = LineCounter(text)
    for match in _LOAD_TIME.finditer(text):
        yield Finding("load-time-command", Severity.WARNING, main.path, lines.at(match.start()), match[0])
