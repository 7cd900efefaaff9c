"""What only an entry's bytes can tell about it as other clients will have it. Worked out once for each version."""

import io
import json
import zipfile
from collections.abc import Iterable, Sequence
from functools import partial

from pydantic import BaseModel

from skilldesk.memo import Memo
from skilldesk.progress import Count, Progress
from skilldesk.protocol.export_format import ExportedEntry
from skilldesk.router.index.build import EmbeddingCache, recipe, vector_of
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of, sha256
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.text.embedder import model_folder

# Raise it when what is worked out here changes.
_FORMAT = 2


class ClientFacts(BaseModel):
    zip_sha256: str
    suits_a_plugin: bool
    suits_the_index: bool
    warnings: list[str]
    # As JSON; empty without the model.
    vector: str


def client_facts(
    desk: Desk, entries: Sequence[ExportedEntry], progress: Progress, *, prune: bool
) -> dict[str, ClientFacts]:
    """By slug."""
    options, memo = desk.settings.router, Memo(desk.home.export_memo)
    facts: dict[str, ClientFacts] = {}
    embeddings = EmbeddingCache(desk.home.embeddings, options)
    made_with = _FORMAT, recipe(options, with_model=model_folder(options) is not None)

    def work_out(entry: ExportedEntry) -> bytes:
        progress(Count("Exporting", len(facts), len(entries)))
        with desk.db.read() as session:
            files = content.load_revision(session, entry.digest)
        main = main_of(files, entry.kind)
        document, is_installed = frontmatter.parse(main.data), entry.kind in (Kind.SKILL, Kind.AGENT)
        vector = vector_of(entry, document.body, embeddings.embed).tolist() if embeddings.embed else []
        found = ClientFacts(
            zip_sha256=sha256(zipped(files)),
            suits_a_plugin=is_installed and not _is_broken(document),
            suits_the_index=entry.kind == Kind.SKILL and not any(_dropped(entry, document).values()),
            warnings=_warnings(entry, document, main) if is_installed else [],
            vector=json.dumps([round(value, 5) for value in vector]) if vector else "",
        )
        return found.model_dump_json().encode()

    for entry in entries:
        name = repr((made_with, entry.name, entry.slug, entry.kind, entry.digest, entry.examples))
        facts[entry.slug] = ClientFacts.model_validate_json(memo.get(name, partial(work_out, entry)))
    embeddings.save()
    memo.save(prune=prune)
    return facts


def _is_broken(document: frontmatter.Document) -> bool:
    """Whether it would fail a plugin's validation."""
    return document.needs_quoting or document.starts_late


def _dropped(entry: ExportedEntry, document: frontmatter.Document) -> dict[str, bool]:
    """Each reason for which an installer leaves an entry out, and whether it holds."""
    repair = f"`skilldesk edit {entry.slug} --repair`"
    return {
        f"strict clients drop its front matter, and it is left out of the plugin; run {repair}": _is_broken(document),
        f"its front matter does not name it {entry.slug}, so clients drop or rename it; run {repair}": (
            document.name != entry.slug
        ),
        "index clients drop a description over 1,024 characters; shorten it with `skilldesk edit`": (
            entry.kind == Kind.SKILL and len(entry.description) > 1024
        ),
        "index clients drop a skill of over 1,000 files or 50 MiB": (
            len(entry.files) > 1000 or sum(file.size for file in entry.files) > 50 * 1024**2
        ),
        "the `skills` client leaves out a skill that is marked internal": (
            isinstance(metadata := document.fields.get("metadata"), dict) and metadata.get("internal") == "true"
        ),
    }


def _warnings(entry: ExportedEntry, document: frontmatter.Document, main: File) -> list[str]:
    problems = _dropped(entry, document) | {
        "the `skills` client drops execute bits when it installs from the index; `skilldesk sync` keeps them": any(
            file.mode == "755" for file in entry.files
        ),
        "it has bytes that are not UTF-8, which the `skills` client replaces when it installs from the index": (
            entry.kind == Kind.SKILL and main.data.decode(errors="replace").encode() != main.data
        ),
        "it holds a .gitignore or .gitattributes, so commit with `git add --force` and verify a clone": any(
            file.path.rpartition("/")[2] in (".gitignore", ".gitattributes") for file in entry.files
        ),
    }
    return [problem for problem, holds in problems.items() if holds]


def zipped(files: Iterable[File]) -> bytes:
    """Stored, not compressed: zlib's output differs between builds, and clients compare digests."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            member = zipfile.ZipInfo(file.path)
            member.create_system, member.external_attr = 3, (0o100755 if file.executable else 0o100644) << 16
            archive.writestr(member, file.data)
    return buffer.getvalue()
