"""Example requests that are offered at an admission."""

import json

import pytest

from skilldesk.registry.examples import with_examples
from skilldesk.registry.plan import Edits

EVALUATIONS = [
    {"query": "whip up something for the board meeting", "should_trigger": True},
    {"query": "resize this photo", "should_trigger": False},
]


@pytest.fixture
def evaluated(stocked):
    stocked.crawl({"skills/slides/evals/triggers.json": json.dumps(EVALUATIONS)})
    return stocked


def examples(curator, given=None):
    return with_examples(curator.db, curator.candidate("slides").id, Edits(examples=given), []).examples


def test_the_publishers_are_offered_unless_the_person_gives_some(evaluated):
    assert examples(evaluated) == ["whip up something for the board meeting"]
    assert examples(evaluated, given=[""]) == [""]


def test_none_is_offered_with_an_update(evaluated):
    evaluated.admit("slides", examples=[""])
    evaluated.change("slides", "New.")
    assert examples(evaluated) is None
    evaluated.admit("slides")
    assert evaluated.entry("slides").examples == []
