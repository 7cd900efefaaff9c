import pytest

from skilldesk.errors import Conflict
from skilldesk.registry import decide
from skilldesk.registry.batch import batch_for
from skilldesk.registry.plan import Edits
from skilldesk.registry.proposal import ProposedDecision
from skilldesk.store.vocabulary import State
from tests.curator import PERSON


def proposed(curator, name, edits, replaces=False):
    proposal = ProposedDecision(curator.desk)
    proposal.add(curator.candidate(name).id)
    proposal.plan_admission(batch_for(curator.db, proposal.ids, with_needs=False), edits, [], replaces=replaces)
    return proposal


def test_another_digest_than_was_given_is_a_conflict(stocked):
    with pytest.raises(Conflict, match="candidate 1 has digest"):
        ProposedDecision(stocked.desk).add(1, "zz")


def test_an_admission_is_bound_to_the_edited_bytes_that_were_shown(stocked):
    edits = Edits(description="Makes decks.", collections=["web"])
    proposal = proposed(stocked, "slides", edits)
    assert {'+description: "Makes decks."', "Collections of slides: web"} <= set(proposal.lines)
    with pytest.raises(Conflict):
        decide.admit(stocked.desk, PERSON, proposal.seen, edits=Edits(description="Something else."))
    decide.admit(stocked.desk, PERSON, proposal.seen, edits=edits)


def test_an_entry_is_replaced_only_if_that_was_asked_for(stocked):
    stocked.admit("slides")
    assert proposed(stocked, "mastodon", Edits(name="slides")).replacing == []
    proposal = proposed(stocked, "mastodon", Edits(name="slides"), replaces=True)
    assert proposal.replacing == [stocked.entry("slides").digest]
    assert "It replaces slides, which is another skill." in proposal.lines


def test_a_brought_candidate_takes_only_the_collections_of_the_edits():
    brought = decide.Seen(1, "digest", State.WAITING, is_brought=True)
    assert brought.own_edits(Edits(name="decks", collections=["web"])) == Edits(collections=["web"])


def test_a_repair_is_advised_where_strict_clients_would_refuse(curator):
    curator.crawl({"SKILL.md": "---\nname: a\ndescription: Use for: decks\n---\nOne."})
    assert "--repair fixes" in proposed(curator, "a", Edits()).advice[0]
    assert proposed(curator, "a", Edits(repair=True)).advice == []
