import pytest

from skilldesk.crawler.suggestions import suggest, web_address
from skilldesk.daily.suggested import read_suggestions
from skilldesk.errors import OverLimit, SkilldeskError
from skilldesk.queue.suggested import list_suggestions
from skilldesk.settings.load import load_settings
from skilldesk.skills.suggestion import Proposal
from skilldesk.store.desk import open_desk
from tests.programs import serving
from tests.support import eventually, skills, write


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("acme/kit", "https://github.com/acme/kit"),
        (" acme/kit@v2 ", "https://github.com/acme/kit@v2"),
        ("acme/kit/skills/pdf", "https://github.com/acme/kit/tree/HEAD/skills/pdf"),
        ("github.com/acme/kit/tree/main/pdf", "https://github.com/acme/kit/tree/main/pdf"),
        ("https://Git.example.com:8443/acme/kit.git", "https://Git.example.com:8443/acme/kit.git"),
    ],
)
def test_an_address_is_never_taken_for_a_folder_on_the_server(tmp_path, setting, typed, meant):
    setting(github_url="https://github.com", suggestions_hosts=["github.com", "git.example.com:8443"])
    write(tmp_path / "acme/kit", skills())
    assert web_address(typed, load_settings()) == meant


@pytest.mark.parametrize(
    "typed",
    [
        ".",
        "./acme/kit",
        "../acme",
        "/srv/skills",
        "~/skills",
        "file:///srv/skills",
        "git@github.com:acme/kit.git",
        "https://git.example.com/acme/kit",
        "https://github.com:8443/acme/kit",
        "https://github.com@git.example.com/acme/kit",
        "https://www.git.example.org/acme/kit",
        "https://me:secret@github.com/acme/kit",
        "https://github.com/acme/kit/issues/1",
    ],
)
def test_paths_and_other_hosts_are_refused(setting, typed):
    setting(github_url="https://github.com", suggestions_hosts=["github.com", "git.example.org"])
    with pytest.raises(SkilldeskError):
        web_address(typed, load_settings())


def test_suggestions_are_limited_for_each_name_and_for_everyone(setting):
    setting(suggestions_each_a_day=2, suggestions_a_day=3)
    desk = open_desk()

    def send(by, repository):
        return suggest(desk.db, desk.settings, Proposal(source=f"acme/{repository}", reason="Good", by=by))

    assert [send("ana", name) for name in "aba"] == [1, 2, 1]
    with pytest.raises(OverLimit, match="each_a_day"):
        send("ana", "c")
    send("bo", "c")
    with pytest.raises(OverLimit, match="suggestions.a_day"):
        send("cy", "d")


def test_a_suggestion_leads_the_list_and_its_author_hears_what_became_of_it(cli, github, queued, setting):
    github.add("acme/kit", skills("invoices", "payroll"))
    github.add("acme/many", skills(*"abcde"))
    github.add("acme/bad", skills("z"))
    cli("sources", "block", "acme/bad", "--yes")
    cli("reject", "mastodon", "--yes")
    setting(fleet_label="ana")
    with serving() as server:
        assert "--server" in cli.fails("suggest")
        setting(router_server_url=server.url)
        assert "Suggest owner/repo" in cli.fails("suggest", queued, "--reason", "Mine")
        cli("suggest", "acme/kit/skills/payroll", "--reason", "We run payroll")
        first = eventually(lambda: next((row for row in cli.json("queue")[:1] if row["name"] == "payroll"), None))
        assert first["why"] == "ana suggested it: “We run payroll”"
        cli("reject", "payroll", "--reason", "We have one", "--yes")
        assert "payroll: rejected (We have one)" in cli("suggest").out

    desk = open_desk()
    for name in ("many", "bad", "missing"):
        suggest(desk.db, desk.settings, Proposal(source=f"acme/{name}", reason="Look", by="bo"))
    read_suggestions(desk)
    missing, bad, many = list_suggestions(desk.db, "bo")
    assert missing.problem and "blocked" in bad.problem and len(many.skills) == 5
    lifted = [row["id"] for row in cli.json("queue") if "bo suggested" in row["why"]]
    cli("reject", *lifted, "--yes")
    assert len(lifted) == 3 and not any("suggested" in row["why"] for row in cli.json("queue"))
    assert cli.names() == []
    assert {row["standing"] for row in cli.json("sources") if row["source"] in ("acme/kit", "acme/many")} == {
        "discovered"
    }
