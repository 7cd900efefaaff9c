"""Indexing the skills and subagents that are installed. An index is kept for as long as their files are unchanged."""

import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.installed import Installed
from skilldesk.laptop.agents.locations import CLAUDE_CODE
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.build import EmbeddingCache, prepare, recipe, write_index
from skilldesk.router.index.reader import DAMAGE_ERRORS, Index
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.skills.limits import Limits
from skilldesk.skills.routed_entry import ROUTED_FIELDS
from skilldesk.text.display import one_line
from skilldesk.text.embedder import Embed, Vectors

if TYPE_CHECKING:
    from skilldesk.skills.frontmatter import Document

_KEPT_INDEXES = 8


def indexes_of(items: list[Installed], home: Home, options: RouterSettings, seconds: float) -> Iterator[Index]:
    """Yields the full index if it is kept. Otherwise one of keywords, and then the full one if `seconds` suffice."""
    state = [(item._replace(routed=_routed_fields(item)), _stamp(item.file)) for item in items]
    full = home.installed_indexes / sha256(json.dumps([state, recipe(options, with_model=True)]).encode())[:24]
    if index := _kept(full):
        yield index
        return
    entries = cache(partial(_read_entries, items))
    keywords = full.with_name(f"{full.name}-keywords")
    yield _kept(keywords) or _build(keywords, entries(), options, None)
    if not seconds:
        return
    embeddings = EmbeddingCache(home.embeddings, options)
    embed = embeddings.embed
    if not embed:
        return
    deadline = time.monotonic() + seconds

    def embed_in_time(text: str) -> Vectors:
        # Every prompt embeds something, so that even a slow machine finishes in the end.
        if embeddings.has_made_any and time.monotonic() > deadline:
            raise TimeoutError
        return embed(text)

    try:
        index = _build(full, entries(), options, embed_in_time)
    except TimeoutError:
        return
    finally:
        embeddings.save()
    yield index


def _routed_fields(item: Installed) -> dict[str, object]:
    return {key: value for key, value in (item.routed or {}).items() if key in ROUTED_FIELDS}


def _stamp(file: str) -> tuple[int, int] | None:
    """Returns a file's size and time, or None if it is not an ordinary file within the limit."""
    with suppress(OSError):
        found = os.stat(file)  # noqa: PTH116 (quicker)
        if stat.S_ISREG(found.st_mode) and found.st_size <= Limits.skill_md_bytes:
            return found.st_size, found.st_mtime_ns
    return None


def _read(file: Path) -> bytes:
    return file.read_bytes() if _stamp(str(file)) else b""


_opened = lru_cache(_KEPT_INDEXES)(Index)


def _kept(folder: Path) -> Index | None:
    try:
        return _opened(folder) if folder.is_dir() else None
    except DAMAGE_ERRORS:
        shutil.rmtree(folder, ignore_errors=True)
        return None


def _build(
    folder: Path, entries: list[tuple[IndexEntry, "Document"]], options: RouterSettings, embed: Embed | None
) -> Index:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "index")
        write_index(draft, (prepare(entry, document, embed) for entry, document in entries), options, embed)
        with suppress(OSError):  # Another prompt built the same index first.
            draft.rename(folder)
    with suppress(OSError):
        # These indexes' vectors are in the home's one store.
        (folder.parent / "embeddings.db").unlink(missing_ok=True)
        for old in sorted(folder.parent.iterdir(), key=os.path.getmtime)[:-_KEPT_INDEXES]:
            shutil.rmtree(old, ignore_errors=True)
    return _opened(folder)


def _read_entries(items: list[Installed]) -> list[tuple[IndexEntry, "Document"]]:
    """Returns each entry with its main file. An entry's slug is the name that its agent calls it by."""
    # Imported here because a prompt whose index is kept need not wait for them.
    from pydantic import TypeAdapter

    from skilldesk.skills import frontmatter
    from skilldesk.skills.invocation import CODEX_POLICY, is_user_only

    validate = TypeAdapter(IndexEntry).validate_python
    found: dict[str, tuple[IndexEntry, Document]] = {}
    slugs_seen = set()
    hashes_seen = set()
    for item in items:
        with suppress(OSError, SkilldeskError, ValueError):
            data = _read(Path(item.file))
            document = frontmatter.parse(data, Limits())
            name = document.name or item.name
            is_called_by_folder = item.agent == CLAUDE_CODE and item.kind == Kind.SKILL
            slug = one_line(item.prefix + (item.name if is_called_by_folder else name))
            if (item.kind, slug) in slugs_seen:
                continue
            user_only = is_user_only(document, _read(Path(item.file).parent / CODEX_POLICY))
            own = {"name": one_line(name), "description": document.description, "user_only": user_only}
            # Sync's record may be in a stranger's repository, so its fields are checked.
            entry = validate(own | _routed_fields(item) | {"kind": item.kind, "slug": slug, "path": item.file})
            # A second copy is no choice to put to the user, but can still be asked for by name.
            if item.is_off or sha256(data) in hashes_seen:
                entry = replace(entry, user_only=True)
            if entry.name in found:
                entry = replace(entry, name=slug)
            found.setdefault(entry.name, (entry, document))
            slugs_seen.add((item.kind, slug))
            hashes_seen.add(sha256(data))
    return list(found.values())
