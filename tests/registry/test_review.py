"""Admitting and rejecting candidates."""

from dataclasses import replace

import pytest
import yaml
from sqlmodel import update

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry import decide
from skilldesk.registry.people import Person
from skilldesk.store.tables import Candidate
from tests.curator import ALARMING, PERSON
from tests.support import skill


def test_a_stale_decision_is_a_conflict_that_undoes_its_batch(either_database, stocked):
    first, second = stocked.seen(1, 2)
    stocked.reject(2)
    with pytest.raises(Conflict, match="already rejected by curator, in decision 1"):
        decide.admit(stocked.desk, PERSON, [first, second])
    assert (stocked.names(), stocked.actions()) == ([], ["reject"])


@pytest.mark.parametrize("digest", ["digest", "served_digest"])
def test_other_bytes_than_were_seen_are_a_conflict(stocked, digest):
    (seen,) = stocked.seen(1)
    with pytest.raises(Conflict):
        decide.admit(stocked.desk, PERSON, [replace(seen, **{digest: "0" * 64})])
    assert stocked.actions() == []


def test_nothing_is_admitted_before_it_is_examined(stocked):
    with stocked.db.write() as session:
        session.exec(update(Candidate).values(rules=""))
    with pytest.raises(Conflict, match="findings"):
        stocked.admit(1, reason="A reason")


def test_an_alarm_that_was_not_seen_is_a_conflict(curator):
    curator.change("a", ALARMING)
    with pytest.raises(Conflict, match="findings"):
        decide.admit(curator.desk, PERSON, [replace(*curator.seen("a"), alarms=0)], "A reason")


def test_an_alarm_needs_a_reason(curator):
    curator.change("a", ALARMING)
    with pytest.raises(SkilldeskError, match="needs a reason"):
        curator.admit("a", reason=" ")
    assert curator.admit("a", reason="Our own host").reason == "Our own host"


def test_a_name_clash_needs_a_rename_or_a_replacement(either_database, stocked):
    stocked.admit("slides")
    stocked.crawl({f"{n}/SKILL.md": skill("slides", f"Rival {n}.") for n in (1, 2)}, "other")
    with pytest.raises(Conflict, match="--replace"):
        stocked.admit(4)
    stocked.admit(4, name="Slides")
    assert stocked.served("slides-2").startswith("---\nname: slides-2\n")
    stocked.admit(5, replacing=[stocked.entry("slides").digest])
    assert stocked.served("slides").endswith("Rival 2.")


UNQUOTED = "---\nname: a\ndescription: Use for: decks\nhint: a: b\n---\n"


def test_an_edited_admission_records_both_digests(curator):
    curator.crawl({"SKILL.md": f"{UNQUOTED}One."})
    decision = curator.admit("a", repair=True)
    assert decision.upstream_digest == curator.candidate("a").digest != decision.served_digest
    assert curator.entry("a").digest == decision.served_digest


def test_edits_carry_over_to_an_update(curator):
    curator.crawl({"SKILL.md": f"{UNQUOTED}One."})
    curator.admit("a", repair=True, description="Makes decks.", intents=["documents"])
    curator.crawl({"SKILL.md": f"{UNQUOTED}Two."})
    curator.admit("a")
    _, front, body = curator.served("a").split("---\n")
    assert (yaml.safe_load(front), body) == ({"name": "a", "description": "Makes decks.", "hint": "a: b"}, "Two.")
    assert curator.entry("a").intents == ["documents"]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"cost_class": "free"}, "cost class must be"),
        ({"intents": ["sorcery"]}, "not an intent"),
        ({"description": "x" * 1025}, "1 to 1,024 characters"),
    ],
)
def test_a_bad_edit_is_refused(stocked, edits, message):
    with pytest.raises(SkilldeskError, match=message):
        stocked.admit("slides", **edits)


def test_only_a_reviewer_may_decide(stocked):
    stocked.desk.settings.signin.reviewers = ["team.example"]
    with pytest.raises(SkilldeskError, match="not a reviewer"):
        decide.admit(stocked.desk, Person("bo@example.com", True, True), stocked.seen(1))
    (decision,) = decide.admit(stocked.desk, Person("cy@team.example", True, True), stocked.seen(1))
    assert decision.who == "cy@team.example"
