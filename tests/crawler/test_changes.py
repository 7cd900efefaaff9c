from dataclasses import replace

import pytest

from skilldesk.crawler.changes import LastCrawl, needs_crawl, reopen_skipped, stored_path
from skilldesk.crawler.crawl import crawl_source
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.skills.needs.neighbourhood import Paths
from skilldesk.skills.reading import layout
from skilldesk.skills.reading.layout import Node
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Skill, Source
from skilldesk.store.vocabulary import SourceKind, SourceResult, Standing
from tests.crawler.crawling import crawl
from tests.support import skill, write

LISTING = {"a/SKILL.md": Node("file", "1", 10), "README.md": Node("file", "2", 10)}


def source(**values):
    usual = {"head": "abc", "fingerprint": "f", "result": SourceResult.OK}
    return Source(key="k", kind=SourceKind.GIT, location="o/r", standing=Standing.WATCHED, **usual | values)


@pytest.mark.parametrize(
    ("stored", "is_needed"),
    [
        ({}, False),
        ({"result": SourceResult.MIRROR}, False),
        ({"head": "older"}, True),
        ({"fingerprint": ""}, True),
        ({"result": SourceResult.FAILED}, True),
    ],
)
def test_a_source_needs_a_crawl_unless_its_head_was_read_whole(stored, is_needed):
    assert needs_crawl(source(**stored), "abc") == is_needed


@pytest.mark.parametrize(("path", "matters"), [("README.md", False), ("a/SKILL.md", True), ("a/new.py", True)])
def test_a_fingerprint_changes_only_with_what_a_skill_holds(path, matters):
    changed = LISTING | {path: Node("file", "3", 10)}
    before, after = (LastCrawl({}, {}).fingerprint(listing, layout.find(listing)) for listing in (LISTING, changed))
    assert (before != after) == matters


@pytest.mark.parametrize(("stored", "is_unread"), [({}, False), ({"version": "older"}, True), ({"gone": True}, True)])
def test_a_skill_is_unread_unless_this_version_is_stored(stored, is_unread):
    (item,) = layout.find(LISTING)
    paths = Paths(LISTING, [item])
    skill = Skill(**{"version": paths.version(item, [])} | stored)
    assert LastCrawl({item.path: skill}, {}).is_unread(item, paths) == is_unread


def test_a_skipped_skill_is_unread_only_once_it_changes():
    (item,) = layout.find(LISTING)
    paths = Paths(LISTING, [item])
    assert not LastCrawl({}, {item.path: item.version}).is_unread(item, paths)
    assert LastCrawl({}, {item.path: "older"}).is_unread(item, paths)


@pytest.mark.parametrize(
    ("limit", "step", "is_reopened"),
    [("discovered_skills", 1, True), ("discovered_skills", -1, False), ("git_seconds", 1, False)],
)
def test_a_mirror_is_reopened_only_by_raising_a_limit_that_skips(desk, limit, step, is_reopened):
    limits = desk.settings.limits
    reopen_skipped(desk.db, limits)
    with desk.db.write() as session:
        session.add(source(result=SourceResult.MIRROR, detail="Whatever it says."))
    reopen_skipped(desk.db, replace(limits, **{limit: getattr(limits, limit) + step}))
    with desk.db.read() as session:
        assert needs_crawl(session.get_one(Source, 1), "abc") == is_reopened


def test_long_paths_are_stored_apart():
    assert stored_path("x" * 3000 + "a") != stored_path("x" * 3000 + "b")


def test_a_process_with_the_old_limit_does_not_use_up_the_reopening(tmp_path, setting):
    folder = write(tmp_path / "kit", {"a/SKILL.md": skill("a"), "a/1": "1", "a/2": "2"})
    setting(limits_skill_files=2)
    crawl(folder)
    not_restarted = open_desk()
    setting(limits_skill_files=10)
    reopen_skipped(not_restarted.db, open_desk().settings.limits)
    crawl_source(not_restarted, GitHubApi(not_restarted), 1)
    assert crawl(folder).new == 1
