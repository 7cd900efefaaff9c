"""The team's routing cases: foreseeing and naming the decision that breaks one."""

import pytest

from skilldesk.registry.cases import keep_cases, record_figures
from skilldesk.registry.publish import local_router
from skilldesk.router.evaluate import Case
from tests.support import REQUESTS, skill, write

pytestmark = pytest.mark.usefixtures("model", "admitted")


def test_a_case_is_removed_by_its_number(cli, tmp_path):
    cli("cases", "add", write(tmp_path, {"cases.csv": "task,expect\nmake a deck,slides\ntoot,mastodon"}) / "cases.csv")
    first, second = cli.json("cases")
    cli("cases", "remove", first["id"])
    assert cli.json("cases") == [second]


def test_a_preview_foresees_the_cases_that_an_admission_breaks(cli, tmp_path):
    task = "make a Keynote presentation with speaker notes"
    want = "convert an Apple .key file to MP4"
    rival = "Make a Keynote presentation with speaker notes, or convert Apple .key files to MP4."
    write(tmp_path, {"cases.csv": f"task,expect\n{task},slides", "s/SKILL.md": skill("keynote", description=rival)})
    cli("cases", "add", "cases.csv")
    cli("want", want)
    cli("crawl", tmp_path / "s")
    number = cli.waiting("keynote")["id"]
    preview = cli.json("show", number, "--preview")["preview"]
    assert preview["stolen"] == [{"task": task, "from": ["slides"]}]
    assert preview["wants_met"] == [want]
    assert preview["lookalikes"][0]["name"] == "slides"
    assert preview["listing"]["total"] > preview["listing"]["characters"]
    assert f"Decision 6 (admit keynote) broke 1 test case: “{task}”" in cli("admit", number, "--yes").err
    assert cli.json("edit", "keynote", "--as", "video", "--description", "Trim clips.", "--dry-run")["name"] == "video"


@pytest.fixture
def slides_case(desk):
    keep_cases(desk.db, [Case(REQUESTS["slides"], ["slides"])])
    record_figures(desk.db, local_router(desk))


def test_a_preview_applies_policy(cli, slides_case):
    assert cli.json("edit", "slides", "--intent", "operations", "--dry-run")["lost"][0]["task"] == REQUESTS["slides"]


def test_of_several_decisions_the_one_that_broke_a_case_is_blamed(cli, slides_case):
    assert "Decision 6 (revoke slides) broke" in cli("revoke", "slides", "mastodon", "--yes").err
