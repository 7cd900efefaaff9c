"""Indexes of what is installed, kept by what was on disk when each was built."""

import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.installed import Installed
from skilldesk.laptop.agents.locations import CLAUDE_CODE
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.build import EmbeddingCache, build_index, recipe
from skilldesk.router.index.reader import Index
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.skills.limits import Limits
from skilldesk.text.display import one_line
from skilldesk.text.embedder import Embed, Vectors

_KEPT_INDEXES = 8


def indexes_of(items: list[Installed], home: Home, options: RouterSettings, seconds: float) -> Iterator[Index]:
    """The whole index if it is kept. Otherwise one of keywords, and then the whole if `seconds` of embedding do it."""
    state = [(vars(item), stamp) for item in items if (stamp := _stamp(item.file))]
    cache = home.installed_indexes
    whole = cache / sha256(json.dumps([state, recipe(options, with_model=True)]).encode())[:24]
    keywords = whole.with_name(f"{whole.name}-keywords")
    if index := _kept(whole):
        yield index
        return
    entries = None
    if not (index := _kept(keywords)):
        entries = _entries(items)
        index = _build(keywords, entries, options, None)
    yield index
    if not seconds or not (embeddings := EmbeddingCache(cache / "embeddings.db", options)).embed:
        return
    embed, deadline = embeddings.embed, time.monotonic() + seconds

    def embed_in_time(text: str) -> Vectors:
        if embeddings.embedded and time.monotonic() > deadline:
            raise TimeoutError
        return embed(text)

    try:
        index = _build(whole, entries or _entries(items), options, embed_in_time)
    except TimeoutError:
        return
    finally:
        embeddings.save()
    yield index


def _stamp(file: str) -> tuple[int, int] | None:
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
    except (OSError, ValueError, KeyError, TypeError, EOFError):
        shutil.rmtree(folder, ignore_errors=True)
        return None


def _build(folder: Path, entries: list[tuple[IndexEntry, str]], options: RouterSettings, embed: Embed | None) -> Index:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        build_index(Path(scratch, "index"), entries, options, embed)
        with suppress(OSError):  # Another prompt built the same index first.
            Path(scratch, "index").rename(folder)
    with suppress(OSError):
        for old in sorted(filter(Path.is_dir, folder.parent.iterdir()), key=os.path.getmtime)[:-_KEPT_INDEXES]:
            shutil.rmtree(old, ignore_errors=True)
    return _opened(folder)


def _entries(items: list[Installed]) -> list[tuple[IndexEntry, str]]:
    """An entry's slug is the name that its agent calls it by."""
    # Imported here because a prompt whose index is kept need not wait for them.
    from pydantic import TypeAdapter

    from skilldesk.skills import frontmatter
    from skilldesk.skills.invocation import CODEX_POLICY, is_user_only

    checked = TypeAdapter(IndexEntry).validate_python
    found: dict[str, tuple[IndexEntry, str]] = {}
    called, contents = set[tuple[Kind, str]](), set[str]()
    for item in items:
        with suppress(OSError, SkilldeskError, ValueError):
            document = frontmatter.parse(data := _read(Path(item.file)), Limits())
            user_only = is_user_only(document, _read(Path(item.file).parent / CODEX_POLICY))
            by_folder = item.agent == CLAUDE_CODE and item.kind == Kind.SKILL
            slug = one_line(item.prefix + (item.name if by_folder else document.name or item.name))
            entry = IndexEntry(one_line(document.name or item.name), document.description, user_only=user_only)
            # The record may be in a stranger's repository.
            entry = checked(vars(entry) | (item.routed or {}))
            if (item.kind, slug) in called:
                continue
            # A second copy is no choice to put to the user, but can still be asked for by name.
            is_hidden = entry.user_only or item.is_off or sha256(data) in contents
            name = slug if entry.name in found else entry.name
            entry = replace(entry, name=name, kind=item.kind, slug=slug, user_only=is_hidden, path=item.file)
            found.setdefault(name, (entry, document.body))
            called.add((item.kind, slug))
            contents.add(sha256(data))
    return list(found.values())
