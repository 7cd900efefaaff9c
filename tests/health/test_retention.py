from datetime import timedelta

from skilldesk.health import doctor, retention
from skilldesk.settings.load import RetentionSettings
from skilldesk.shortlist import today
from skilldesk.store.tables import Blob, Candidate, Run, Verdict, now
from tests.curator import Curator, write_format
from tests.support import skill, skills


def expire(curator, days, **settings):
    return retention.delete_expired(curator.db, RetentionSettings(**settings), now() + timedelta(days))


def test_nothing_goes_before_its_time(stocked):
    assert expire(stocked, 29, keep_waiting=0) == 0


def test_only_the_least_promising_of_the_undecided_go(either_database, stocked):
    stocked.crawl(skills("a") | {"poor/SKILL.md": skill("poor", "Be helpful.", "Helps.")})
    stocked.admit("slides")
    stocked.reject("mastodon")
    stocked.snooze("pdf-forms", days=90)
    stocked.change("slides", "An update.")
    blobs = len(stocked.rows(Blob))
    verdicts = len(stocked.rows(Verdict))
    assert expire(stocked, 31, keep_waiting=1) == 1
    assert [row.name for row in stocked.rows(Candidate)] == ["mastodon", "pdf-forms", "slides", "a", "slides"]
    assert (len(stocked.rows(Blob)), len(stocked.rows(Verdict))) == (blobs - 1, verdicts - 1)
    assert stocked.actions() == ["admit", "reject", "snooze"]


def test_what_is_on_the_shortlist_stays(stocked):
    stocked.desk.settings.queue.shortlist = 1
    (listed,) = today.todays_rows(stocked.desk)
    expire(stocked, 31, keep_waiting=0)
    assert [candidate.id for candidate in stocked.waiting()] == [listed.id]


def test_old_runs_go(curator):
    with curator.db.write() as session:
        session.add_all([Run(), Run(started=now() + timedelta(30))])
    expire(curator, 91)
    assert len(curator.rows(Run)) == 1


def test_an_upgraded_home_loses_nothing_until_retention_is_turned_on(home, tmp_path):
    write_format(home, "0001")
    curator = Curator(tmp_path)
    curator.crawl(skills("a"))
    before = len(curator.rows(Candidate))
    assert expire(curator, 4000, keep_waiting=0) == 0
    assert (len(curator.rows(Candidate)), len(curator.rows(Run))) == (before, 1)
    assert "retention.enabled" in next(doctor._retention(curator.desk)).fix
    assert expire(curator, 4000, keep_waiting=0, enabled=True) > 0
