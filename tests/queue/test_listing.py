from skilldesk.queue import listing
from skilldesk.store.vocabulary import State
from tests.curator import ALARMING
from tests.support import skill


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


def test_the_funnel_counts_each_stage(either_database, stocked):
    stocked.admit("slides")
    stocked.reject("mastodon")
    assert listing.funnel(stocked.db) == {"Found": 3, "Judged": 3, "Distinct": 3, "Reviewed": 2, "Admitted": 1}
