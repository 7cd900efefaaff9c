"""How decisions, wants, copies and plugins change the shortlist."""

import pytest

from tests.shortlist.varied import prose, varied  # noqa: F401
from tests.support import listed, skill, write


@pytest.mark.usefixtures("varied")
def test_the_queue_asks_for_a_profile(cli):
    assert "no profile" in cli("queue").err


@pytest.mark.usefixtures("varied")
def test_undoing_a_rejection_takes_its_lesson_back(cli, setting):
    setting(queue_shortlist=4)
    cli("profile", "say", "We use Salesforce")
    cli("reject", "salesforce-flows", "apex-triggers", "--reason", "Not our stack", "--yes")
    cli("undo", "--yes")
    assert "soql-tuning" in listed(cli, "--more")


@pytest.mark.usefixtures("varied")
def test_an_admission_lifts_its_stack_despite_a_rejection_for_quality(cli):
    cli("admit", "salesforce-flows", "--yes")
    cli("reject", "apex-triggers", "--reason", "Low quality", "--yes")
    first = cli.json("queue", "--more")[0]
    assert first["name"] == "soql-tuning" and "You admitted 1 skill for Salesforce." in first["why"]


def test_the_maker_and_the_teams_language_choose_among_copies(cli, tmp_path):
    text = skill("expo-ui", prose(1), "Build screens with Expo.")
    french = skill("expo-ui", prose(2), "Construire des écrans avec Expo et les composants de la plateforme.")
    cli("crawl", write(tmp_path / "someone/all", {"expo-ui/SKILL.md": text}))
    cli("crawl", write(tmp_path / "expo/skills", {"s/expo-ui/SKILL.md": text, "i18n/fr/expo-ui/SKILL.md": french}))
    assert [row["path"] for row in cli.json("queue")] == ["s/expo-ui/SKILL.md"]
    cli("profile", "say", "We work in French")
    assert [(row["path"], row["folded"]) for row in cli.json("search", "expo")] == [("i18n/fr/expo-ui/SKILL.md", 2)]
    assert [row["path"] for row in cli.json("queue")] == ["i18n/fr/expo-ui/SKILL.md"]


@pytest.mark.usefixtures("varied")
def test_only_a_person_closes_a_want(cli):
    cli("want", "Entity Framework Core queries")
    cli.admit("ef-queries")
    assert cli.json("want")[0]["met_by"] == ""
    assert cli.json("want", 1, "--met-by", "ef-queries")[0]["met_by"] == "ef-queries"
    cli("revoke", "ef-queries", "--yes")
    assert cli.json("want")[0]["met_by"] == ""
    assert cli.json("want", "--remove", 1) == []


def test_a_plugin_gets_one_place_for_each_of_the_teams_needs(cli, source):
    names = ("django-views", "django-forms", "redis-caching")
    files = {f"skills/{name}/SKILL.md": skill(name, prose(name)) for name in names}
    cli("crawl", write(source, files | {".claude-plugin/plugin.json": "{}"}))
    assert len(listed(cli)) == 1
    cli("profile", "say", "We use Django and Redis")
    assert sorted(name.partition("-")[0] for name in listed(cli)) == ["django", "redis"]
