from skilldesk.queue import listing
from skilldesk.registry import decide
from skilldesk.store.vocabulary import State
from tests.curator import ALARMING, PERSON
from tests.support import skill, skills


def test_filters_narrow_the_list(either_database, stocked):
    stocked.crawl({"risky/SKILL.md": skill("risky", ALARMING, "Helps.")})
    stocked.reject("mastodon")

    def found(**wanted):
        return [row.name for row in listing.search(stocked.db, listing.Filter(**wanted))[0]]

    assert found(text="POWERPOINT deck") == ["slides"]
    assert found(text="%") == []
    assert found(states=[State.REJECTED]) == ["mastodon"]
    assert found(alarms_only=True) == ["risky"]
    assert found(most_quality=stocked.candidate("risky").quality) == ["risky"]


def test_a_page_comes_with_the_count_of_all_that_match(stocked):
    rows, total = listing.search(stocked.db, listing.Filter(), page=1, size=2)
    assert (len(rows), total) == (1, 3)


def test_a_blocked_sources_candidates_do_not_count_as_waiting(either_database, stocked):
    stocked.crawl(skills("other"), "another")
    decide.block(stocked.desk, PERSON, 1, "")
    rows, total = listing.search(stocked.db, listing.Filter(states=[State.WAITING]))
    assert ([row.name for row in rows], total, listing.waiting_count(stocked.db)) == (["other"], 1, 1)


def test_a_sources_count_is_what_its_filter_lists(either_database, stocked):
    stocked.crawl(skills("other"), "source-two")
    stocked.change("slides", "Changed.")
    _, total = listing.search(stocked.db, listing.Filter(sources=[1]))
    assert listing.counts_by_source(stocked.db) == {1: total, 2: 1} == {1: 3, 2: 1}
