"""Routers over a few entries, made without a desk."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.build import prepare, write_index
from skilldesk.router.index.reader import Index
from skilldesk.router.route import Router
from skilldesk.settings.load import load_settings
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.frontmatter import Document
from skilldesk.text.embedder import load_embedder
from tests.support import DESCRIPTIONS

USUAL = [IndexEntry(name, description, slug=name) for name, description in DESCRIPTIONS.items()]
_SCRATCH = TemporaryDirectory(prefix="skilldesk-indexes-")


def index_of(entries, *, with_model=True):
    folder = Path(mkdtemp(dir=_SCRATCH.name))
    embedder = load_embedder(RouterSettings()) if with_model else None
    embed = embedder and embedder.embed
    write_index(
        folder, [prepare(entry, Document({}, entry.description), embed) for entry in entries], RouterSettings(), embed
    )
    return Index(folder)


@cache
def usual_index():
    return index_of(USUAL)


def router_of(*others, slides=None, with_model=True):
    """The usual five entries, with these changes to `slides`, under the settings that the test has made."""
    index = usual_index()
    if others or slides or not with_model:
        entries = [replace(entry, **slides) if slides and entry.name == "slides" else entry for entry in USUAL]
        index = index_of([*entries, *others], with_model=with_model)
    return Router.over(index, load_settings().router)
