import pytest

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry import decide
from skilldesk.store.tables import Source
from tests.curator import PERSON


def test_nothing_is_admitted_from_a_blocked_source(stocked):
    decide.block(stocked.desk, PERSON, 1)
    with pytest.raises(SkilldeskError, match="blocked source"):
        stocked.admit("slides")


def test_an_unblocked_source_gets_back_its_standing(stocked):
    (before,) = stocked.rows(Source)
    decide.block(stocked.desk, PERSON, 1)
    decide.block(stocked.desk, PERSON, 1, blocked=False)
    assert stocked.rows(Source)[0].standing == before.standing


def test_an_owner_is_blocked_once_until_that_is_undone(curator):
    decide.block(curator.desk, PERSON, "Acme")
    with pytest.raises(Conflict, match="acme is already blocked"):
        decide.block(curator.desk, PERSON, "acme")
    curator.undo()
    with pytest.raises(Conflict, match="acme is not blocked"):
        decide.block(curator.desk, PERSON, "acme", blocked=False)
