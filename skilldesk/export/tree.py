"""Every file of an export, in the formats that agents, installers and routers read."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from skilldesk.export.contents import Contents
from skilldesk.export.pages import pages
from skilldesk.progress import Progress
from skilldesk.router.build import EmbeddingCache, vector_of
from skilldesk.router.deciders.jev_criteria import criteria
from skilldesk.router.model import model_name
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.export_format import REGISTER_FILE, ExportedEntry, json_schema
from skilldesk.skills.files import File, main_of, sha256
from skilldesk.skills.text import Json
from skilldesk.store import content
from skilldesk.store.desk import Desk

_ROSTER_FIELDS = ("name", "slug", "kind", "description", "intents", "cost_class", "examples")
_WELL_KNOWN = ".well-known/agent-skills"


def _json(path: str, value: Json) -> File:
    return File(path, json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")


@dataclass(frozen=True)
class ExportWarning:
    """What a client would drop or change without saying so."""

    name: str
    warning: str


@dataclass
class ExportTree:
    desk: Desk
    contents: Contents
    warnings: list[ExportWarning] = field(default_factory=list)

    def files(self, progress: Progress) -> Iterator[File]:
        register, options = self.contents.register, self.desk.settings.router
        embeddings = EmbeddingCache(self.desk.home.embeddings, options)
        listed, in_plugin, roster, vectors = [], [], [], {}
        for done, entry in enumerate(register.entries):
            progress(f"Exporting: {done:,} of {len(register.entries):,}")
            with self.desk.db.read() as session:
                files = content.load_revision(session, entry.digest)
                licence = content.load_blob(session, self.contents.licence_hashes[entry.slug])
            main = main_of(files, entry.kind)
            document = frontmatter.parse(main.data)
            placed = [
                File(path, file.data, file.executable) for (path, _), file in zip(entry.located(), files, strict=True)
            ]
            yield from placed
            if entry.licence_file:
                yield File(entry.licence_file, licence)
            if entry.kind in (Kind.SKILL, Kind.AGENT) and self._check(entry, document, main):
                in_plugin.append(entry)
                placed += [File(entry.licence_file, licence)] if entry.licence_file else []
                yield from (File(f"plugins/{register.name}/{f.path}", f.data, f.executable) for f in placed)
            if entry.kind == "skill":
                yield (archive := File(f"{_WELL_KNOWN}/{entry.slug}.zip", zipped(files)))
                listed.append(_listed(entry, archive))
            row = {name: getattr(entry, name) for name in _ROSTER_FIELDS} | {
                "disable_model_invocation": entry.user_only
            }
            roster.append(json.dumps(row | {"path": entry.main_location}) + "\n")
            if embeddings.embed:
                vector = vector_of(entry, document.body, embeddings.embed)
                vectors[entry.name] = [round(value, 5) for value in vector.tolist()]
        embeddings.save()
        yield _json(REGISTER_FILE, register.model_dump())
        yield _json("register.schema.json", json_schema())
        schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
        yield _json(f"{_WELL_KNOWN}/index.json", {"$schema": schema, "skills": listed})
        yield from _marketplace(register.name, in_plugin)
        yield File("routers/roster.jsonl", "".join(roster).encode())
        model = model_name(options) if embeddings.embed else None
        yield File("routers/vectors.json", json.dumps({"model": model, "vectors": vectors}).encode() + b"\n")
        yield _json("routers/jev-criteria.json", criteria(e for e in register.entries if not e.user_only))
        yield from pages(self.contents, self.desk.settings.export.url)
        # git would otherwise change line ends, and GitHub Pages would hide .well-known and render Markdown.
        yield File(".gitattributes", b"* -text\n")
        yield File(".nojekyll", b"")

    def _check(self, entry: ExportedEntry, document: frontmatter.Document, main: File) -> bool:
        """Record what clients would do to this entry. False if it would break the plugin's validation."""
        is_skill, is_broken = entry.kind == Kind.SKILL, document.needs_quoting or document.starts_late
        repair = f"`skilldesk edit {entry.slug} --repair`"
        problems = {
            f"strict clients drop its front matter, and it is left out of the plugin; run {repair}": is_broken,
            f"its front matter does not name it {entry.slug}, so clients drop or rename it; run {repair}": (
                document.name != entry.slug
            ),
            "index clients drop a description over 1,024 characters; shorten it with `skilldesk edit`": (
                is_skill and len(entry.description) > 1024
            ),
            "index clients drop a skill of over 1,000 files or 50 MiB": (
                len(entry.files) > 1000 or sum(file.size for file in entry.files) > 50 * 1024**2
            ),
            "the `skills` client drops execute bits when it installs from the index; `skilldesk sync` keeps them": any(
                file.mode == "755" for file in entry.files
            ),
            "it has bytes that are not UTF-8, which the `skills` client replaces when it installs from the index": (
                is_skill and main.data.decode(errors="replace").encode() != main.data
            ),
            "the `skills` client leaves out a skill that is marked internal": (
                isinstance(metadata := document.fields.get("metadata"), dict) and metadata.get("internal") == "true"
            ),
            "it holds a .gitignore or .gitattributes, so commit with `git add --force` and verify a clone": any(
                file.path.rpartition("/")[2] in (".gitignore", ".gitattributes") for file in entry.files
            ),
        }
        self.warnings += [ExportWarning(entry.name, problem) for problem, holds in problems.items() if holds]
        return not is_broken


def _listed(entry: ExportedEntry, archive: File) -> dict[str, str]:
    return {
        "name": entry.slug,
        "type": "archive",
        "description": entry.description,
        "url": f"{entry.slug}.zip",
        "digest": f"sha256:{archive.sha256}",
    }


def zipped(files: Iterable[File]) -> bytes:
    """Stored, not compressed: zlib's output differs between builds, and clients compare digests."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            member = zipfile.ZipInfo(file.path)
            member.create_system, member.external_attr = 3, (0o100755 if file.executable else 0o100644) << 16
            archive.writestr(member, file.data)
    return buffer.getvalue()


def _marketplace(name: str, entries: list[ExportedEntry]) -> Iterator[File]:
    content_hash = sha256(json.dumps([(entry.slug, entry.digest) for entry in entries]).encode())
    about: dict[str, Json] = {"name": name, "description": "Skills and subagents that the team has approved."}
    plugin: Json = about | {"version": f"1.0.{int(content_hash[:12], 16)}", "author": {"name": name}}
    yield _json(f"plugins/{name}/.claude-plugin/plugin.json", plugin)
    listing: Json = about | {"owner": {"name": name}, "plugins": [about | {"source": f"./plugins/{name}"}]}
    yield _json(".claude-plugin/marketplace.json", listing)
