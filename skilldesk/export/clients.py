"""What only an entry's bytes can tell about it as other clients will have it. Worked out once for each version."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from skilldesk.progress import Count, Progress
from skilldesk.protocol.export_format import ExportedEntry
from skilldesk.router.index.build import EmbeddingCache, recipe, vector_of
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of, sha256
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.text.embedder import model_folder
from skilldesk.text.vector_store import VectorStore, key_of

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
    """Return each entry's, by its slug."""
    options = desk.settings.router
    cache = VectorStore(desk.home.export_cache)
    embeddings = EmbeddingCache(desk.home.embeddings, options)
    made_with = repr((_FORMAT, recipe(options, with_model=model_folder(options) is not None)))
    facts: dict[str, ClientFacts] = {}

    def work_out(entry: ExportedEntry) -> bytes:
        progress(Count("Exporting", len(facts), len(entries)))
        with desk.db.read() as session:
            files = content.load_revision(session, entry.digest)
        main = main_of(files, entry.kind)
        document = frontmatter.parse(main.data)
        is_installed = entry.kind in (Kind.SKILL, Kind.AGENT)
        dropped = list(_why_dropped(entry, document))
        vector = vector_of(entry, document, embeddings.embed).tolist() if embeddings.embed else []
        found = ClientFacts(
            zip_sha256=sha256(zipped(files)),
            suits_a_plugin=is_installed and not _is_broken(document),
            suits_the_index=entry.kind == Kind.SKILL and not dropped,
            warnings=[*dropped, *_why_changed(entry, main)] if is_installed else [],
            vector=json.dumps([round(value, 5) for value in vector]) if vector else "",
        )
        return found.model_dump_json().encode()

    used = set()
    for entry in entries:
        name = repr((entry.name, entry.slug, entry.kind, entry.digest, entry.examples))
        key = key_of(made_with, name)
        used.add(key)
        if stored := cache.read([key]):
            data = stored[key].data
        else:
            data = work_out(entry)
            cache.write(made_with, name, data)
        facts[entry.slug] = ClientFacts.model_validate_json(data)
    if prune:
        cache.delete_unused(used)
    embeddings.save()
    cache.close()
    return facts


def _is_broken(document: frontmatter.Document) -> bool:
    """Whether it would fail a plugin's validation."""
    return document.needs_quoting or document.starts_late


def _why_dropped(entry: ExportedEntry, document: frontmatter.Document) -> Iterator[str]:
    repair = f"`skilldesk edit {entry.slug} --repair`"
    if _is_broken(document):
        yield f"strict clients drop its front matter, and it is left out of the plugin; run {repair}"
    if document.name != entry.slug:
        yield f"its front matter does not name it {entry.slug}, so clients drop or rename it; run {repair}"
    if entry.kind == Kind.SKILL and len(entry.description) > 1024:
        yield "index clients drop a description over 1,024 characters; shorten it with `skilldesk edit`"
    if len(entry.files) > 1000 or entry.size > 50 * 1024**2:
        yield "index clients drop a skill of over 1,000 files or 50 MiB"
    metadata = document.fields.get("metadata")
    if isinstance(metadata, dict) and metadata.get("internal") == "true":
        yield "the `skills` client leaves out a skill that is marked internal"


def _why_changed(entry: ExportedEntry, main: File) -> Iterator[str]:
    if any(file.mode == "755" for file in entry.files):
        yield "the `skills` client drops execute bits when it installs from the index; `skilldesk sync` keeps them"
    if entry.kind == Kind.SKILL and main.data.decode(errors="replace").encode() != main.data:
        yield "it has bytes that are not UTF-8, which the `skills` client replaces when it installs from the index"
    if any(file.path.rpartition("/")[2] in (".gitignore", ".gitattributes") for file in entry.files):
        yield "it holds a .gitignore or .gitattributes, so commit with `git add --force` and verify a clone"


def zipped(files: Iterable[File]) -> bytes:
    """Store them without compression, since zlib's output differs between builds, and clients compare digests."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            member = zipfile.ZipInfo(file.path)
            # This marks it as made on Unix, without which the mode would be ignored.
            member.create_system = 3
            member.external_attr = (0o100755 if file.executable else 0o100644) << 16
            archive.writestr(member, file.data)
    return buffer.getvalue()
