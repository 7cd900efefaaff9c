import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import details_of
from tests.curator import ALARMING, CHAIN, prose
from tests.support import MIT, skill


@pytest.fixture
def copied(curator):
    """Candidate 1 is a near copy of candidate 2, which has a licence."""
    text = skill("slides", prose(1))
    curator.crawl({".claude/skills/slides/SKILL.md": text}, "one")
    curator.crawl({"slides/SKILL.md": f"{text} And a last line.", "LICENSE": MIT}, "two")
    return curator


def test_a_copy_notes_its_originals_licence(copied):
    assert "another licence: MIT" in copied.details(1).notices[0]


def test_a_copy_notes_what_was_decided_on_another(either_database, copied):
    copied.reject(2, reason="Too long")
    notice = copied.details(1).notices[0]
    assert notice.startswith("A near copy, slides from")
    assert notice.endswith("was rejected: Too long")


def test_a_rejection_is_noted_on_the_next_version(stocked):
    stocked.reject("slides", reason="Too vague")
    stocked.change("slides", "Better.")
    assert stocked.details("slides").notices == ["An earlier version was rejected: Too vague"]


def test_an_update_has_the_findings_that_are_new(stocked):
    stocked.admit("slides")
    stocked.crawl({"skills/slides/run.sh": ALARMING})
    new = stocked.details("slides").new_findings
    assert {finding.rule for finding in new} == {"download-to-shell", "script", "hosts"}


def test_what_it_requires_comes_before_what_it_mentions(curator):
    curator.crawl(CHAIN)
    needs = [(state.need.name, state.how, state.words) for state in curator.details("first-one").needs]
    assert needs == [("second-one", "requires", "waiting"), ("aside-one", "see also", "waiting")]


@pytest.mark.parametrize("number", [0, 9, 2**31])
def test_a_number_that_no_candidate_has_is_refused(desk, number):
    with pytest.raises(SkilldeskError, match=f"There is no candidate {number}"):
        details_of(desk.db, number)
