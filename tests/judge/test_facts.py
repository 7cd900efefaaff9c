"""The facts of a verdict: from a model, from the local reading, and what they change."""

import json

import pytest

from skilldesk.judge.llm import request
from skilldesk.judge.local_facts import local_facts
from skilldesk.laptop.agents.installed import find_installed
from skilldesk.skills import frontmatter
from skilldesk.skills.facts import SkillFact
from skilldesk.skills.files import File
from skilldesk.skills.subjects import subjects_of
from tests.fakes.models import message, verdict
from tests.judge.judging import crawl_one, judge, verdicts
from tests.support import skill, skills, write

RUNES = "Write state with runes, which came with the fifth version."
SVELTE = {"SKILL.md": skill("svelte-state", f"{RUNES}\nDeploy with `vercel deploy`.\n", "Manage state in Svelte.")}


def quoted(quote=RUNES, **fields):
    return {"quote": quote, "file": "SKILL.md"} | fields


FACTS = {
    "products": [quoted(name="Svelte", versions=["v5.x", "the newest"])],
    "presupposes": [
        quoted("vercel deploy", kind="Paid-Service", name="Vercel"),
        quoted("Never said.", kind="program", name="jq"),
    ],
    "use": quoted(kind="daily-work"),
    "effects": [quoted("vercel deploy", kind="changes", what="the live site")],
    "not_for": [quoted(request="fix my React state")],
}


def read_locally(name, description, body="", kinds=("product",)):
    main = File("SKILL.md", skill(name, body, description).encode())
    facts = local_facts(main, frontmatter.parse(main.data), subjects_of(name, description, ""), [])
    return [" ".join([fact.text or fact.kind, *fact.versions]) for fact in facts if fact.kind in kinds]


def test_a_fact_is_kept_with_its_place_only_if_its_quotation_is_there(cli, claude):
    crawl_one(SVELTE)
    claude.script = [message(verdict(**FACTS))]
    judge()
    facts = [(fact["kind"], fact["text"], fact["versions"], fact["line"]) for fact in cli.json("show", 1)["facts"]]
    assert facts == [
        ("product", "Svelte", ["5"], 5),
        ("paid-service", "Vercel", [], 6),
        ("daily-work", "", [], 5),
        ("changes", "the live site", [], 6),
        ("not-for", "fix my React state", [], 5),
    ]


def test_a_request_that_should_not_trigger_it_goes_with_the_entry_to_laptops(cli, claude, tmp_path):
    crawl_one(SVELTE)
    claude.script = [message(verdict(**FACTS))]
    judge()
    cli("admit", 1, "--yes")
    cli("export", "out")
    cli("sync", "out", "--agent", "claude-code", "--yes")
    (installed,) = find_installed(tmp_path)
    assert installed.routed["not_for"] == ["fix my React state"]


@pytest.mark.parametrize(
    "bad",
    [
        {"presupposes": [quoted(kind="api-key", name="Vercel")]},
        {"effects": None},
        {"use": "daily-work"},
        {"not_for": [quoted("e", request="anything")]},
    ],
)
def test_a_bad_fact_is_dropped_and_the_verdict_stands(cli, claude, bad):
    crawl_one(SVELTE)
    claude.script = [message(verdict(products=[quoted(name="Svelte", versions=[5])], **bad))]
    assert judge().judged == 1
    assert [(fact["text"], fact["versions"]) for fact in cli.json("show", 1)["facts"]] == [("Svelte", ["5"])]


def test_a_verdict_without_facts_leaves_the_local_ones(cli, claude):
    crawl_one(SVELTE)
    claude.script = [message({key: value for key, value in verdict().items() if key not in FACTS})]
    assert judge().judged == 1
    assert "Svelte" in [fact["text"] for fact in cli.json("show", 1)["facts"]]


def test_a_models_version_flags_the_skill_and_moves_it_down_the_list(cli, claude):
    cli("profile", "say", "We use Svelte 4")
    crawl_one(SVELTE)
    assert cli.json("queue")[0]["stale"] == []
    claude.script = [message(verdict(**FACTS))]
    judge()
    (row,) = cli.json("queue")
    assert row["stale"] == ["It is for Svelte 5, and you use 4."]
    assert row["why"].startswith("It is for Svelte 5, and you use Svelte 4.")


def test_the_request_holds_nothing_of_the_team_or_of_the_skills_age(cli, claude):
    crawl_one(SVELTE)
    before = cli.json("judge", "--show-request", 1)
    cli("profile", "say", "We use Svelte 4 and Quokkabase")
    assert cli.json("judge", "--show-request", 1) == before
    assert "last change" not in json.dumps(before).lower()


@pytest.mark.parametrize("own_rubric", [False, True])
def test_an_earlier_verdict_stands_until_its_skill_is_listed(cli, claude, setting, tmp_path, monkeypatch, own_rubric):
    if own_rubric:
        setting(judge_rubric=write(tmp_path, {"ours.txt": "Our own levels."}) / "ours.txt")
    cli("crawl", write(tmp_path / "source", skills("slides", "mastodon", "pdf-forms")))
    with monkeypatch.context() as earlier:
        released = property(lambda rubric: rubric.earlier[-1])
        earlier.setattr(request.Rubric, "version", released)
        assert judge().judged == 3
    setting(queue_shortlist=1)
    (listed,) = cli.json("queue")
    assert [judge().judged for _ in range(2)] == [1, 0]
    assert (len(verdicts()), verdicts()[-1].digest) == (4, listed["digest"])


def test_a_new_verdict_replaces_only_the_concerns_that_it_repeats(cli, claude, setting):
    crawl_one(SVELTE)
    first = [quoted(concern="It is odd."), quoted("vercel deploy", concern="It deploys.")]
    for model, concerns in (("claude-haiku-4-5", first), ("claude-haiku-5-5", [quoted(concern="It is strange.")])):
        setting(judge_model=model)
        claude.script = [message(verdict(concerns=concerns))]
        judge()
    found = [finding["why"] for finding in cli.json("show", 1)["findings"] if finding["rule"] == "judge-concern"]
    assert found == ["The judge says: It is strange.", "The judge says: It deploys."]


@pytest.mark.parametrize(
    ("name", "description", "body", "expected"),
    [
        ("svelte-writer", "Look up Svelte 5 documentation.", "", ["Svelte 5"]),
        ("cache-components", "Next.js 16 Cache Components and their tags.", "", ["Next.js 16"]),
        ("prisma-adapters", "Reference for Prisma ORM v7 driver adapters.", "", ["Prisma 7"]),
        (
            "airflow-hitl",
            "Pause an Airflow DAG for approval.",
            "a\nb\nc\n> **Requires Airflow 3.1+**",
            ["Airflow 3.1+"],
        ),
        ("prisma-upgrade", "Move a project to Prisma 7.", "", ["Prisma 6-7"]),
        ("fastapi-auth", "Protect FastAPI routes.", "## Prerequisites\n- FastAPI >= 0.115", ["FastAPI 0.115+"]),
        ("java-records", "Model data with Java records.", "a\nb\nc\n## Requirements\n- Java 17", ["Java 17+"]),
        ("node-images", "Build small Node.js images.", "```dockerfile\nFROM node:20-alpine\n```", ["Node.js"]),
        ("react-hooks", "Write React hooks.", "a\nb\nc\nClasses were usual in React 15.", ["React"]),
        ("react-hooks", "Write React hooks.", "For example, React 16 used classes.", ["React"]),
        ("vue-stores", "Write Vue stores with Pinia 2.", "", ["Vue"]),
        ("vercel-react-tips", "React performance advice from Vercel Engineering.", "", ["React"]),
        ("tdd", "Write the failing test first.", "", []),
    ],
)
def test_the_local_reading_takes_only_what_a_skill_says_that_it_is_for(name, description, body, expected):
    assert read_locally(name, description, body) == expected


@pytest.mark.parametrize(("version", "expected"), [("7.6.0", ("7",)), ("1.4.1", ()), ("2026.1.28", ())])
def test_a_skill_that_is_numbered_as_its_product_is_for_that_version(version, expected):
    description = "Reference for Prisma commands."
    main = File("SKILL.md", skill("prisma-cli", "", description, f"metadata:\n  version: {version}\n").encode())
    (product,) = local_facts(main, frontmatter.parse(main.data), subjects_of("prisma-cli", description, ""), [])
    assert product.versions == expected


def test_the_local_reading_finds_what_is_presupposed():
    body = "## Prerequisites\n- A Contoso account\n- Docker, on Linux\n- The Figma MCP server\n- Optional: Stripe CLI\n"
    kinds = ("paid-service", "program", "mcp-server", "operating-system")
    found = read_locally("gke-jobs", "Run batch jobs on GKE.", body, kinds)
    assert found == ["Google Cloud", "Contoso", "Docker", "Linux", "Figma"]


def test_the_local_reading_finds_what_commands_change_or_print():
    body = "Never run `terraform destroy`.\n```sh\nprintenv DEPLOY_TOKEN\ngit push\necho $API_KEY | login\n```"
    found = read_locally("ship", "Ship it.", body, ("changes", "exposes"))
    assert found == ["a secret, which it prints", "a remote repository"]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Set up linting in a new project.", ["set-up"]),
        ("Review a diff. Do not use for writing code.", ["Do not use for writing code."]),
    ],
)
def test_the_local_reading_tells_set_up_from_daily_work(description, expected):
    assert read_locally("kit", description, kinds=("set-up", "daily-work", "not-for")) == expected


@pytest.mark.parametrize(
    ("product", "expected"),
    [
        ("SvelteKit", "2Svelte@"),
        (".NET", "2.NET@8"),
        ("Apache Airflow", "2Airflow@8"),
    ],
)
def test_a_models_products_replace_those_of_the_name(product, expected):
    subjects = subjects_of("vercel-tips", "Tips.", "")
    with_facts = subjects.with_facts([SkillFact("product", product, "", "SKILL.md", 1, ("8",))], are_complete=True)
    assert with_facts.stored() == f"en|{expected}|1Vercel@"


def test_an_example_or_a_team_that_is_behind_makes_no_entry_stale(cli, tmp_path):
    cli("profile", "say", "We use Node.js 24 and Svelte 4")
    images = skill("node-images", "```dockerfile\nFROM node:16-alpine\n```\n", "Build small Node.js images.")
    runes = skill("runes", description="Manage state in Svelte 5.")
    cli("crawl", write(tmp_path / "source", {"node-images/SKILL.md": images, "runes/SKILL.md": runes}))
    cli("admit", "node-images", "runes", "--yes")
    assert cli.json("updates")["stale"] == []
