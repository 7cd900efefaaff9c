import pytest

from skilldesk.crawler.suggestions import suggest, web_address
from skilldesk.daily.suggested import read_suggestions
from skilldesk.errors import OverLimit, SkilldeskError
from skilldesk.protocol.suggestion import Proposal
from skilldesk.queue.suggested import list_suggestions
from skilldesk.settings.load import load_settings
from skilldesk.store.desk import open_desk
from tests.crawler.crawling import crawl, daily_crawl, names, sources
from tests.fakes.github import TOKEN
from tests.fakes.loopback import Reply
from tests.support import skills, write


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
def test_a_path_or_another_host_is_refused(setting, typed):
    setting(github_url="https://github.com", suggestions_hosts=["github.com", "git.example.org"])
    with pytest.raises(SkilldeskError):
        web_address(typed, load_settings())


def test_suggestions_are_limited_by_name_as_well_as_in_all(setting):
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


def suggested(address):
    """What the teammate is told once the desk has looked."""
    desk = open_desk()
    suggest(desk.db, desk.settings, Proposal(source=address, reason="Look", by="bo"))
    read_suggestions(desk)
    return list_suggestions(desk.db, "bo")[0]


def told(row):
    return row.model_dump(exclude={"id", "at", "source"})


def following():
    return {name: (row.standing, row.folders) for name, row in sources().items()}


@pytest.fixture
def with_token(github, setting):
    setting(GITHUB_TOKEN=TOKEN, github_search=False)


def test_the_netrc_of_whoever_runs_the_desk_does_not_make_a_repository_public(github, tmp_path):
    github.add("acme/private", skills("merger"), private=True)
    write(tmp_path / "user", {".netrc": f"machine 127.0.0.1 login me password {TOKEN}\n"})
    assert suggested("acme/private").awaits_curator


def test_a_followed_or_blocked_private_source_is_told_as_a_missing_one_is(cli, github, with_token):
    for name in ("followed", "blocked"):
        github.add(f"acme/{name}", skills(name), private=True)
        crawl(f"acme/{name}")
    cli("sources", "block", "acme/blocked")
    missing = told(suggested("acme/missing"))
    for address in ("acme/followed", "acme/followed/skills/none", "acme/blocked"):
        assert told(suggested(address)) == missing


def test_an_outage_is_left_for_later_not_for_the_curator(github):
    github.add("acme/kit", skills("a"))
    github.fail("info/refs", Reply(503))
    assert suggested("acme/kit").outcome == "Not crawled yet."


def test_a_suggestion_leaves_the_followed_folders_alone(github, with_token):
    repo = github.add("acme/kit", skills("a", "b"))
    crawl("acme/kit/skills/a")
    assert [skill.name for skill in suggested("acme/kit").skills] == ["a", "b"]
    assert following() == {"acme/kit": ("watched", ["skills/a"])}
    repo.git.commit(skills("c"))
    daily_crawl()
    assert set(names()) == {"a", "b"}


def test_a_folder_of_a_stopped_source_is_read_without_starting_it_again(cli, github, with_token):
    github.add("acme/kit", skills("a", "b", "c"))
    crawl("acme/kit/skills/a")
    cli("sources", "remove", "acme/kit")
    assert [skill.name for skill in suggested("acme/kit/skills/b").skills] == ["b"]
    assert following() == {"acme/kit": ("removed", ["skills/a"])}


def test_a_suggested_source_is_followed_only_for_what_is_admitted(cli, github, with_token):
    github.add("acme/kit", skills("a", "b"))
    suggested("acme/kit")
    github.requests.clear()
    daily_crawl()
    assert github.requests == []
    cli.admit("a")
    daily_crawl()
    assert following() == {"acme/kit": ("watched", ["skills/a"])}
    cli("sources", "remove", "acme/kit")
    daily_crawl()
    assert following()["acme/kit"][0] == "removed"


def test_a_suggestion_does_not_keep_a_repository_from_being_followed(github, setting):
    github.add("acme/found", skills("a"), topics=["agent-skills"])
    github.add("acme/listed", skills("b"))
    setting(github_watch=["acme/listed"])
    suggested("acme/found")
    suggested("acme/listed")
    daily_crawl()
    assert following() == {"acme/found": ("discovered", []), "acme/listed": ("watched", [])}


def test_a_suggested_skill_outside_the_followed_folders_is_read_again_only_if_admitted(cli, github, with_token):
    repository = github.add("acme/kit", skills("followed", "taken", "other"))
    crawl("acme/kit/skills/followed")
    suggested("acme/kit")
    cli.admit("taken")
    repository.git.commit({f"skills/{name}/notes.md": "New." for name in ("followed", "taken", "other")})
    before = len(names())
    daily_crawl()
    assert set(names()[before:]) == {"followed", "taken"}


def test_a_suggested_source_that_a_person_removed_stays_removed(cli, github, with_token):
    github.add("acme/kit", skills("taken"))
    suggested("acme/kit")
    cli.admit("taken")
    cli("sources", "remove", "acme/kit")
    daily_crawl()
    assert following() == {"acme/kit": ("removed", [])}
