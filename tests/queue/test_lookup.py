import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.queue.lookup import candidate_number
from skilldesk.store.vocabulary import State
from tests.support import skill, skills


def number(curator, text, *states):
    with curator.db.read() as session:
        return candidate_number(session, text, *states)


def test_a_name_in_any_case_means_the_original_among_exact_copies(either_database, stocked):
    stocked.crawl(skills("slides"), "other")
    assert number(stocked, "Slides") == 3


def test_a_name_that_several_have_is_refused_with_their_numbers(curator):
    curator.crawl({f"{n}/SKILL.md": skill("mastodon", f"Text {n}.") for n in range(6)})
    with pytest.raises(SkilldeskError, match="6 candidates are named mastodon. Give its number: 1 from .*and 1 more"):
        number(curator, "mastodon")


def test_a_name_that_none_has_is_refused(curator):
    with pytest.raises(SkilldeskError, match="no candidate named absent"):
        number(curator, "absent")


def test_a_name_prefers_the_states_that_are_asked_for(stocked):
    stocked.reject("slides")
    assert number(stocked, "slides") == 3
    stocked.change("slides", "Better.")
    assert (number(stocked, "slides"), number(stocked, "slides", [State.REJECTED])) == (4, 3)


def test_a_name_that_was_given_at_admission_means_that_entrys_candidate(stocked):
    stocked.admit("slides", name="decks")
    assert number(stocked, "decks") == 3
