from skilldesk.queue.rows import summaries
from skilldesk.search.vectors import open_meanings
from skilldesk.shortlist.background_embedding import drop_deleted, fill_vectors


def test_search_finds_by_meaning_and_by_words_without_a_model(cli, varied, model, setting):
    assert cli.json("search", "newsletter for shoppers")[0]["name"] == "launch-emails"
    setting(router_model="/absent")
    assert [row["name"] for row in cli.json("search", "efcore")] == ["ef-queries"]
    assert cli.json("search", 'AND "(*\x01') == []


def test_the_search_index_survives_damage_and_lets_go_of_what_is_deleted(cli, varied, desk, model):
    assert not fill_vectors(desk, 60)
    with desk.db.read() as session:
        rows = list(summaries(session))
    vectors = next(desk.home.queue_index.glob("*.vectors"))
    vectors.write_bytes(vectors.read_bytes()[:-5])
    assert len(open_meanings(desk.home, desk.settings.router).lacking(rows)) == 1
    assert cli.json("search", "apex-triggers")[0]["name"] == "apex-triggers"
    cli("sources", "purge", 1, "--yes")
    drop_deleted(desk)
    assert vectors.stat().st_size == 0 and cli.json("search", "apex") == []
