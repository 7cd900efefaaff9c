"""A suggestion from the teammate to the curator and back."""

import pytest

from skilldesk.crawler.suggestions import suggest
from skilldesk.daily.suggested import read_suggestions
from skilldesk.protocol.suggestion import Proposal
from skilldesk.queue.suggested import list_suggestions
from skilldesk.registry import decide
from skilldesk.registry.people import Person
from skilldesk.store.desk import open_desk
from tests.crawler.test_suggestions import suggested, told
from tests.fakes.github import TOKEN
from tests.programs import serving
from tests.support import eventually, skill, skills


@pytest.fixture
def with_token(github, setting):
    setting(GITHUB_TOKEN=TOKEN, github_search=False)


def test_a_suggestion_is_followed_from_the_list_back_to_its_author(cli, github, queued, setting):
    github.add("acme/kit", skills("invoices", "payroll"))
    github.add("acme/many", skills(*"abcde"))
    github.add("acme/bad", skills("z"))
    cli("sources", "block", "acme/bad")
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


def test_the_curator_agrees_in_the_app(github, open_app):
    github.add("acme/private", skills("merger"), private=True)
    suggested("acme/private")
    tab = open_app("/team?tab=suggestions")
    tab.click("Read it")
    tab.shows("will be read", ".message")
    assert not list_suggestions(open_desk().db)[0].awaits_curator


def test_an_answer_stands_when_upstream_changes_and_a_new_reason_arrives(cli, github):
    repository = github.add("acme/kit", skills("payroll"))
    suggested("acme/kit")
    cli("reject", "payroll", "--reason", "We have one", "--share-reason", "--yes")
    repository.git.commit({"skills/payroll/SKILL.md": skill("payroll", "One more line.")})
    cli("crawl", "acme/kit")
    desk = open_desk()
    suggest(desk.db, desk.settings, Proposal(source="acme/kit", reason="Ours is broken", by="bo"))
    read_suggestions(desk)
    answers = {row.reason: [(one.state, one.reason) for one in row.skills] for row in list_suggestions(desk.db)}
    assert answers == {"Look": [("rejected", "We have one")], "Ours is broken": [("waiting", "")]}
