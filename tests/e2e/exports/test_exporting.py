import hashlib
import json
from xml.etree import ElementTree

import feedparser
import jsonschema
import pytest

from tests.support import MIT, GitRepository, files_in, skill, skills, write

MARKUP = "</description>]]><script>document.title='ran'</script><img src='http://example.invalid/x'> & \x1b"


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_register_follows_its_schema_and_says_where_each_entry_came_from(cli, tmp_path, out):
    upstream = GitRepository(tmp_path / "upstream").commit(skills("slides", "mastodon") | {"agents/a.md": skill("a")})
    cli("crawl", upstream.url)
    cli("admit", 1, 2, 3, "--yes", "--reason", "Useful", "--share-reason")
    cli("revoke", "mastodon", "--yes")
    cli("export", out)
    register = read(out / "register.json")
    jsonschema.validate(register, read(out / "register.schema.json"))
    _, entry = register["entries"]
    assert (register["sequence"], [row["name"] for row in register["revoked"]]) == (4, ["mastodon"])
    assert [entry[key] for key in ("source", "commit", "licence", "reason")] == ["", upstream.head, "MIT", "Useful"]
    assert entry["files"][0]["sha256"] == hashlib.sha256(skill("slides").encode()).hexdigest()
    assert ((out / entry["licence_file"]).read_text(), (out / "agents/a.md").read_text()) == (MIT, skill("a"))
    titles = [item.title for item in feedparser.parse(out / "feed.xml").entries]
    assert titles == ["Revoked: mastodon", "Admitted: slides", "Admitted: mastodon", "Admitted: a"]


def test_other_routers_get_a_roster_vectors_and_criteria(cli, model, admitted, out, setting, tmp_path):
    cli("export", out)
    vectors, criteria = read(out / "routers/vectors.json"), read(out / "routers/jev-criteria.json")
    assert "MiniLM" in vectors["model"] and len(vectors["vectors"]["slides"]) == 384
    assert criteria["slides"] == "Build a PowerPoint slide deck with speaker notes." and "none_of_these" in criteria
    names = cli.names()
    setting(home=tmp_path / "other")
    cli("import", out / "routers/roster.jsonl", "--yes")
    assert cli.names() == names


def test_it_is_reproducible_keeps_git_and_follows_every_decision(cli, admitted, out, setting, tmp_path):
    repository = GitRepository(out)
    cli("export", out)
    cli("export", "twin")
    assert files_in(tmp_path / "twin") == {
        path: data for path, data in files_in(out).items() if not path.startswith(".git/")
    }
    plugin = out / "plugins/team-skills/.claude-plugin/plugin.json"
    head, version = repository.commit({}).head, read(plugin)["version"]
    setting(export_folder=out)
    cli("revoke", "slides", "--yes")
    assert not list(out.rglob("slides*")) and repository.head == head and read(plugin)["version"] != version


def test_it_can_be_limited(cli, admitted, out):
    cli("edit", "slides", "--intent", "documents", "--yes")
    choices = (["--name", "mastodon", "--name", "slides"], ["--intent", "documents"], ["--kind", "agent"])
    assert [cli.json("export", out, *choice)["entries"] for choice in choices] == [2, 1, 0]
    assert "not in the register" in cli.fails("export", out, "--name", "typo")


def test_what_a_client_would_drop_is_reported(cli, tmp_path, out):
    files = {"a/SKILL.md": "---\nname: a\ndescription: a: b\n---\n", "b/SKILL.md": skill("b", description="x" * 1025)}
    cli("import", write(tmp_path / "s", files | {"c/SKILL.md": skill("c").encode() + b"\xa9"}), "--yes")
    assert [row["name"] for row in cli.json("export", out)["warnings"]] == ["a", "b", "c"]


def test_names_stay_inside_and_text_stays_text(cli, tmp_path, out, context):
    rows = [{"name": name, "description": MARKUP} for name in ("../../up", "Tool", "tool", "<b>bold</b>")]
    cli(
        "import",
        write(tmp_path, {"r.json": json.dumps(rows)}) / "r.json",
        "--yes",
        "--reason",
        MARKUP,
        "--share-reason",
    )
    cli("export", out)
    assert sorted(path.name for path in (out / "skills").iterdir()) == ["b-bold-b", "tool", "tool-2", "up"]
    listed = ElementTree.parse(out / "routers/available_skills.xml").findall("skill/description")
    assert [item.text for item in listed] == [MARKUP.replace("\x1b", "⟦U+001B⟧")] * 4
    feed = feedparser.parse(out / "feed.xml")
    assert not feed.bozo and "&lt;script&gt;" in feed.entries[0].description

    page = context.new_page()
    for name in ("changelog.html", "index.html"):
        page.goto((out / name).as_uri())
        assert page.title() != "ran" and page.locator("img, b").count() == 0 and "<script>" in page.inner_text("body")
    page.fill("#search", "bold")
    assert page.locator("article:visible h3").all_inner_texts() == ["<b>bold</b>"]


def traces_of(slug, folder):
    return [path for path, data in files_in(folder).items() if slug in path or f"# {slug}".encode() in data]


@pytest.mark.parametrize(
    "mine", ["README.md", ".github/workflows/pages.yml", "skills/slides/notes.txt", ".skilldesk-export.json"]
)
def test_a_revocation_reaches_the_export_and_spares_what_a_person_put_there(cli, admitted, out, setting, mine):
    setting(export_folder=out)
    cli("edit", "slides", "--description", "Make slides.", "--yes")
    write(out, {mine: "Mine"})
    cli("revoke", "slides", "--yes")
    assert traces_of("slides", out) == [mine] * ("slides" in mine)
    assert [row["name"] for row in read(out / "register.json")["revoked"]] == ["slides"]
    assert mine == ".skilldesk-export.json" or (out / mine).read_text() == "Mine"


def test_a_failed_export_fails_the_command_and_the_run_but_lets_go_of_what_was_revoked(cli, admitted, out, setting):
    setting(export_folder=out, github_search=False)
    cli("revoke", "mastodon", "--yes")
    write(out, {"skills/mastodon/SKILL.md": "Mine"})
    assert "skills/mastodon/SKILL.md" in cli.fails("undo", "--yes")
    assert "out of date" in cli.fails("revoke", "slides", "--yes")
    assert (traces_of("slides", out), (out / "skills/mastodon/SKILL.md").read_text()) == ([], "Mine")
    assert "slides" in read(out / "register.json")["withdrawn"]
    assert cli.json("run", code=1)["status"] == "failed"
    write(out, {"skills/mastodon/SKILL.md": None})
    cli("run")
    cli("verify", out)


def test_a_decision_rewrites_no_other_entrys_files(cli, admitted, out, setting):
    setting(export_folder=out)
    cli("export", out)
    before = {path: path.stat().st_ctime_ns for path in out.rglob("*") if path.is_file()}
    cli("edit", "slides", "--description", "Make slides.", "--yes")
    rewritten = " ".join(str(path.relative_to(out)) for path in before if path.stat().st_ctime_ns != before[path])
    assert "skills/slides/SKILL.md" in rewritten and "mastodon" not in rewritten


def test_every_export_follows_the_register(cli, admitted, tmp_path):
    cli("collection", "add", "office", "slides", "pdf-forms", "--yes")
    assert cli.json("export", "office", "--collection", "office")["entries"] == 2
    cli("export", "named", "--name", "slides", "--name", "mastodon")
    cli("export", "whole")
    assert cli("revoke", "slides", "--yes").err == ""
    assert [traces_of("slides", tmp_path / folder) for folder in ("office", "named", "whole")] == [[], [], []]
    cli("edit", "mastodon", "--as", "toots", "--yes")
    assert [entry["name"] for entry in read(tmp_path / "named/register.json")["entries"]] == ["toots"]


def test_the_marketplace_has_a_plugin_for_each_collection_even_an_emptied_one(cli, admitted, out):
    cli("collection", "add", "office", "slides", "pdf-forms", "--yes")
    cli("collection", "add", "social", "mastodon", "--yes")
    cli("revoke", "mastodon", "--yes")
    cli("export", out)
    plugins = {row["name"]: out / row["source"] for row in read(out / ".claude-plugin/marketplace.json")["plugins"]}
    assert {name: len(list(folder.glob("skills/*"))) for name, folder in plugins.items()} == {
        "team-skills": 4, "team-skills-office": 2, "team-skills-social": 0, "skilldesk-guard": 0, "skilldesk-band": 0
    }  # fmt: skip
    assert all(read(folder / ".claude-plugin/plugin.json")["name"] == name for name, folder in plugins.items())
