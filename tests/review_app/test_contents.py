"""The rows that say what a candidate can touch."""

import pytest

from skilldesk.queue.details import details_of
from skilldesk.review_app.widgets.contents import capability_facts
from skilldesk.review_app.widgets.repeats import Repeats
from tests.support import Script, skill, write


def naming(hosts):
    return "\n".join(f"See https://{host}/x" for host in hosts)


def hosts(count):
    return [f"h{number}.acme.io" for number in range(count)]


@pytest.fixture
def rows_of(cli, desk, tmp_path):
    """Crawls the files, and gives each skill's rows by label, as one dialog would list them."""

    def crawl(files):
        count = cli.json("crawl", write(tmp_path / "kit", files))["new"]
        repeats = Repeats()
        members = [details_of(desk.db, number + 1) for number in range(count)]
        return [{fact.label: fact for fact in capability_facts(desk.db, member, repeats)} for member in members]

    return crawl


def texts(fact):
    return [link.text for link in fact.links]


def test_a_few_hundred_hosts_are_all_listed(rows_of):
    (rows,) = rows_of({"a/SKILL.md": skill("a", naming(hosts(300)))})
    assert texts(rows["Hosts"]) == hosts(300)
    assert "And more" not in rows


def test_hosts_past_the_limit_are_counted(rows_of):
    (rows,) = rows_of({"a/SKILL.md": skill("a", naming(hosts(520)))})
    assert rows["And more"].text == "Too many to list: at least 20 more under Hosts."


def test_hosts_that_two_skills_share_are_listed_once(rows_of):
    files = {"a/SKILL.md": skill("a", naming(hosts(9))), "b/SKILL.md": skill("b", naming(hosts(10)))}
    first, second = rows_of(files)
    assert texts(first["Hosts"]) == hosts(9)
    assert second["Hosts"].text == "9 listed above for a, and"
    assert texts(second["Hosts"]) == ["h9.acme.io"]


def test_a_script_is_shared_only_if_its_bytes_are(rows_of):
    files = {f"{name}/{number}.sh": Script() for name in "ab" for number in range(5)}
    files |= {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b"), "b/4.sh": Script("#!/bin/sh\necho other\n")}
    _, second = rows_of(files)
    assert second["Scripts"].text == "4 listed above for a, and"
    assert texts(second["Scripts"]) == ["4.sh"]


def test_a_few_shared_items_are_named_again():
    repeats = Repeats()
    repeats.fold("a", {1: "git", 2: "npm"})
    assert repeats.fold("b", {1: "git", 2: "npm"}) == ("", ["git", "npm"])
