import pytest

from skilldesk.crawler.suggestions import suggest, web_address
from skilldesk.daily.suggested import read_suggestions
from skilldesk.errors import OverLimit, SkilldeskError
from skilldesk.protocol.suggestion import Proposal
from skilldesk.queue.suggested import list_suggestions
from skilldesk.registry import decide
from skilldesk.registry.people import Person
from skilldesk.settings.load import load_settings
from skilldesk.store.desk import open_desk
from tests.fakes.github import TOKEN
from tests.fakes.loopback import Reply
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
        cli("reject", "payroll", "--reason", "We have one", "--share-reason", "--yes")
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
    assert {row["standing"] for row in cli.json("sources") if row["source"] in ("acme/kit", "acme/many")} == {"removed"}


def suggested(address):
    """What the teammate is told once the desk has looked."""
    desk = open_desk()
    suggest(desk.db, desk.settings, Proposal(source=address, reason="Look", by="bo"))
    read_suggestions(desk)
    return list_suggestions(desk.db, "bo")[0]


def told(row):
    return row.model_dump(exclude={"id", "at", "source"})


def following(cli):
    return {row["source"]: (row["standing"], row["folders"]) for row in cli.json("sources")}


def queue_names(cli):
    return {row["name"] for row in cli.json("queue", "--all")}


@pytest.fixture
def with_token(github, setting):
    setting(GITHUB_TOKEN=TOKEN, github_search=False)


def test_a_private_repository_is_unread_until_the_curator_agrees(cli, github, with_token, claude):
    github.add("acme/private", skills("merger"), private=True)
    private = suggested("acme/private")
    assert told(private) == told(suggested("acme/missing"))
    assert "2 suggestions" in cli.json("run")["notices"][-1]
    assert not any("authorization" in request.headers for request in github.requests)
    assert (cli.json("sources"), claude.requests) == ([], [])

    assert [row["id"] for row in cli.json("suggest", "--waiting")] == [1, 2]
    cli("suggest", "--allow", private.id, code=2)
    assert "merger: waiting" in cli("suggest", "--allow", private.id, "--yes").out
    assert "declined" in cli("suggest", "--decline", 2).out
    assert "does not wait" in cli.fails("suggest", "--allow", 2, "--yes")


def test_the_netrc_of_whoever_runs_the_desk_does_not_make_a_repository_public(github, tmp_path):
    github.add("acme/private", skills("merger"), private=True)
    write(tmp_path / "user", {".netrc": f"machine 127.0.0.1 login me password {TOKEN}\n"})
    assert suggested("acme/private").awaits_curator


def test_a_followed_or_blocked_private_source_is_told_as_a_missing_one_is(cli, github, with_token):
    for name in ("followed", "blocked"):
        github.add(f"acme/{name}", skills(name), private=True)
        cli("crawl", f"acme/{name}")
    cli("sources", "block", "acme/blocked", "--yes")
    missing = told(suggested("acme/missing"))
    for address in ("acme/followed", "acme/followed/skills/none", "acme/blocked"):
        assert told(suggested(address)) == missing


def test_an_outage_is_left_for_later_and_not_for_the_curator(github):
    github.add("acme/kit", skills("a"))
    github.fail("info/refs", Reply(503))
    assert suggested("acme/kit").outcome == "Not crawled yet."


def test_a_suggestion_leaves_the_followed_folders_alone(cli, github, with_token):
    repo = github.add("acme/kit", skills("a", "b"))
    cli("crawl", "acme/kit/skills/a")
    assert [skill.name for skill in suggested("acme/kit").skills] == ["a", "b"]
    assert following(cli) == {"acme/kit": ("watched", ["skills/a"])}
    repo.git.commit(skills("c"))
    cli("run")
    assert queue_names(cli) == {"a", "b"}


def test_a_folder_of_a_stopped_source_is_read_and_the_source_stays_stopped(cli, github, with_token):
    github.add("acme/kit", skills("a", "b", "c"))
    cli("crawl", "acme/kit/skills/a")
    cli("sources", "remove", "acme/kit")
    assert [skill.name for skill in suggested("acme/kit/skills/b").skills] == ["b"]
    assert following(cli) == {"acme/kit": ("removed", ["skills/a"])}


def test_a_suggested_source_is_followed_only_for_what_is_admitted(cli, github, with_token):
    github.add("acme/kit", skills("a", "b"))
    suggested("acme/kit")
    github.requests.clear()
    cli("run")
    assert github.requests == []
    cli.admit("a")
    cli("run")
    assert following(cli) == {"acme/kit": ("watched", ["skills/a"])}
    cli("sources", "remove", "acme/kit")
    cli("run")
    assert following(cli)["acme/kit"][0] == "removed"


def test_a_suggestion_does_not_keep_a_repository_from_being_followed(cli, github, setting):
    github.add("acme/found", skills("a"), topics=["agent-skills"])
    github.add("acme/listed", skills("b"))
    setting(github_watch=["acme/listed"])
    suggested("acme/found")
    suggested("acme/listed")
    cli("run")
    assert following(cli) == {"acme/found": ("discovered", []), "acme/listed": ("watched", [])}


def test_a_search_passes_over_private_repositories(cli, github, setting):
    setting(GITHUB_TOKEN=TOKEN)
    github.add("acme/public", skills("a"), topics=["agent-skills"])
    github.add("acme/private", skills("b"), topics=["agent-skills"], private=True)
    cli("run")
    assert list(following(cli)) == ["acme/public"]


def test_a_suggester_is_told_only_the_reasons_that_are_for_them(cli, github):
    github.add("acme/kit", skills("earlier", "later", "taken", "revoked", "shared"))
    cli("crawl", "acme/kit")
    cli("reject", "earlier", "--reason", "Legal said no", "--yes")
    cli.admit("revoked")
    cli.admit("shared")
    suggested("acme/kit")
    cli("reject", "later", "--reason", "We have one", "--share-reason", "--yes")
    cli.admit("taken", "--reason", "Legal said yes")
    cli("revoke", "revoked", "--reason", "It leaked our keys", "--yes")
    desk = open_desk()
    shared = {entry["name"]: entry["digest"] for entry in cli.json("list") if entry["name"] == "shared"}
    decide.revoke(desk, Person("curator"), shared, "Use ours", shares_reason=True)
    reasons = {skill.name: skill.reason for skill in list_suggestions(desk.db)[0].skills}
    assert reasons == {"earlier": "", "later": "We have one", "taken": "", "revoked": "", "shared": "Use ours"}


def test_a_suggested_skill_outside_the_followed_folders_is_read_again_only_if_admitted(cli, github, with_token):
    repository = github.add("acme/kit", skills("followed", "taken", "other"))
    cli("crawl", "acme/kit/skills/followed")
    suggested("acme/kit")
    cli.admit("taken")
    repository.git.commit({f"skills/{name}/notes.md": "New." for name in ("followed", "taken", "other")})
    before = len(cli.candidates())
    cli("run")
    assert {row["name"] for row in cli.candidates()[before:]} == {"followed", "taken"}


def test_a_suggested_source_that_a_person_removed_stays_removed(cli, github, with_token):
    github.add("acme/kit", skills("taken"))
    suggested("acme/kit")
    cli.admit("taken")
    cli("sources", "remove", "acme/kit")
    cli("run")
    assert following(cli) == {"acme/kit": ("removed", [])}


def test_the_curator_agrees_in_the_app(github, open_app):
    github.add("acme/private", skills("merger"), private=True)
    suggested("acme/private")
    tab = open_app("/team?tab=suggestions")
    tab.click("Read it")
    tab.shows("will be read", ".message")
    assert not list_suggestions(open_desk().db)[0].awaits_curator
