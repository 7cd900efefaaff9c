"""Which discovered repositories a run reads, and which it leaves."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from skilldesk.crawler.discovery.frontier import known_to_poll
from skilldesk.crawler.discovery.promise import Promises
from skilldesk.daily.crawling import crawl_all
from skilldesk.daily.report import RunReport
from skilldesk.daily.summary import backlog_lines
from skilldesk.profile.stored import say
from skilldesk.profile.wants import add_want
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Source
from tests.crawler.crawling import TOPICS, daily_crawl, names, sources
from tests.e2e.app.headless import HeadlessPage
from tests.fakes.loopback import Reply
from tests.shortlist.varied import prose
from tests.support import skill, skills

NOTHING = Reply(200, {"total_count": 0, "incomplete_results": False, "items": []})


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def read():
    return {name for name, row in sources().items() if row.result == "ok"}


@pytest.fixture
def add(github, holding):
    def add_one(name, description="", hours=1, topics=()):
        pushed = ago(hours=hours)
        return github.add(name, git=holding("a"), description=description, topics=[*TOPICS, *topics], pushed=pushed)

    return add_one


@pytest.fixture
def days_later(monkeypatch):
    def move(days):
        class Later(datetime):
            @classmethod
            def now(cls, zone):
                return datetime.now(zone) + timedelta(days)

        monkeypatch.setattr("skilldesk.store.tables.datetime", Later)

    return move


@pytest.mark.parametrize(
    ("name", "description", "topics"),
    [
        ("b/skills", "Skills for writing Django applications", []),
        ("b/skills", "", ["django"]),
        ("b/django-skills", "", []),
        ("b/skills", "Publish posts to Mastodon", []),
        ("wshobson/agents", "", []),
    ],
)
def test_what_suits_the_team_is_read_before_what_is_newer(github, setting, add, name, description, topics):
    setting(github_new_per_run=1)
    say(open_desk().db, "We use Django")
    add_want(open_desk().db, "post to Mastodon")
    add("a/skills", "Agent skills for Claude Code")
    add(name, description, hours=100, topics=topics)
    daily_crawl()
    assert read() == {name}


def test_the_newest_are_read_first_and_the_rest_are_told_of(github, setting, add, days_later):
    setting(github_new_per_run=1)
    for hours in (100, 1, 50):
        add(f"o{hours}/r", hours=hours)
    assert backlog_lines(daily_crawl()) == ["The backlog holds 2 unread repositories; the oldest was found today."]
    assert read() == {"o1/r"}
    days_later(3)
    assert "1 unread repository; the oldest was found 3 days ago" in backlog_lines(daily_crawl())[0]


def test_the_runs_page_gives_the_backlog(cli, github, setting, add):
    setting(github_new_per_run=0)
    add("o/r")
    assert cli.json("run")["backlog"] == {"waiting": 1, "oldest_days": 0, "expired": 0}
    HeadlessPage("/runs").shows("The backlog holds 1 unread repository")


def test_an_owners_admitted_skill_speaks_for_their_next_repository(cli, github, setting, add):
    for owner in ("good", "poor"):
        github.add(f"{owner}/first", skills(owner))
        cli("crawl", f"{owner}/first")
    cli("admit", "good", "--yes")
    cli("reject", "poor", "--yes")
    add("good/second", hours=100)
    add("unknown/second", hours=3)
    add("poor/second", hours=2)
    setting(github_new_per_run=2)
    daily_crawl()
    assert {name for name in read() if "second" in name} == {"good/second", "unknown/second"}


def test_neither_one_owner_nor_the_teams_own_stack_takes_every_read(github, setting, add):
    setting(github_new_per_run=4)
    say(open_desk().db, "We use Django")
    for number in range(4):
        add(f"flood/r{number}", "Django skills", hours=1)
        add(f"other{number}/r", "Django skills", hours=10 + number)
    add("newcomer/r", hours=100)
    daily_crawl()
    assert sorted(name.partition("/")[0] for name in read()) == ["flood", "newcomer", "other0", "other1"]


def test_the_backlog_expires_but_not_a_blocked_one_and_a_push_finds_it_again(cli, github, setting, add, days_later):
    setting(github_new_per_run=0)
    forgotten = add("o/forgotten")
    add("o/unblocked")
    daily_crawl()
    cli("sources", "block", "o/unblocked")
    cli("sources", "unblock", "o/unblocked")
    days_later(10)
    assert daily_crawl().backlog.expired == 0
    days_later(15)
    assert (daily_crawl().backlog.expired, list(sources())) == (1, ["o/unblocked"])
    forgotten.pushed = ago(days=-15, hours=0.5)
    daily_crawl()
    assert "o/forgotten" in sources()


def test_a_quiet_repository_is_polled_ever_more_rarely_unless_it_is_relied_on(cli, claude, github, days_later):
    github.limits["search"] = 1000
    say(open_desk().db, "We use Django")
    good = skill("django-views", prose(1), "Write Django views and templates. Use when a page is added or changed.")
    github.add("o/good", {"a/SKILL.md": good}, topics=TOPICS)
    for name in ("quiet", "admitted", "watched"):
        github.add(f"{name}/{name}", skills(name), topics=TOPICS)
    cli("crawl", "watched/watched")
    cli("run")
    cli("admit", "admitted", "--yes")
    looks = []
    for day in range(10, 130, 10):
        days_later(day)
        github.requests.clear()
        daily_crawl()
        assert [name for name in ("good", "admitted", "watched") if not github.count(f"/{name}.git/")] == []
        looks += [day] if github.count("/quiet.git/") else []
    assert looks == [10, 20, 30, 40, 50, 70, 90, 120]


def test_a_known_push_is_looked_at_before_a_good_repository_that_has_none(desk):
    with desk.db.write() as session:
        for name, pushed_at in (("good/skills", ago(days=9)), ("pushed/skills", ago(hours=1))):
            times = {"pushed_at": pushed_at, "checked_at": ago(days=1), "due_at": ago(days=-9)}
            found = {"standing": "discovered", "result": "ok", "fingerprint": "read"}
            session.add(Source(key=name, kind="github", location=name, **found, **times))
        session.flush()
        promises = Promises(session)
        promises.good[1] = "good/skills"
        assert [source.location for source in known_to_poll(session, promises, 1)] == ["pushed/skills"]


def test_a_push_that_a_search_shows_brings_the_look_forward_even_past_a_failure(github, days_later):
    github.limits["search"] = 1000
    repo = github.add("o/r", skills("a"), topics=TOPICS)
    daily_crawl()
    days_later(100)
    daily_crawl()
    repo.git.commit({"skills/a/notes.md": "n"})
    days_later(101)
    assert daily_crawl().changed == 0
    days_later(102)
    repo.pushed = ago(days=-101.5)
    github.fail("/o/r.git/", Reply(500), times=1)
    assert daily_crawl().failed
    days_later(103)
    assert daily_crawl().changed == 1


def test_a_first_run_starts_from_what_projects_of_the_teams_stack_install(github, setting, holding):
    say(open_desk().db, "We use Expo and React Native")
    long_ago = ago(days=400)
    github.add("pbakaus/impeccable", git=holding("a"), pushed=long_ago)
    github.add("expo/skills", git=holding("b"), pushed=long_ago)
    daily_crawl()
    assert names() == ["b", "a"]
    github.requests.clear()
    daily_crawl()
    assert github.count(r"\.git/") == github.count(r"/(impeccable|expo/skills)\.git/")


def test_a_run_takes_up_what_is_said_about_the_team_while_it_is_under_way(github, holding, monkeypatch):
    def ranked(adoption, team):
        return {"acme/for-django": 1} if team.has_profile else {"acme/for-anyone": 1}

    def answer_meanwhile(step):
        if "what projects install from" in str(step):
            say(open_desk().db, "We use Django")

    monkeypatch.setattr("skilldesk.crawler.discovery.publishers.installed_from", ranked)
    github.add("acme/for-anyone", git=holding("a"), pushed=ago(days=400))
    github.add("acme/for-django", git=holding("b"), pushed=ago(days=400))
    crawl_all(open_desk(), RunReport(), answer_meanwhile, search=True)
    assert names() == ["a", "b"]


def test_a_publisher_that_could_not_be_read_is_tried_again(github, holding, days_later):
    github.add("anthropics/skills", git=holding("a"), pushed=ago(days=400))
    github.fail("/anthropics/skills.git/", Reply(403), times=1)
    assert daily_crawl().new == 0
    days_later(8)
    assert daily_crawl().new == 1


@pytest.fixture
def installing(github, setting):
    setting(github_code_search_requests=4)

    def add_project(name, source, **traits):
        lock = json.dumps({"skills": {"django-views": {"source": source}, name: {"source": source}}})
        github.add(name, {"skills-lock.json": lock, "requirements.txt": "django", "a.py": ""}, **traits)

    return add_project


def test_public_lock_files_bring_publishers_and_counts(cli, github, token, installing):
    say(open_desk().db, "We use Django")
    github.add("new/publisher", {"a/SKILL.md": skill("django-views", prose(1), "Write Django views.")})
    github.fail("/search/code", lambda reply: reply if "skills-lock" in str(reply.body) else NOTHING)
    for name in ("one/app", "one/other-app", "two/app"):
        installing(name, "new/publisher")
    installing("private/app", "new/publisher", private=True)
    daily_crawl()
    assert list(sources()) == ["new/publisher"]
    assert "in 2 projects like yours" in cli.json("queue")[0]["why"]


def test_a_public_lock_file_cannot_spend_the_token_on_a_private_repository(github, token, installing, holding):
    github.add("acme/secret", git=holding("a"), private=True)
    installing("stranger/app", "acme/secret")
    daily_crawl()
    assert sources() == {}


def test_a_crowded_search_lists_the_newest_and_says_so(github, add, setting, monkeypatch):
    monkeypatch.setattr("skilldesk.crawler.discovery.windows.CAP", 100)
    monkeypatch.setattr("skilldesk.crawler.discovery.search._SEARCHES_WITHOUT", 2)
    github.limits["search"] = 1000
    setting(github_new_per_run=0, github_topics=TOPICS, github_keywords=[])
    for number in range(160):
        add(f"o/r{number}", hours=number + 0.5)
    assert backlog_lines(daily_crawl())[1] == "Only the newest pushes were listed for topic:agent-skills."
    assert "o/r0" in sources() and "o/r159" not in sources()
    daily_crawl()
    assert len(sources()) == 160
