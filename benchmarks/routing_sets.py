"""The routing sets, each as an index and its cases."""

from pathlib import Path
from tempfile import gettempdir

from benchmarks.common import CASES, SHARED, rows, scratch
from skilldesk.router.build import EmbeddingCache, build_index
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index import Index
from skilldesk.router.model import fetch_model
from skilldesk.settings.routing import RouterSettings

ROUTING = SHARED / "routing"
OPTIONS = RouterSettings()
fetch_model(OPTIONS)
EMBEDDINGS = EmbeddingCache(Path(gettempdir()) / "skilldesk-benchmark-embeddings.db", OPTIONS)
ROSTERS = {name: rows(ROUTING / name / "roster.jsonl") for name in ("hermes", "nvidia", "toole")}

_TYPED = rows(ROUTING / "hermes" / "typed.jsonl")
# Each set's roster and cases. The last three are model-written and model-labelled for this project.
SETS = {
    "hermes": ("hermes", rows(ROUTING / "hermes" / "cases.jsonl")),
    "typed": ("hermes", [case for case in _TYPED if case["kind"] != "spanish"]),
    "nvidia": ("nvidia", rows(ROUTING / "nvidia" / "cases.jsonl")),
    "toole": ("toole", rows(ROUTING / "toole" / "cases.jsonl")),
    "typed-spanish": ("hermes", [case for case in _TYPED if case["kind"] == "spanish"]),
    "short": ("hermes", rows(CASES / "short.jsonl")),
    "plain": ("hermes", rows(CASES / "plain.jsonl")),
    "spanish": ("hermes", rows(CASES / "spanish.jsonl")),
}


def index_of(roster, *, with_model=True):
    folder = scratch()
    entries = [
        (IndexEntry(row["name"], row["description"], intents=row.get("intents", [])), row.get("body") or "")
        for row in roster
    ]
    build_index(folder, entries, OPTIONS, EMBEDDINGS.embed if with_model else None)
    EMBEDDINGS.save()
    return Index(folder)
