import pytest

from skilldesk.queue.rows import summaries
from skilldesk.queue.subjects import subjects_of
from skilldesk.search.vectors import open_meanings
from skilldesk.shortlist import priority, today
from skilldesk.shortlist.background_embedding import drop_deleted, fill_vectors
from skilldesk.text.language import locale_in
from tests.queue.test_queue import listed, prose
from tests.support import skill, write

SKILLS = {
    "ef-queries": "Optimise Entity Framework Core queries by fixing N+1 problems and choosing tracking modes.",
    "dotnet6-hosting": "Host .NET 6 services behind a reverse proxy.",
    "code-review": "Review a pull request for bugs and unclear code before it is merged.",
    "salesforce-flows": "Design Salesforce flows that stay within governor limits.",
    "apex-triggers": "Write Apex triggers for Salesforce objects.",
    "soql-tuning": "Make slow SOQL selective in a large Salesforce org.",
    "gke-upgrades": "Upgrade GKE clusters without downtime.",
    "simpy": "Process-based discrete-event simulation framework in Python, where entities wait in queues.",
    "launch-emails": "Write a sequence of emails that announces a new product to customers.",
    "token-budget": "Keep an agent's context window within a budget of tokens.",
    "variance-analysis": "Explain why actual spending differs from the budget, for the finance team's monthly report.",
}


@pytest.fixture
def varied(cli, home, prebuilt, tmp_path_factory):
    files = {f"{name}/SKILL.md": skill(name, prose(name), text) for name, text in SKILLS.items()}
    prebuilt.fill(home, "varied", lambda: (cli("crawl", write(tmp_path_factory.mktemp("v"), files)), cli("judge")))


@pytest.mark.parametrize(
    ("name", "description", "path", "source", "main"),
    [
        ("rn-lists", "Fast lists in React Native.", "", "", ["React Native"]),
        ("go-to-market", "Plan how to go to market.", "", "", []),
        ("retries", "Retry HTTP calls. Do not use for Django.", "", "", []),
        ("binlog-analysis", "Find why a build failed.", "skills/b/SKILL.md", "dotnet/skills", [".NET"]),
        ("frobnic-setup", "Set up a project with Frobnic.", "", "", ["frobnic"]),
    ],
)
def test_a_candidates_technology_comes_from_its_name_words_and_place(name, description, path, source, main):
    assert subjects_of(name, description, path, source).main(technologies=True) == main


@pytest.mark.parametrize(
    ("path", "language"),
    [("docs/ja-JP/skills/a/SKILL.md", "ja"), ("skills/review-zh/SKILL.md", "zh"), ("skills/ship-it/SKILL.md", "")],
)
def test_a_path_may_name_a_language(path, language):
    assert locale_in(path) == language


def test_the_teams_stack_leads_and_another_stack_or_version_sinks(cli, varied, tmp_path):
    assert listed(cli)[0] == "code-review" and "no profile" in cli("queue").err
    project = """<Project><PropertyGroup><TargetFramework>net9.0</TargetFramework></PropertyGroup>
    <PackageReference Include="Microsoft.EntityFrameworkCore" Version="9.0.1"/></Project>"""
    cli("profile", "read", write(tmp_path / "billing-api", {"a.csproj": project}))
    cli("profile", "say", "no Google Cloud")
    rows = {row["name"]: row["why"] for row in cli.json("queue")}
    assert [*list(rows)[:2], list(rows)[-1]] == ["ef-queries", "code-review", "gke-upgrades"]
    assert rows["ef-queries"].startswith("You use EF Core 9 in billing-api; the register has nothing for it.")
    assert rows["dotnet6-hosting"].startswith("It is for .NET 6, and you use .NET 9.")


def test_work_is_matched_by_meaning(cli, varied, model):
    cli("profile", "say", "We are the finance team and we set budgets")
    rows = {row["name"]: row["why"] for row in cli.json("queue")}
    assert next(iter(rows)) == "variance-analysis" and list(rows).index("token-budget") > 0


def test_two_rejections_sink_the_rest_even_on_todays_list_and_undo_takes_it_back(cli, varied, setting):
    setting(queue_shortlist=4)
    cli("profile", "say", "We use Salesforce")
    assert "soql-tuning" in listed(cli)
    cli("reject", "salesforce-flows", "apex-triggers", "--reason", "Not our stack", "--yes")
    assert "soql-tuning" not in listed(cli)
    cli("undo", "--yes")
    assert "soql-tuning" in listed(cli, "--more")


def test_an_admission_lifts_its_kind_and_low_quality_says_nothing_of_the_stack(cli, varied):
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


def test_a_want_lifts_by_meaning_and_only_a_person_closes_it(cli, varied, model):
    cli("want", "Entity Framework Core queries")
    assert [row["name"] for row in cli.json("queue") if "want" in row["why"]] == ["ef-queries"]
    cli.admit("ef-queries")
    assert cli.json("want")[0]["met_by"] == ""
    assert cli.json("want", 1, "--met-by", "ef-queries")[0]["met_by"] == "ef-queries"
    cli("revoke", "ef-queries", "--yes")
    assert cli.json("want")[0]["met_by"] == ""


def test_a_want_whose_text_is_a_number_is_removed_by_that_text(cli):
    cli("want", "edit videos")
    cli("want", "1")
    assert [want["text"] for want in cli.json("want", "--remove", "1")] == ["edit videos"]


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


def test_a_decision_need_not_wait_for_the_pick_and_is_not_overwritten(cli, varied, desk, monkeypatch, setting):
    setting(lock_seconds=0.1)
    first, pick = listed(cli)[0], priority.best

    def pick_while_someone_decides(*arguments):
        monkeypatch.setattr(priority, "best", pick)
        cli("reject", first, "--yes")
        return pick(*arguments)

    monkeypatch.setattr(priority, "best", pick_while_someone_decides)
    assert first not in [row.name for row, _ in today.shortlist(desk, more=True)]
    assert today.decided_today(desk) == 1


def test_the_models_budget_goes_first_to_what_could_be_listed(cli, varied, desk):
    cli("profile", "say", "We use GKE. No Salesforce")
    with desk.db.read() as session:
        names = [row.name for row in priority.by_promise(desk, session)]
    assert names[0] == "gke-upgrades" and set(names[-3:]) == {"salesforce-flows", "apex-triggers", "soql-tuning"}


def test_a_shared_language_does_not_lift_another_framework_and_manifests_outlive_excluded_work(cli, source, tmp_path):
    described = {
        "senior-frontend": "Frontend development for React, Next.js and TypeScript applications.",
        "scikit-learn": "Machine learning in Python with scikit-learn.",
    }
    cli(
        "crawl", write(source, {f"{name}/SKILL.md": skill(name, prose(name), text) for name, text in described.items()})
    )
    manifests = {
        "package.json": '{"dependencies": {"astro": "5", "typescript": "5"}}',
        "requirements.txt": "scikit-learn",
    }
    cli("profile", "read", write(tmp_path / "site", manifests))
    cli("profile", "say", "We don't do deep learning")
    why = {row["name"]: row["why"] for row in cli.json("queue")}
    assert "You use scikit-learn" in why["scikit-learn"] and "Your profile has no React" in why["senior-frontend"]


def test_a_plugin_gets_one_place_for_each_of_the_teams_needs(cli, source):
    names = ("django-views", "django-forms", "redis-caching")
    files = {f"skills/{name}/SKILL.md": skill(name, prose(name)) for name in names}
    cli("crawl", write(source, files | {".claude-plugin/plugin.json": "{}"}))
    assert len(listed(cli)) == 1
    cli("profile", "say", "We use Django and Redis")
    assert sorted(name.partition("-")[0] for name in listed(cli)) == ["django", "redis"]
