"""Bringing what is derived from the register up to date: the index and the approved files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from sqlmodel import Session

from skilldesk.errors import SkilldeskError
from skilldesk.progress import Count, Progress, quietly
from skilldesk.registry import withdrawals
from skilldesk.registry.cases import record_figures
from skilldesk.registry.dependencies import named_skills
from skilldesk.registry.entries import register_version
from skilldesk.registry.plan import index_entries
from skilldesk.router.entry import IndexEntry
from skilldesk.router.fetching import try_fetching
from skilldesk.router.index.build import EmbeddingCache, PreparedEntry, prepare, prepared_before, recipe, write_index
from skilldesk.router.index.published import Pointer, Published
from skilldesk.router.index.reader import DAMAGE_ERRORS, Index
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.router.route import Router
from skilldesk.skills import frontmatter
from skilldesk.skills.files import write_files
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.text.embedder import fetch_model, model_folder

_ENTRIES_BETWEEN_REPORTS = 50


def obtain_model(desk: Desk) -> str:
    """Fetches the embedding model if it is missing. Returns '' or why routing must do without it."""
    options = desk.settings.router
    return "" if model_folder(options) else try_fetching(desk.home, options, fetch_model)


def _due(desk: Desk, session: Session) -> Pointer:
    """Returns what the pointer to an up-to-date index would say, but for the name of its build."""
    sequence, stamp = register_version(session)
    options = desk.settings.router
    return Pointer("", sequence, recipe(options, with_model=model_folder(options) is not None), stamp)


def is_current(desk: Desk) -> bool:
    pointer = Published(desk.home).pointer()
    with desk.db.read() as session:
        return pointer is not None and replace(pointer, build="") == _due(desk, session)


def publish(desk: Desk, progress: Progress = quietly, *, again: bool = False) -> list[str]:
    """Returns what a person should be told. It is quick when nothing is due, and never fetches the model."""
    published = Published(desk.home)
    withdrawals.catch_up(desk.db, published)
    if not again and is_current(desk):
        return []
    published.builds.mkdir(parents=True, exist_ok=True)
    with FileLock(published.lock):
        if not again and is_current(desk):
            return []
        _rebuild(desk, published, progress, again)
        withdrawals.catch_up(desk.db, published)
    return record_figures(desk.db, local_router(desk))


def live_router(desk: Desk, progress: Progress = quietly) -> LiveRouter:
    """Returns a router over an index that is current and opens. A damaged one is rebuilt."""
    publish(desk, progress)
    live = LiveRouter(desk.home, desk.settings.router)
    try:
        live.current()
    except NoIndex:
        progress("The index is damaged; rebuilding it")
        publish(desk, progress, again=True)
    return live


def local_router(desk: Desk) -> Router:
    """Returns a router without the remote decider, for measuring, which routes many requests that nobody sent."""
    return LiveRouter(desk.home, desk.settings.router).current().without_decider()


def _reusable_index(published: Published, due: Pointer) -> Index | None:
    """Returns the index in use, if the next can take over its work on the entries that have not changed."""
    with suppress(*DAMAGE_ERRORS):
        pointer = published.pointer()
        if pointer and pointer.recipe == due.recipe:
            index = Index(published.builds / pointer.build)
            return index if index.is_intact() else None
    return None


def _rebuild(desk: Desk, published: Published, progress: Progress, from_scratch: bool) -> None:
    with desk.db.read() as session:
        due = _due(desk, session)
        entries = index_entries(session)
        named = named_skills(session)
    last = None if from_scratch else _reusable_index(published, due)
    embeddings = EmbeddingCache(desk.home.embeddings, desk.settings.router)
    folder = Path(tempfile.mkdtemp(prefix=f"{due.sequence}-", dir=published.builds))
    try:
        prepared = _prepared(desk.db, published, entries, last, embeddings, progress)
        write_index(folder, prepared, desk.settings.router, embeddings.embed)
        # A build that does not open must never be switched in.
        Index(folder)
    except (OSError, ValueError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise SkilldeskError(
            f"The index could not be written ({error}). Decisions are safe; free some disk space and run "
            "`skilldesk doctor`."
        ) from None
    embeddings.save(prune=not last)
    published.switch(replace(due, build=folder.name))
    kept = {folder, *(published.files_of(entry.digest) for entry in entries)}
    for path in [*published.builds.iterdir(), *published.approved.glob("*")]:
        if path not in kept:
            shutil.rmtree(path, ignore_errors=True)
    published.link_slugs({entry.slug: entry.digest for entry in entries if entry.name in named})


def _prepared(
    db: Database,
    published: Published,
    entries: list[IndexEntry],
    last: Index | None,
    embeddings: EmbeddingCache,
    progress: Progress,
) -> Iterator[PreparedEntry]:
    """Also writes each entry's approved files, where the hook's note points."""
    for number, entry in enumerate(entries):
        if number % _ENTRIES_BETWEEN_REPORTS == 0:
            progress(Count("Indexing", number, len(entries)))
        folder = published.files_of(entry.digest)
        if not folder.is_dir():
            draft = folder.with_name(f"draft-{os.urandom(6).hex()}")
            with db.read() as session:
                write_files(draft, content.load_revision(session, entry.digest), read_only=True)
            draft.rename(folder)
        prepared = prepared_before(last, entry) if last else None
        if not prepared:
            with db.read() as session:
                main = content.load_main_files(session, [entry.digest])[entry.digest]
            prepared = prepare(entry, frontmatter.parse(main), embeddings.embed, embeddings.gloss)
        yield prepared
