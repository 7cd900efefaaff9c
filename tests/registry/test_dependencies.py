import pytest

from skilldesk.registry.dependencies import consequences, needed_by, unmet_needs
from tests.curator import CHAIN, CHAINED


@pytest.fixture
def chained(curator):
    curator.crawl(CHAIN)
    curator.admit(*CHAINED)
    return curator


def unmet(curator):
    return [need.sentence for need in unmet_needs(curator.db)]


def test_a_need_that_waits_is_unmet(curator):
    curator.crawl(CHAIN)
    curator.admit("first-one")
    (need,) = unmet_needs(curator.db)
    assert need.sentence == "first-one requires the skill second-one (SKILL.md:5), which is waiting."
    assert need.candidate == curator.candidate("second-one").id


def test_an_update_says_who_depends(either_database, chained):
    chained.crawl({"y/second-one/notes.md": "n"})
    assert needed_by(chained.db, "second-one") == ["second-one is needed by first-one."]
    decision = chained.admit("second-one")
    assert consequences(chained.db, [decision]) == ["second-one has changed, and is needed by first-one."]


def test_a_rename_leaves_links_to_mend(chained):
    decision = chained.edit("second-one", name="two")
    assert consequences(chained.db, [decision]) == ["second-one is now two, and is needed by first-one."]
    assert "`skilldesk edit first-one` mends its links" in unmet(chained)[0]
    chained.edit("first-one")
    assert "[it](../two/SKILL.md)" in chained.served("first-one")
    assert chained.entries()[0].needs == ["two"]


def test_a_revocation_says_who_depends(chained):
    decision = chained.revoke("second-one")
    assert consequences(chained.db, [decision]) == ["second-one has left the register, and is needed by first-one."]
    assert "which is revoked" in unmet(chained)[0]
