"""The published index, which takes over its predecessor's work."""

from contextlib import closing

from skilldesk.registry import publish
from skilldesk.router.index.entry_texts import EntryTexts
from skilldesk.text.embedder import Embedder
from skilldesk.text.vector_store import VectorStore, key_of
from tests.support import REQUESTS, files_in, skills, write


def test_a_rebuild_that_reads_only_what_changed_gives_the_same_index(cli, model, admitted, desk, home, monkeypatch):
    def index():
        (folder,) = (home / "index/builds").iterdir()
        return {path: data for path, data in files_in(folder).items() if not path.startswith(("keywords", "contents"))}

    read = []
    texts_of = EntryTexts.of
    with monkeypatch.context() as patch:
        patch.setattr(EntryTexts, "of", lambda entry, *rest: read.append(entry.name) or texts_of(entry, *rest))
        cli("revoke", "mastodon", "--yes")
        cli("edit", "slides", "--example", "a deck for the board", "--yes")
        cli("collection", "add", "office", "pdf-forms", "--yes")
    taken_over = index()
    answer = cli.json("route", REQUESTS["pdf-forms"], "--collection", "office")
    publish.publish(desk, again=True)
    assert (read, index()) == (["slides"], taken_over)
    assert cli.json("route", REQUESTS["pdf-forms"], "--collection", "office") == answer
    assert [row["name"] for row in answer["candidates"]] == ["pdf-forms"]


def test_one_admission_embeds_only_that_entry(cli, model, admitted, tmp_path, monkeypatch):
    cli("crawl", write(tmp_path / "s", skills("zebra")))
    number = cli.waiting("zebra")["id"]
    embedded = []
    embed = Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    cli("admit", number, "--yes")
    assert embedded and all("zebra" in text for text in embedded)


def test_a_full_rebuild_drops_unused_vectors_except_candidates(model, admitted, desk, monkeypatch):
    monkeypatch.setattr("skilldesk.text.vector_store._MOST_UNUSED", 0)
    with closing(VectorStore(desk.home.embeddings)) as store:
        store.write("model", "a revoked entry", b"1")
        store.write("model", "a candidate", b"2", candidate=7)
        publish.publish(desk, again=True)
        kept = store.read([key_of("model", "a revoked entry"), key_of("model", "a candidate")])
    assert [vector.candidate for vector in kept.values()] == [7]
