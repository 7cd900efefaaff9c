from dataclasses import replace

import pytest

from skilldesk.crawler.changes import LastCrawl, needs_crawl, reopen_skipped, stored_path
from skilldesk.skills.needs.neighbourhood import Paths
from skilldesk.skills.reading import layout
from skilldesk.skills.reading.layout import Node
from skilldesk.store.tables import Skill, Source
from skilldesk.store.vocabulary import SourceKind, SourceResult, Standing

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
