import pytest

from tests.support import skill, write


def collections(cli):
    return {row["name"]: row["entries"] for row in cli.json("collection")}


def test_entries_are_grouped_by_decisions_and_listed_by_collection(either_database, cli, queued):
    cli.admit("slides", "--collection", "Sales Team", "--collection", "web")
    cli.admit("mastodon")
    cli.admit("pdf-forms")
    assert "Added 1 entry to web (decision 4)" in cli("collection", "add", "WEB", "mastodon", "slides", "--yes").out
    assert collections(cli) == {"sales-team": ["slides"], "web": ["mastodon", "slides"]}
    assert [row["name"] for row in cli.json("list", "--collection", "sales_team")] == ["slides"]

    cli("collection", "remove", "web", "slides", "--yes")
    both = cli.json("list", "--collection", "web", "--collection", "sales-team")
    assert [(row["name"], row["collections"]) for row in both] == [("mastodon", ["web"]), ("slides", ["sales-team"])]
    cli("collection", "remove", "web", "--yes")
    assert (collections(cli), len(cli.names())) == ({"sales-team": ["slides"]}, 3)
    for _ in range(3):
        cli("undo", "--yes")
    assert collections(cli) == {"sales-team": ["slides"], "web": ["slides"]}
    cli("doctor")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("add ../up slides", "cannot name a collection"),
        ("add web slides", "already holds slides"),
        ("add web mastodon nothing", "not in the register"),
        ("remove web slides mastodon", "mastodon is not in web"),
        ("remove wbe", "no collection wbe. There is web."),
    ],
)
def test_a_mistake_changes_nothing(cli, admitted, command, message):
    cli("collection", "add", "web", "slides", "--yes")
    assert message in cli.fails("collection", *command.split(), "--yes")
    assert collections(cli) == {"web": ["slides"]}


def test_membership_outlasts_updates_renames_rollbacks_and_their_undoing(cli, queued):
    first = cli.admit("slides")["sequence"]
    (web,) = cli.json("collection", "add", "web", "slides", "--yes")
    cli("crawl", write(queued, {"skills/slides/SKILL.md": skill("slides", "Make decks.")}))
    update = cli.admit("slides", "--as", "decks")
    cli("collection", "add", "sales", "decks", "--yes")
    cli("undo", update["sequence"], "--yes")
    assert collections(cli) == {"sales": ["slides"], "web": ["slides"]}

    cli.admit("slides", "--as", "decks")
    cli("undo", web["sequence"], "--yes")
    assert collections(cli) == {"sales": ["decks"]}
    cli("rollback", "decks", "--to", first, "--yes")
    assert collections(cli) == {"sales": ["slides"]}
    cli("doctor")


def test_a_revocation_leaves_the_collection_and_its_undoing_revives_no_removed_one(cli, admitted):
    for name in ("web", "sales"):
        cli("collection", "add", name, "slides", "--yes")
    (revoked,) = cli.json("revoke", "slides", "--yes")
    assert collections(cli) == {"sales": [], "web": []}
    cli("collection", "remove", "sales", "--yes")
    cli("undo", revoked["sequence"], "--yes")
    assert collections(cli) == {"web": ["slides"]}
